#include "program/requests.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "launch/texture.hpp"

namespace ww::program {
namespace {

/// Reading it as a bool would be undefined if it is not one.
bool is_true_or_false(const bool& flag) {
  return *reinterpret_cast<const unsigned char*>(&flag) <= 1;
}

bool is_one_two_or_four(uint32_t count) {
  return count == 1 || count == 2 || count == 4;
}

}  // namespace

void require_intact(bool holds) {
  if (holds) return;
  throw BadInput(
      "the program sent its device a damaged request: its host code may have overwritten the runtime's memory",
      "Look for a stray store, with -Xcompiler -fsanitize=address.");
}

cudart::NewMemory take_new_memory(cudart::Message& request) {
  using cudart::MemoryKind;
  const auto memory = request.take<cudart::NewMemory>();
  if (memory.kind == MemoryKind::device || memory.kind == MemoryKind::array) {
    require_intact(memory.address == 0);
  } else {
    require_intact(memory.kind < MemoryKind::host);
    require_intact(memory.address != 0 && memory.address < cudart::kLowestDeviceAddress);
  }
  return memory;
}

cudart::Rows take_rows(cudart::Message& request) {
  const auto rows = request.take<cudart::Rows>();
  require_intact(rows.width > 0 && rows.count > 0 && is_true_or_false(rows.is_programs));
  require_intact(is_one_two_or_four(rows.value_bytes) && rows.width % rows.value_bytes == 0);
  const bool has_one_row = rows.count == 1;
  require_intact(has_one_row || rows.to == 0 || rows.width <= rows.to_pitch);
  require_intact(has_one_row || rows.from == 0 || rows.width <= rows.from_pitch);
  return rows;
}

cudart::TextureView take_texture_view(cudart::Message& request) {
  using Number = cudart::TextureView::Number;
  const auto view = request.take<cudart::TextureView>();
  require_intact(is_one_two_or_four(view.channels));
  require_intact(view.channel_bits % 8 == 0 && is_one_two_or_four(view.channel_bits / 8));
  require_intact(view.number < Number::floating || (view.number == Number::floating && view.channel_bits > 8));
  require_intact(std::ranges::max(view.addressing) <= static_cast<uint32_t>(Texture::Addressing::border));
  require_intact(is_true_or_false(view.normalised_coordinates) && is_true_or_false(view.normalised_values) &&
                 is_true_or_false(view.interpolates));
  return view;
}

cudart::KernelCall take_kernel_call(cudart::Message& request) {
  const auto call = request.take<cudart::KernelCall>();
  require_intact(is_true_or_false(call.cooperative) && is_true_or_false(call.is_timed));
  return call;
}

}  // namespace ww::program
