#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "launch/scalar_type.hpp"

namespace ww {

/// A value in a user's JSON file. It knows its line, so each accessor can say what is wrong and where.
class JsonField {
 public:
  /// The whole document. Comments are allowed; a repeated key is not. Errors cite `manual`, the format's page.
  static JsonField parse(const std::string& text, const std::string& file_name,
                         const std::string& manual = "docs/launch-files.md");

  /// "file:line"
  std::string where() const;
  [[noreturn]] void fail(const std::string& problem, const std::string& fix = "") const;

  /// Requires an object with no keys but these.
  void allow_keys(const std::vector<std::string>& allowed) const;
  std::optional<JsonField> find(const std::string& key) const;
  JsonField at(const std::string& key) const;
  std::vector<std::string> keys() const;
  std::vector<JsonField> elements() const;

  bool is_array() const;
  bool is_string() const;
  bool is_integer() const;
  std::string string() const;
  /// A string, however it was typed: base/spelling.hpp.
  std::string keyword() const;
  /// Which of these keywords it is.
  size_t choice(const std::vector<std::string>& keywords) const;
  ScalarType scalar_type() const;
  bool boolean() const;
  double real() const;
  /// Takes 1e6 too.
  int64_t integer(int64_t lowest = INT64_MIN, int64_t highest = INT64_MAX) const;
  /// The bits of this number as a `type`, which it must fit.
  uint64_t bits(ScalarType type) const;
  /// Compact JSON.
  std::string dump() const;

 private:
  struct Document;
  JsonField(std::shared_ptr<const Document> document, const nlohmann::ordered_json* value, std::string path);
  void require(bool holds, const char* what) const;

  std::shared_ptr<const Document> document_;
  const nlohmann::ordered_json* value_;
  std::string path_;  ///< Such as args[2].fill; empty at the root.
};

}  // namespace ww
