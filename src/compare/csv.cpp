#include "compare/csv.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <tuple>

#include "base/document.hpp"
#include "base/error.hpp"
#include "base/number.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

namespace ww::compare {
namespace {

std::string gunzip(std::string packed, const Path& path) {
  constexpr int kGzipWindow = 16 + MAX_WBITS;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw Fault("zlib did not start");
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  std::string text;
  std::array<char, 1 << 16> piece{};
  for (int status = Z_OK; status != Z_STREAM_END || stream.avail_in > 0;) {
    if (status == Z_STREAM_END) inflateReset(&stream);  // Several gzipped files may be joined.
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      throw BadInput(display_path(path) + " is a damaged or incomplete gzip file", "Copy or compress it again.");
    }
    text.append(piece.data(), piece.size() - stream.avail_out);
    require_document_size(text.size(), path);
  }
  return text;
}

/// Takes rows off the front of a text.
class RowReader {
 public:
  RowReader(std::string_view text, char separator, int line) : text_(text), separator_(separator), line_(line) {}

  bool done() const { return text_.empty(); }
  bool quote_is_open() const { return quote_is_open_; }

  CsvRow next() {
    CsvRow row = {line_, {next_cell()}};
    while (take(separator_))
      row.cells.push_back(next_cell());
    take('\r');
    take('\n');
    ++line_;
    return row;
  }

 private:
  bool take(char letter) {
    const bool is_next = text_.starts_with(letter);
    if (is_next) text_.remove_prefix(1);
    return is_next;
  }

  std::string_view take_until(std::string_view stops) {
    const std::string_view piece = text_.substr(0, text_.find_first_of(stops));
    text_.remove_prefix(piece.size());
    return piece;
  }

  std::string next_cell() {
    while (take(' ')) {
    }
    std::string cell;
    for (bool first = true; take('"'); first = false) {
      if (!first) cell += '"';
      cell += take_until("\"");
      quote_is_open_ = !take('"');
    }
    line_ += static_cast<int>(std::ranges::count(cell, '\n'));
    cell += take_until(std::string{separator_, '\r', '\n'});
    return std::string(trim(cell));
  }

  std::string_view text_;
  char separator_;
  int line_;
  bool quote_is_open_ = false;
};

/// Whether the whole part of a number is as in 12,345,678.
bool is_grouped(std::string_view whole, char mark) {
  if (whole.starts_with('-') || whole.starts_with('+')) whole.remove_prefix(1);
  const std::vector<std::string_view> groups = split(whole, mark);
  const bool starts_well = !groups[0].empty() && groups[0].size() <= 3 && !groups[0].starts_with('0');
  return starts_well && std::all_of(groups.begin() + 1, groups.end(), [](auto group) { return group.size() == 3; });
}

std::optional<double> read_number(std::string_view cell, char decimal_mark) {
  std::string text = as_ascii(cell);
  for (const std::string_view space : {"\u202f", "\u2019", "'"}) {
    for (size_t at = text.find(space); at != std::string::npos; at = text.find(space)) {
      text.replace(at, space.size(), " ");
    }
  }
  for (const char mark : {' ', decimal_mark == '.' ? ',' : '.'}) {
    if (text.find(mark) == std::string::npos) continue;
    const size_t point = text.find(decimal_mark);
    if (text.rfind(mark) > point || !is_grouped(std::string_view(text).substr(0, point), mark)) return std::nullopt;
    std::erase(text, mark);
  }
  std::ranges::replace(text, decimal_mark, '.');
  if (text.starts_with('+')) text.erase(0, 1);
  return number_in<double>(text);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
  return line;
}

/// The line's cells by the separator that gives most and passes the test, and that separator. No cells if none passes.
std::pair<CsvRow, char> widest_row(std::string_view text, int line, const CsvTable::HeaderTest& passes) {
  std::pair<CsvRow, char> widest = {{}, ','};
  for (const char separator : {',', ';', '\t'}) {
    CsvRow row = RowReader(text, separator, line).next();
    if (row.cells.size() > widest.first.cells.size() && passes(row.cells)) widest = {std::move(row), separator};
  }
  return widest;
}

/// Also a rule of dashes, or a row of units that gives none.
bool is_empty(const CsvRow& row) {
  return std::ranges::all_of(row.cells,
                             [](const std::string& cell) { return cell.find_first_not_of('-') == std::string::npos; });
}

}  // namespace

