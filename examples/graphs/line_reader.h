// Reads a graph's file line by line, and blames the line for what is wrong with it.
#pragma once

#include <cerrno>
#include <cstring>
#include <fstream>

#include "graph.h"
#include "text.h"

class LineReader {
 public:
  /// Weights that will not be used may be negative, as those of most matrices are.
  LineReader(const std::string& path, bool uses_weights) : path_(path), file_(path), uses_weights_(uses_weights) {
    if (!file_) throw BadInput(path + ": " + std::strerror(errno));
  }

  /// False at the end of the file.
  bool next_line() {
    std::string line;
    do {
      if (!take_line(line)) return false;
    } while (line.rfind("```", 0) == 0);  // A Markdown fence.
    words_ = words_of(line);
    return true;
  }

  /// Skips blank lines, and those that start with one of the marks.
  bool next_data(const std::string& comment_marks) {
    while (next_line()) {
      if (!words_.empty() && !starts_with_any(comment_marks)) return true;
    }
    return false;
  }

  const std::vector<std::string>& words() const { return words_; }
  bool uses_weights() const { return uses_weights_; }

  bool starts_with_any(const std::string& marks) const {
    return !words_.empty() && marks.find(words_[0][0]) != std::string::npos;
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw BadInput(path_ + ":" + std::to_string(std::max<uint64_t>(line_number_, 1)) + ": " + problem);
  }

  void expect_words(size_t fewest, size_t most, const std::string& form) const {
    if (words_.size() < fewest || words_.size() > most) fail("expected `" + form + "`");
  }

  uint64_t whole(size_t index, const char* what, uint64_t least, uint64_t most) const {
    const std::optional<uint64_t> value = to_whole(words_[index]);
    if (!value || *value < least || *value > most) {
      fail(formatted("%s must be from %lu to %lu, not ", what, least, most) + in_quotes(words_[index]));
    }
    return *value;
  }

  uint64_t vertex_count(size_t index) const { return whole(index, "the number of vertices", 1, most_vertices()); }
  uint64_t edge_count(size_t index) const { return whole(index, "the number of edges", 0, kMostEdges); }

  /// A vertex that the file numbers from 1.
  int vertex(size_t index, const EdgeList& list) const {
    return static_cast<int>(whole(index, "a vertex", 1, list.ids.size()) - 1);
  }

  /// 1 if the line ends before it.
  double weight(size_t index) const {
    constexpr double kHeaviest = 1e100;  // So that no sum overflows.
    if (index >= words_.size()) return 1;
    const std::optional<double> value = to_finite(words_[index]);
    if (!value) fail("the weight " + in_quotes(words_[index]) + " is not a finite number");
    if (uses_weights_ && *value < 0) fail("the weight " + words_[index] + " is negative; try --random-weights");
    if (uses_weights_ && *value > kHeaviest) fail("the weight " + words_[index] + " is over 1e100");
    return *value;
  }

 private:
  /// A line ends with LF, CRLF or CR.
  bool take_line(std::string& line) {
    if (taken_ >= lines_.size()) {
      taken_ = 0;
      if (!std::getline(file_, lines_)) {
        if (file_.bad()) throw BadInput(path_ + ": " + std::strerror(errno));
        lines_.clear();
        return false;
      }
      lines_.erase(lines_.find_last_not_of('\r') + 1);
    }
    line = lines_.substr(taken_, lines_.find('\r', taken_) - taken_);
    taken_ += line.size() + 1;
    const std::string byte_order_mark = "\xEF\xBB\xBF";
    if (++line_number_ == 1 && line.rfind(byte_order_mark, 0) == 0) line.erase(0, byte_order_mark.size());
    return true;
  }

  std::string path_;
  std::ifstream file_;
  bool uses_weights_;
  std::string lines_;  ///< All up to an LF.
  size_t taken_ = 0;
  uint64_t line_number_ = 0;
  std::vector<std::string> words_;
};
