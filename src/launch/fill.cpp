#include "launch/fill.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <mutex>
#include <numeric>

#include "base/arithmetic.hpp"
#include "base/text.hpp"
#include "launch/array_fill.hpp"
#include "launch/json_field.hpp"
#include "launch/npy.hpp"

namespace ww {
namespace {

using Generator = Fill::Generator;

uint64_t mix(uint64_t index, uint64_t seed) {
  return split_mix((seed << 40) + index + 1);
}

int64_t integer_or(const JsonField& spec, const char* key, int64_t otherwise, int64_t lowest = INT64_MIN,
                   int64_t highest = INT64_MAX) {
  const std::optional<JsonField> field = spec.find(key);
  return field ? field->integer(lowest, highest) : otherwise;
}

double real_or(const JsonField& spec, const char* key, double otherwise) {
  const std::optional<JsonField> field = spec.find(key);
  return field ? field->real() : otherwise;
}

template <typename Word, typename BitsOf>
Generator generator_of(const BitsOf& bits_of) {
  return [bits_of](uint64_t first, size_t count, std::byte* out) {
    for (size_t i = 0; i < count; ++i) {
      const auto word = static_cast<Word>(bits_of(first + i));
      std::memcpy(out + i * sizeof word, &word, sizeof word);
    }
  };
}

/// `bits_of` maps an element's index to its bits.
template <typename BitsOf>
Generator elementwise(ScalarType type, const BitsOf& bits_of) {
  switch (size_of(type)) {
    case 1:
      return generator_of<uint8_t>(bits_of);
    case 2:
      return generator_of<uint16_t>(bits_of);
    case 4:
      return generator_of<uint32_t>(bits_of);
    default:
      return generator_of<uint64_t>(bits_of);
  }
}

Generator make_generator(const JsonField& spec, ScalarType type);

Generator constant(const JsonField& spec, ScalarType type) {
  spec.allow_keys({"kind", "value"});
  return elementwise(type, [bits = spec.at("value").bits(type)](uint64_t /*index*/) { return bits; });
}

Generator values(const JsonField& spec, ScalarType type) {
  spec.allow_keys({"kind", "values"});
  std::vector<uint64_t> cycle;
  for (const JsonField& value : spec.at("values").elements()) {
    cycle.push_back(value.bits(type));
  }
  if (cycle.empty()) spec.at("values").fail("is empty", "Give at least one value.");
  return elementwise(type, [cycle](uint64_t index) { return cycle[index % cycle.size()]; });
}

Generator real_ramp(const JsonField& spec, ScalarType type, uint64_t repeat) {
  const double start = real_or(spec, "start", 0);
  const double step = real_or(spec, "step", 1);
  const double modulo = real_or(spec, "modulo", 0);
  return elementwise(type, [=](uint64_t index) {
    const uint64_t steps = index / repeat;
    double value = start + static_cast<double>(steps) * step;
    if (modulo > 0) value = std::fmod(value, modulo);
    return bits_from_real(type, value < 0 ? value + modulo : value);
  });
}

Generator ramp(const JsonField& spec, ScalarType type) {
  spec.allow_keys({"kind", "start", "step", "repeat", "modulo"});
  const auto repeat = static_cast<uint64_t>(integer_or(spec, "repeat", 1, 1));
  if (real_or(spec, "modulo", 1) <= 0) spec.at("modulo").fail("must be positive");
  for (const char* key : {"start", "step", "modulo"}) {
    if (spec.find(key) && !spec.at(key).is_integer()) return real_ramp(spec, type, repeat);
  }
  const auto start = static_cast<uint64_t>(integer_or(spec, "start", 0));
  const auto step = static_cast<uint64_t>(integer_or(spec, "step", 1));
  const int64_t modulo = integer_or(spec, "modulo", 0);
  return elementwise(type, [=](uint64_t index) {
    auto value = static_cast<int64_t>(start + index / repeat * step);
    if (modulo > 0) value %= modulo;
    return bits_from_integer(type, value < 0 ? value + modulo : value);
  });
}

Generator uniform(const JsonField& spec, ScalarType type) {
  spec.allow_keys({"kind", "low", "high", "seed", "power"});
  const double low = spec.at("low").real();
  const double width = spec.at("high").real() - low;
  const auto seed = static_cast<uint64_t>(integer_or(spec, "seed", 0, 0));
  const int64_t power = integer_or(spec, "power", 1, 1, 1024);
  const auto value = [=](uint64_t index) {
    const double unit = unit_interval(mix(index, seed));
    double shaped = unit;
    for (int64_t i = 1; i < power; ++i) {
      shaped *= unit;
    }
    return shaped * width + low;
  };
  if (type == ScalarType::f32) {
    return generator_of<uint32_t>([=](uint64_t i) { return std::bit_cast<uint32_t>(static_cast<float>(value(i))); });
  }
  return elementwise(type, [=](uint64_t index) {
    if (type == ScalarType::f16) return bits_from_real(type, static_cast<float>(value(index)));
    return bits_from_real(type, is_float(type) ? value(index) : std::floor(value(index)));
  });
}

Generator near(const JsonField& spec, ScalarType type) {
  spec.allow_keys({"kind", "spread", "high", "seed", "repeat"});
  const int64_t spread = spec.at("spread").integer(0, int64_t{1} << 52);
  const int64_t high = spec.at("high").integer(1);
  const auto seed = static_cast<uint64_t>(integer_or(spec, "seed", 0, 0));
  const auto repeat = static_cast<uint64_t>(integer_or(spec, "repeat", 1, 1));
  return elementwise(type, [=](uint64_t index) {
    const auto jitter = static_cast<int64_t>(unit_interval(mix(index, seed)) * static_cast<double>(2 * spread + 1));
    const auto centre = static_cast<int64_t>(index / repeat);
    return bits_from_integer(type, std::clamp<int64_t>(centre + jitter - spread, 0, high - 1));
  });
}

Generator bits(const JsonField& spec, ScalarType type) {
  spec.allow_keys({"kind", "seed"});
  const auto seed = static_cast<uint64_t>(integer_or(spec, "seed", 0, 0));
  return elementwise(type, [seed](uint64_t index) { return mix(index, seed); });
}

/// The running sum of another fill. It remembers the sum at every chunk that it has passed.
class RunningSum {
 public:
  explicit RunningSum(Generator lengths) : lengths_(std::move(lengths)) {}

