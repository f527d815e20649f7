// Each kind of memcpy and memset, as boxes of bytes.

#include "cudart/copies.hpp"

#include "cudart/arrays.hpp"
#include "cudart/memory.hpp"
#include "cudart/modules.hpp"

namespace ww::cudart {
namespace {

/// The driver stages pageable memory through a pinned buffer.
constexpr double kPageableSlowdown = 3;

/// Where a box starts, and the bytes between its rows and its slices.
struct Side {
  uint64_t address = 0;
  size_t pitch = 0;
  size_t slice_pitch = 0;
};

Side side_at(const void* pointer, size_t pitch) {
  return {address_of(pointer), pitch};
}

/// `corner` and `box` are in bytes along a row.
Side side_in(cudaArray_const_t handle, cudaPos corner, cudaExtent box) {
  const cudaArray& array = Handles<cudaArray>::get(handle);
  const auto fits = [](size_t start, size_t count, size_t size) { return start <= size && count <= size - start; };
  require(fits(corner.x, box.width, array.pitch()) && fits(corner.y, box.height, array.rows()) &&
          fits(corner.z, box.depth, array.slices()));
  const size_t slice_pitch = array.pitch() * array.rows();
  return {array.address + corner.z * slice_pitch + corner.y * array.pitch() + corner.x, array.pitch(), slice_pitch};
}

Side side_in(cudaArray_const_t array, const cudaPitchedPtr& pitched, cudaPos corner, cudaExtent box) {
  require((array == nullptr) != (pitched.ptr == nullptr));
  if (array != nullptr) {
    corner.x *= Handles<cudaArray>::get(array).texel_bytes();
    return side_in(array, corner, box);
  }
  const size_t slice_pitch = pitched.pitch * pitched.ysize;
  return {address_of(pitched.ptr) + corner.z * slice_pitch + corner.y * pitched.pitch + corner.x, pitched.pitch,
          slice_pitch};
}

bool is_programs_own(MemoryKind kind) {
  return kind == MemoryKind::host || kind == MemoryKind::registered;
}

bool is_in_dram(MemoryKind kind) {
  return kind == MemoryKind::device || kind == MemoryKind::managed;
}

void check_direction(MemoryKind to, MemoryKind from, cudaMemcpyKind direction) {
  require(static_cast<unsigned>(direction) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  const bool to_device = direction == cudaMemcpyHostToDevice || direction == cudaMemcpyDeviceToDevice;
  const bool from_device = direction == cudaMemcpyDeviceToHost || direction == cudaMemcpyDeviceToDevice;
  if ((to_device && to == MemoryKind::host) || (from_device && from == MemoryKind::host)) {
    fail_with_warning(cudaErrorInvalidValue, "a copy failed: its direction names the device for a host pointer");
  }
}

double copy_time_us(MemoryKind to, MemoryKind from, double bytes) {
  const Description& device = description();
  if (is_in_dram(to) && is_in_dram(from)) return bytes / device.read_bytes_per_us + bytes / device.write_bytes_per_us;
  const bool is_pageable = to == MemoryKind::host || from == MemoryKind::host;
  return bytes / device.link_bytes_per_us * (is_pageable ? kPageableSlowdown : 1);
}

/// Rows with nothing between them move faster as one.
Rows joined(Rows rows) {
  uint64_t bytes = 0;
  if (rows.to_pitch == rows.width && rows.from_pitch == rows.width &&
      !__builtin_mul_overflow(rows.width, rows.count, &bytes)) {
    rows.width = bytes;
    rows.count = 1;
  }
  return rows;
}

void copy_rows(Rows rows, MemoryKind to_kind, MemoryKind from_kind) {
  char* to = static_cast<char*>(pointer_to(rows.to));
  const char* from = static_cast<char*>(pointer_to(rows.from));
  if (is_programs_own(to_kind) && is_programs_own(from_kind)) {
    for (size_t row = 0; row < rows.count; ++row) {
      std::memmove(to + row * rows.to_pitch, from + row * rows.from_pitch, rows.width);
    }
  } else if (is_programs_own(from_kind)) {
    rows.from = 0;
    write_rows(rows, from);
  } else if (is_programs_own(to_kind)) {
    rows.to = 0;
    read_rows(to, rows);
  } else {
    ask(Request::copy, bytes_of(rows));
  }
}

Work box_work(Side to, Side from, cudaExtent box, cudaMemcpyKind direction) {
  if (box.width == 0 || box.height == 0 || box.depth == 0) return [] {};
  require(box.height == 1 || (box.width <= to.pitch && box.width <= from.pitch), cudaErrorInvalidPitchValue);
  if (to.address == 0 || from.address == 0) fail_with_warning(cudaErrorInvalidValue, "a copy was given a null pointer");
  const MemoryKind to_kind = kind_at(to.address);
  const MemoryKind from_kind = kind_at(from.address);
  check_direction(to_kind, from_kind, direction);
  return [=] {
    flush_printed();
    for (size_t z = 0; z < box.depth; ++z) {
      const Rows rows = {.to = to.address + z * to.slice_pitch,
                         .to_pitch = to.pitch,
                         .from = from.address + z * from.slice_pitch,
                         .from_pitch = from.pitch,
                         .width = box.width,
                         .count = box.height};
      copy_rows(joined(rows), to_kind, from_kind);
    }
    const auto bytes = static_cast<double>(box.width * box.height * box.depth);
    advance_clock(description().transfer_overhead_us + copy_time_us(to_kind, from_kind, bytes));
  };
}

void* within_symbol(const void* symbol, size_t offset, size_t bytes) {
  const Span variable = find_variable(symbol);
  if (offset > variable.bytes || bytes > variable.bytes - offset) {
    fail_with_warning(cudaErrorInvalidValue,
                      "a copy failed: it runs past the end of a __device__ or __constant__ variable");
  }
  return pointer_to(variable.start + offset);
}

/// For the calls that treat an array as one run of bytes.
void* within_array(cudaArray_const_t array, size_t x, size_t y) {
  return pointer_to(side_in(array, {x, y, 0}, {0, 0, 0}).address);
}

void fill_own_rows(const Rows& rows) {
  for (size_t row = 0; row < rows.count; ++row) {
    for (size_t at = 0; at < rows.width; at += rows.value_bytes) {
      std::memcpy(pointer_to(rows.to + row * rows.to_pitch + at), &rows.value, rows.value_bytes);
    }
  }
}

}  // namespace

void write_rows(const Rows& rows, const void* from) {
  ask(Request::write, bytes_of(rows));
  for (size_t row = 0; row < rows.count; ++row) {
    channel().send_bytes(static_cast<const char*>(from) + row * rows.from_pitch, rows.width);
  }
  checked_reply();
}

void read_rows(void* to, const Rows& rows) {
  ask(Request::read, bytes_of(rows));
  for (size_t row = 0; row < rows.count; ++row) {
    channel().receive_bytes(static_cast<char*>(to) + row * rows.to_pitch, rows.width);
  }
}

Work copy_work(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return box_work(side_at(to, bytes), side_at(from, bytes), {bytes, 1, 1}, kind);
}

Work copy_work(const cudaMemcpy3DParms* copy) {
  require(copy != nullptr);
  cudaExtent box = copy->extent;
  if (cudaArray_const_t array = copy->srcArray != nullptr ? copy->srcArray : copy->dstArray) {
    box.width *= Handles<cudaArray>::get(array).texel_bytes();
  }
  return box_work(side_in(copy->dstArray, copy->dstPtr, copy->dstPos, box),
                  side_in(copy->srcArray, copy->srcPtr, copy->srcPos, box), box, copy->kind);
}

Work fill_work(const cudaMemsetParams& fill) {
  if (fill.width == 0 || fill.height == 0) return [] {};
  require(fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4);
  require(fill.width <= SIZE_MAX / fill.elementSize);
  const Rows rows = joined({.to = address_of(fill.dst),
                            .to_pitch = fill.pitch,
                            .from_pitch = fill.pitch,
                            .width = fill.width * fill.elementSize,
                            .count = fill.height,
                            .value = fill.value,
                            .value_bytes = fill.elementSize});
  require(rows.count == 1 || rows.width <= rows.to_pitch);
  const MemoryKind kind = kind_at(rows.to);
  if (kind == MemoryKind::host) fail_with_warning(cudaErrorInvalidValue, "a memset failed: its pointer is the host's");
  return [=] {
    if (is_programs_own(kind)) {
      fill_own_rows(rows);
    } else {
      ask(Request::fill, bytes_of(rows));
    }
    const Description& device = description();
    const double rate = is_in_dram(kind) ? device.write_bytes_per_us : device.link_bytes_per_us;
    advance_clock(device.transfer_overhead_us + static_cast<double>(rows.width * rows.count) / rate);
  };
}

extern "C" {

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { submit(stream, copy_work(to, from, bytes, kind)); });
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpyAsync(to, from, bytes, kind, nullptr);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                cudaStream_t stream) {
  return api([&] {
    require(to_device == 0 && from_device == 0, cudaErrorInvalidDevice);
    submit(stream, copy_work(to, from, bytes, cudaMemcpyDeviceToDevice));
  });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  return cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, nullptr);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return api(
      [&] { submit(stream, box_work(side_at(to, to_pitch), side_at(from, from_pitch), {width, height, 1}, kind)); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, nullptr);
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  return api([&] { submit(stream, copy_work(copy)); });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return cudaMemcpy3DAsync(copy, nullptr);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return api([&] { submit(stream, copy_work(within_symbol(symbol, offset, bytes), from, bytes, kind)); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return cudaMemcpyToSymbolAsync(symbol, from, bytes, offset, kind, nullptr);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return api([&] { submit(stream, copy_work(to, within_symbol(symbol, offset, bytes), bytes, kind)); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return cudaMemcpyFromSymbolAsync(to, symbol, bytes, offset, kind, nullptr);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  const cudaExtent box = {width, height, 1};
  return api([&] { submit(stream, box_work(side_in(to, {x, y, 0}, box), side_at(from, pitch), box, kind)); });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch, size_t width,
                                size_t height, cudaMemcpyKind kind) {
  return cudaMemcpy2DToArrayAsync(to, x, y, from, pitch, width, height, kind, nullptr);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                       size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  const cudaExtent box = {width, height, 1};
  return api([&] { submit(stream, box_work(side_at(to, pitch), side_in(from, {x, y, 0}, box), box, kind)); });
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
                                  size_t height, cudaMemcpyKind kind) {
  return cudaMemcpy2DFromArrayAsync(to, pitch, from, x, y, width, height, kind, nullptr);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from, size_t from_x,
                                     size_t from_y, size_t width, size_t height, cudaMemcpyKind kind) {
  const cudaExtent box = {width, height, 1};
  return api([&] {
    submit(nullptr, box_work(side_in(to, {to_x, to_y, 0}, box), side_in(from, {from_x, from_y, 0}, box), box, kind));
  });
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return api([&] { submit(nullptr, copy_work(within_array(to, x, y), from, bytes, kind)); });
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return api([&] { submit(nullptr, copy_work(to, within_array(from, x, y), bytes, kind)); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return api([&] { submit(stream, fill_work({to, pitch, static_cast<uint8_t>(value), 1, width, height})); });
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return cudaMemset2DAsync(to, pitch, value, width, height, nullptr);
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return cudaMemset2DAsync(to, bytes, value, bytes, 1, stream);
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return cudaMemsetAsync(to, value, bytes, nullptr);
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent box, cudaStream_t stream) {
  return api([&] {
    for (size_t z = 0; z < box.depth; ++z) {
      void* slice = pointer_to(side_in(nullptr, to, {0, 0, z}, box).address);
      submit(stream, fill_work({slice, to.pitch, static_cast<uint8_t>(value), 1, box.width, box.height}));
    }
  });
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent box) {
  return cudaMemset3DAsync(to, value, box, nullptr);
}

}  // extern "C"
}  // namespace ww::cudart
