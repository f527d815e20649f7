#include "launch/json_field.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/error.hpp"
#include "base/json_text.hpp"
#include "base/number.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"

namespace ww {
namespace {

using Json = nlohmann::ordered_json;

std::string member_path(const std::string& parent, const std::string& key) {
  return parent.empty() ? key : parent + "." + key;
}

std::string element_path(const std::string& parent, size_t index) {
  return fmt::format("{}[{}]", parent, index);
}

/// A number may be in quotes, as templates and spreadsheets write it. Null if the value is no number.
Json as_number(const Json& value) {
  if (!value.is_string()) return value.is_number() ? value : Json();
  const std::string text = as_keyword(value.get_ref<const std::string&>());
  if (const auto whole = number_in<uint64_t>(text)) return *whole;
  if (const auto whole = number_in<int64_t>(text)) return *whole;
  if (const auto real = number_in<double>(text)) return *real;
  return {};
}

/// Follows the parser's events, and notes the line of each key and of each object in an array.
class LineRecorder {
 public:
  LineRecorder(const std::string& text, const std::string& file_name) : text_(text), file_name_(file_name) {}

  int line_at(size_t offset) {
    for (; counted_ < std::min(offset, text_.size()); ++counted_) {
      if (text_[counted_] == '\n') ++line_;
    }
    return line_;
  }

  void record(Json::parse_event_t event, const Json& parsed, size_t offset, std::map<std::string, int>& lines) {
    using Event = Json::parse_event_t;
    if (event == Event::object_end || event == Event::array_end) {
      open_.pop_back();
    } else if (event == Event::key) {
      current_ = member_path(open_.back().path, parsed.get<std::string>());
      if (!lines.emplace(current_, line_at(offset)).second) {
        throw BadInput(fmt::format("{}:{}: `{}` is given twice", file_name_, line_, current_), "Keep one of them.");
      }
    } else {
      if (!open_.empty() && open_.back().is_array) current_ = element_path(open_.back().path, open_.back().size++);
      if (event == Event::value) return;
      lines.emplace(current_, line_at(offset));
      open_.push_back({current_, event == Event::array_start});
    }
  }

 private:
  struct Container {
    std::string path;
    bool is_array = false;
    size_t size = 0;
  };

