// Matrix fragments and tensor-core products.

#include <cstring>
#include "base/half.hpp"
#include "emulator/addressing.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emulator/isa/tensor.cpp"
#include <hwy/foreach_target.h>

#include "emulator/isa/lanewise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ww::emulator::HWY_NAMESPACE {
namespace {

// A register holds an 8 x 8 matrix of 16-bit elements: lane i has row i / 4, columns 2 (i % 4) and the next.
using Tile = std::array<std::array<uint16_t, 8>, 8>;
static_assert(sizeof(Tile) == sizeof(Row));

/// Three perfect shuffles of the rows.
Row transposed(const Row& row) {
  const hn::FixedTag<uint16_t, 8> elements;
  auto tile = std::bit_cast<Tile>(row);
  for (int round = 0; round < 3; ++round) {
    Tile shuffled;
    for (size_t i = 0; i < 4; ++i) {
      const auto top = hn::LoadU(elements, tile[i].data());
      const auto bottom = hn::LoadU(elements, tile[i + 4].data());
      hn::StoreU(hn::InterleaveLower(elements, top, bottom), elements, shuffled[2 * i].data());
      hn::StoreU(hn::InterleaveUpper(elements, top, bottom), elements, shuffled[2 * i + 1].data());
    }
    tile = shuffled;
  }
  return std::bit_cast<Row>(tile);
}

void movm(Decoder& d) {
  d.require({"16"});
  d.require({"MT88"});
  d.result();
  d.registers();
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    write(*context.result_rows(step), transposed(*context.rows(step.sources[0])), lanes);
  };
}

/// ldmatrix: each group of eight lanes gives the addresses of one tile's rows.
void ldsm(Decoder& d) {
  constexpr int kRowBytes = 16;
  d.require({"16"});
  d.fix(d.require({"M88", "MT88"}));
  const int tiles = 1 << d.choose({"1", "2", "4"}).value_or(0);
  d.fix(static_cast<U32>(tiles));
  d.result(tiles);
  d.access(Space::shared, Access::Kind::load, kRowBytes);
  d.step.access.lanes = kAllLanes >> (kLanes - 8 * tiles);
  d.step.run = [](const Step& step, Context& context, Mask lanes) {
    const Addresses addresses = addresses_of(step, context);
    for (int index = 0; index < static_cast<int>(step.fixed[1]); ++index) {
      Tile tile;
      for (int row = 0; row < 8; ++row) {
        const int lane = 8 * index + row;
        std::memcpy(tile[row].data(), locate(step, context, Space::shared, addresses[lane], lane), kRowBytes);
      }
      const auto loaded = std::bit_cast<Row>(tile);
      write(context.result_rows(step)[index], step.fixed[0] != 0 ? transposed(loaded) : loaded, lanes);
    }
  };
}

using FloatTile = std::array<float, 64>;

FloatTile widened(const Row& row, bool bfloat) {
  const hn::CappedTag<float, 8> floats;
  const hn::Rebind<uint16_t, decltype(floats)> bits;
  const auto tile = std::bit_cast<std::array<uint16_t, 64>>(row);
  FloatTile result;
  for (size_t first = 0; first < tile.size(); first += hn::Lanes(floats)) {
    const auto elements = hn::LoadU(bits, &tile[first]);
    const auto values =
        bfloat ? hn::PromoteTo(floats, hn::BitCast(hn::Rebind<hwy::bfloat16_t, decltype(floats)>(), elements))
               : hn::PromoteTo(floats, hn::BitCast(hn::Rebind<hwy::float16_t, decltype(floats)>(), elements));
    hn::StoreU(values, floats, &result[first]);
  }
  return result;
}

using WideTile = std::array<double, 64>;

WideTile doubled(const FloatTile& tile) {
  WideTile result;
  std::ranges::copy(tile, result.begin());
  return result;
}

/// The products are exact, so it does not matter whether they are fused.
void add_product(WideTile& sums, const WideTile& a, const WideTile& b) {
  const hn::CappedTag<double, 8> doubles;
  for (size_t i = 0; i < 8; ++i) {
    for (size_t j = 0; j < 8; j += hn::MaxLanes(doubles)) {
      auto sum = hn::LoadU(doubles, &sums[8 * i + j]);
      for (size_t k = 0; k < 8; ++k) {
        sum = hn::MulAdd(hn::Set(doubles, a[8 * i + k]), hn::LoadU(doubles, &b[8 * k + j]), sum);
      }
      hn::StoreU(sum, doubles, &sums[8 * i + j]);
    }
  }
}

/// Two registers of floats, which hold the even and the odd columns.
FloatTile interleaved(const Row& even, const Row& odd) {
  FloatTile tile;
  for (size_t lane = 0; lane < kLanes; ++lane) {
    tile[2 * lane] = std::bit_cast<float>(even[lane]);
    tile[2 * lane + 1] = std::bit_cast<float>(odd[lane]);
  }
  return tile;
}

/// D = A B + C for A of 16 rows and B of 8 columns. A's tiles go down and then across; B's are stored transposed.
/// The sum is taken in double and rounded once, where the hardware truncates, so the last bits may differ.
void multiply_tiles(const Step& step, Context& context, Mask lanes) {
  const U32 depth_in_tiles = step.fixed[0];
  const bool bfloat = step.fixed[1] != 0;
  const bool half_sums = step.fixed[2] != 0;
  const Row* c = context.rows(step.sources[2]);
  std::array<WideTile, 2> sums;
  for (size_t down = 0; down < 2; ++down) {
    sums[down] = doubled(half_sums ? widened(c[down], false) : interleaved(c[2 * down], c[2 * down + 1]));
  }
  for (size_t across = 0; across < depth_in_tiles; ++across) {
    const WideTile b = doubled(widened(transposed(context.rows(step.sources[1])[across]), bfloat));
    for (size_t down = 0; down < 2; ++down) {
      add_product(sums[down], doubled(widened(context.rows(step.sources[0])[2 * across + down], bfloat)), b);
    }
  }
  Row* result = result_place(step, context, lanes);
  for (size_t down = 0; down < 2; ++down) {
    const WideTile& sum = sums[down];
    if (half_sums) {
      for (size_t lane = 0; lane < kLanes; ++lane) {
        result[down][lane] = U32{to_half(sum[2 * lane + 1])} << 16 | to_half(sum[2 * lane]);
      }
      continue;
    }
    for (size_t lane = 0; lane < kLanes; ++lane) {
      result[2 * down][lane] = std::bit_cast<U32>(static_cast<float>(sum[2 * lane]));
      result[2 * down + 1][lane] = std::bit_cast<U32>(static_cast<float>(sum[2 * lane + 1]));
    }
  }
  keep_result(step, context, lanes);
}

void hmma(Decoder& d) {
  d.note_approximate();
  d.fix(1 + d.require({"1688", "16816"}));
  d.fix(d.take("BF16") ? 1 : 0);
  d.fix(d.require({"F32", "F16"}));
  d.result(d.step.fixed[2] != 0 ? 2 : 4);
  for (int input = 0; input < 3; ++input) {
    d.registers();
  }
  d.step.run = multiply_tiles;
}

OpcodeTable opcodes() {
  return {{"MOVM", movm}, {"LDSM", ldsm}, {"HMMA", hmma}};
}

}  // namespace
}  // namespace ww::emulator::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ww::emulator {

HWY_EXPORT(opcodes);

OpcodeTable tensor_opcodes() {
  return HWY_DYNAMIC_DISPATCH(opcodes)();
}

}  // namespace ww::emulator
#endif