std::string read_text(const Path& path) {
  std::string bytes = read_document_bytes(path);
  if (bytes.starts_with("\x1f\x8b")) bytes = gunzip(std::move(bytes), path);
  return document_text(std::move(bytes), path);
}

std::optional<CsvTable> CsvTable::parse(std::string_view text, std::string file_name, const HeaderTest& is_header) {
  CsvTable table;
  table.file_name_ = std::move(file_name);
  // Line by line, since what comes before the header may have a stray quote.
  for (int line = 1; !text.empty() && table.header_.line == 0; ++line) {
    std::tie(table.header_, table.separator_) = widest_row(take_line(text), line, is_header);
  }
  if (table.header_.line == 0) return std::nullopt;

  for (RowReader reader(text, table.separator_, table.header_.line + 1); !reader.done();) {
    CsvRow row = reader.next();
    if (reader.quote_is_open()) {
      throw BadInput(table.where(row) + ": a quote is never closed", "Close it, or remove the row.");
    }
    if (!is_empty(row) && row.cells != table.header_.cells) table.rows_.push_back(std::move(row));
  }
  table.find_decimal_mark();
  return table;
}

CsvTable CsvTable::of_lines(std::string_view text, std::string file_name, const HeaderTest& is_row) {
  CsvTable table;
  table.file_name_ = std::move(file_name);
  for (int line = 1; !text.empty(); ++line) {
    auto [row, separator] = widest_row(take_line(text), line, is_row);
    if (row.cells.empty()) continue;
    table.rows_.push_back(std::move(row));
    table.separator_ = separator;
  }
  table.find_decimal_mark();
  return table;
}

void CsvTable::find_decimal_mark() {
  bool point = false;
  bool comma = false;
  for (const CsvRow& row : rows_) {
    for (const std::string& cell : row.cells) {
      if (as_ascii(cell).find_first_of(".,") == std::string::npos) continue;
      const bool with_point = read_number(cell, '.').has_value();
      const bool with_comma = read_number(cell, ',').has_value();
      point = point || (with_point && !with_comma);
      comma = comma || (with_comma && !with_point);
    }
  }
  if (point != comma) decimal_mark_ = point ? '.' : ',';
  if (!point && !comma && separator_ == ',') decimal_mark_ = '.';
}

std::optional<size_t> CsvTable::column(std::string_view name) const {
  auto found = std::ranges::find(header_.cells, name);
  if (found == header_.cells.end()) found = std::ranges::find(header_.cells, to_lower(name), to_lower);
  if (found == header_.cells.end()) return std::nullopt;
  return found - header_.cells.begin();
}

std::string_view CsvTable::cell(const CsvRow& row, size_t column) {
  return column < row.cells.size() ? std::string_view(row.cells[column]) : std::string_view();
}

std::string CsvTable::where(const CsvRow& row) const {
  return fmt::format("{}:{}", file_name_, row.line);
}

std::optional<double> CsvTable::number(const CsvRow& row, size_t column) const {
  const std::string_view text = cell(row, column);
  if (decimal_mark_ != 0) return read_number(text, decimal_mark_);
  const std::optional<double> with_point = read_number(text, '.');
  const std::optional<double> with_comma = read_number(text, ',');
  if (with_point && with_comma && *with_point != *with_comma) {
    throw BadInput(fmt::format("{}: `{}` could be {} or {}", where(row), text, *with_point, *with_comma),
                   "Separate the cells with commas, and write numbers with a decimal point and no grouping.");
  }
  return with_point ? with_point : with_comma;
}

std::optional<double> microseconds_in(std::string_view unit) {
  // Kernel Tuner writes "miliseconds".
  static const std::map<std::string, double> kUnits = {{"n", 1e-3},    {"nano", 1e-3}, {"u", 1},     {"\u00b5", 1},
                                                       {"\u03bc", 1},  {"\xb5", 1},    {"micro", 1}, {"m", 1e3},
                                                       {"milli", 1e3}, {"mili", 1e3},  {"", 1e6}};
  const std::string name = to_lower(trim(unit));
  for (const std::string_view ending : {"seconds", "second", "secs", "sec", "s"}) {
    if (!name.ends_with(ending)) continue;
    const auto found = kUnits.find(name.substr(0, name.size() - ending.size()));
    if (found != kUnits.end()) return found->second;
  }
  return std::nullopt;
}

}  // namespace ww::compare