  const std::string& text_;
  const std::string& file_name_;
  std::vector<Container> open_;
  std::string current_;
  size_t counted_ = 0;
  int line_ = 1;
};

}  // namespace

struct JsonField::Document {
  std::string file_name;
  std::string manual;
  Json root;
  std::map<std::string, int> lines;
};

JsonField::JsonField(std::shared_ptr<const Document> document, const Json* value, std::string path)
    : document_(std::move(document)), value_(value), path_(std::move(path)) {}

JsonField JsonField::parse(const std::string& text, const std::string& file_name, const std::string& manual) {
  require_shallow(text, file_name);
  auto document = std::make_shared<Document>();
  document->file_name = file_name;
  document->manual = manual;
  std::istringstream stream(without_trailing_commas(text));
  const auto offset = [&] { return static_cast<size_t>(stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in)); };
  LineRecorder recorder(text, file_name);
  const auto on_event = [&](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
    recorder.record(event, parsed, offset(), document->lines);
    return true;
  };
  try {
    document->root = Json::parse(stream, on_event, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string what = error.what();
    const size_t detail = what.find(": ") == std::string::npos ? what.find("] ") : what.find(": ");
    throw BadInput(
        fmt::format("{}:{}: not valid JSON: {}", file_name, recorder.line_at(offset()), what.substr(detail + 2)),
        R"(Look for a missing or extra comma, quote or bracket on or just before that line. Infinity and NaN are )"
        R"(written "inf", "-inf" and "nan".)");
  }
  return {document, &document->root, ""};
}

std::string JsonField::where() const {
  std::string path = path_;
  while (!path.empty() && !document_->lines.contains(path)) {
    path.pop_back();
  }
  const auto line = document_->lines.find(path);
  return fmt::format("{}:{}", document_->file_name, line == document_->lines.end() ? 1 : line->second);
}

void JsonField::fail(const std::string& problem, const std::string& fix) const {
  throw BadInput(fmt::format("{}: {} {}", where(), path_.empty() ? "the file" : "`" + path_ + "`", problem), fix);
}

void JsonField::require(bool holds, const char* what) const {
  if (!holds) fail(fmt::format("must be {}, not {:.60}", what, dump()), "See " + document_->manual + ".");
}

void JsonField::allow_keys(const std::vector<std::string>& allowed) const {
  for (const std::string& key : keys()) {
    if (std::ranges::count(allowed, key) == 0) at(key).fail("is not a known key", suggest(key, allowed));
  }
}

std::optional<JsonField> JsonField::find(const std::string& key) const {
  require(value_->is_object(), "an object");
  const auto member = value_->find(key);
  if (member == value_->end() || member->is_null()) return std::nullopt;
  return JsonField(document_, &*member, member_path(path_, key));
}

JsonField JsonField::at(const std::string& key) const {
  require(value_->is_object(), "an object");
  if (!value_->contains(key)) fail(fmt::format("has no `{}`", key), "Add it; see " + document_->manual + ".");
  return {document_, &value_->at(key), member_path(path_, key)};
}

std::vector<std::string> JsonField::keys() const {
  require(value_->is_object(), "an object");
  std::vector<std::string> names;
  for (const auto& member : value_->items()) {
    names.push_back(member.key());
  }
  return names;
}

std::vector<JsonField> JsonField::elements() const {
  require(value_->is_array(), "an array");
  std::vector<JsonField> fields;
  for (const Json& element : *value_) {
    fields.push_back({document_, &element, element_path(path_, fields.size())});
  }
  return fields;
}

bool JsonField::is_array() const {
  return value_->is_array();
}

bool JsonField::is_string() const {
  return value_->is_string();
}

bool JsonField::is_integer() const {
  return as_number(*value_).is_number_integer();
}

std::string JsonField::string() const {
  require(value_->is_string(), "a string");
  return value_->get<std::string>();
}

std::string JsonField::keyword() const {
  return as_keyword(string());
}

size_t JsonField::choice(const std::vector<std::string>& keywords) const {
  const auto found = std::ranges::find(keywords, keyword());
  if (found == keywords.end()) fail("is `" + string() + "`, which is not known", suggest(string(), keywords));
  return found - keywords.begin();
}

ScalarType JsonField::scalar_type() const {
  const std::optional<ScalarType> type = scalar_type_named(keyword());
  if (!type) fail("is `" + string() + "`, which is not a type", suggest(string(), scalar_type_names()));
  return *type;
}

bool JsonField::boolean() const {
  require(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

double JsonField::real() const {
  const Json number = as_number(*value_);
  require(number.is_number(), "a number");
  return number.get<double>();
}

int64_t JsonField::integer(int64_t lowest, int64_t highest) const {
  const Json number = as_number(*value_);
  require(number.is_number() && std::trunc(number.get<double>()) == number.get<double>(), "a whole number");
  const bool fits = number.is_number_unsigned() ? number.get<uint64_t>() <= INT64_MAX
                                                : number.is_number_integer() || std::abs(number.get<double>()) < 0x1p63;
  if (!fits || number.get<int64_t>() < lowest || number.get<int64_t>() > highest) {
    fail(fmt::format("is {}, which is out of range", dump()), fmt::format("Use {} to {}.", lowest, highest));
  }
  return number.get<int64_t>();
}

uint64_t JsonField::bits(ScalarType type) const {
  static const std::map<std::string, double> kNotFinite = {{"inf", HUGE_VAL}, {"-inf", -HUGE_VAL}, {"nan", NAN}};
  if (is_float(type) && is_string() && kNotFinite.contains(keyword()))
    return bits_from_real(type, kNotFinite.at(keyword()));
  if (is_float(type)) return bits_from_real(type, real());
  if (value_->is_boolean()) return boolean() ? 1 : 0;
  if (const Json number = as_number(*value_); type == ScalarType::u64 && number.is_number_unsigned())
    return number.get<uint64_t>();
  const size_t value_bits = std::min<size_t>(63, 8 * size_of(type) - (is_signed(type) ? 1 : 0));
  const auto highest = static_cast<int64_t>((uint64_t{1} << value_bits) - 1);
  return static_cast<uint64_t>(integer(is_signed(type) ? -highest - 1 : 0, highest));
}

std::string JsonField::dump() const {
  return value_->dump();
}

}  // namespace ww
