#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace ww::compare {

/// As `read_document`, but the file may be gzipped.
std::string read_text(const Path& path);

struct CsvRow {
  int line = 0;
  std::vector<std::string> cells;  ///< Trimmed, and without their quotes.
};

/// A table whose cells are separated by commas, semicolons or tabs.
class CsvTable {
 public:
  using HeaderTest = std::function<bool(const std::vector<std::string>& cells)>;

  /// The header is the first line that passes the test; titles and a program's output before it are skipped, as are
  /// empty rows and repeats of the header. Gives nothing if no line passes.
  static std::optional<CsvTable> parse(std::string_view text, std::string file_name, const HeaderTest& is_header);

  /// A table with no header, of the lines that pass the test. Each is read alone, so anything may lie between them.
  static CsvTable of_lines(std::string_view text, std::string file_name, const HeaderTest& is_row);

  const CsvRow& header() const { return header_; }
  /// A row may have more or fewer cells than the header.
  const std::vector<CsvRow>& rows() const { return rows_; }
  /// Ignores case.
  std::optional<size_t> column(std::string_view name) const;
  /// Empty if the row is too short.
  static std::string_view cell(const CsvRow& row, size_t column);
  /// "file:line"
  std::string where(const CsvRow& row) const;

  /// Reads 1234.5, 1,234.5, 1.234,5 and 1 234,5; gives nothing for other text. Where 1,234 could be read either way
  /// and the table's other cells do not settle it, throws BadInput.
  std::optional<double> number(const CsvRow& row, size_t column) const;

 private:
  void find_decimal_mark();

  std::string file_name_;
  char separator_ = ',';
  char decimal_mark_ = 0;  ///< Zero if it is not known.
  CsvRow header_;
  std::vector<CsvRow> rows_;
};

/// The microseconds in a unit such as "ms", "usecond" or "Nanoseconds".
std::optional<double> microseconds_in(std::string_view unit);

}  // namespace ww::compare