  void generate(ScalarType type, uint64_t first, size_t count, std::byte* out) {
    const uint64_t start = first / kChunk * kChunk;
    uint64_t sum = sum_before_chunk(first / kChunk);
    uint64_t index = start;
    for (const uint64_t length : lengths(start, first + count - start)) {
      const uint64_t word = bits_from_integer(type, static_cast<int64_t>(sum));
      if (index >= first) std::memcpy(out + (index - first) * size_of(type), &word, size_of(type));
      sum += length;
      ++index;
    }
  }

 private:
  static constexpr uint64_t kChunk = 1024;

  std::vector<uint64_t> lengths(uint64_t first, size_t count) const {
    std::vector<uint64_t> part(count);
    lengths_(first, count, reinterpret_cast<std::byte*>(part.data()));
    return part;
  }

  uint64_t sum_before_chunk(uint64_t chunk) {
    const std::scoped_lock lock(mutex_);
    while (sums_.size() <= chunk) {
      const std::vector<uint64_t> part = lengths((sums_.size() - 1) * kChunk, kChunk);
      sums_.push_back(std::accumulate(part.begin(), part.end(), sums_.back()));
    }
    return sums_[chunk];
  }

  Generator lengths_;
  std::mutex mutex_;
  std::vector<uint64_t> sums_ = {0};
};

Generator offsets(const JsonField& spec, ScalarType type) {
  spec.allow_keys({"kind", "of"});
  if (spec.at("of").at("kind").keyword() == "file")
    spec.at("of").fail("cannot be a file", "Save the offsets themselves.");
  const auto sum = std::make_shared<RunningSum>(make_generator(spec.at("of"), ScalarType::i64));
  return [sum, type](uint64_t first, size_t count, std::byte* out) { sum->generate(type, first, count, out); };
}

/// A launch file's reader has made the path absolute, and checked the array.
Generator file(const JsonField& spec, ScalarType type) {
  const std::string path = spec.at("path").string();
  const auto array = std::make_shared<const NpyArray>(parse_npy(read_file(path), path));
  return [array, type](uint64_t first, size_t count, std::byte* out) {
    copy_elements(std::as_bytes(std::span(array->bytes)), type, first, count, out);
  };
}

Generator make_generator(const JsonField& spec, ScalarType type) {
  static const std::map<std::string, Generator (*)(const JsonField&, ScalarType)> kKinds = {
      {"constant", constant}, {"values", values}, {"ramp", ramp},       {"uniform", uniform},
      {"near", near},         {"bits", bits},     {"offsets", offsets}, {"file", file},
  };
  const std::string kind = spec.at("kind").keyword();
  if (kKinds.contains(kind)) return kKinds.at(kind)(spec, type);
  std::vector<std::string> names;
  names.reserve(kKinds.size());
  for (const auto& [name, make] : kKinds) {
    names.push_back(name);
  }
  spec.at("kind").fail("is `" + kind + "`, which is not a kind of fill", suggest(kind, names));
}

}  // namespace

Fill::Fill(const JsonField& spec, ScalarType type) : generate_(make_generator(spec, type)), spec_(spec.dump()) {}

}  // namespace ww
