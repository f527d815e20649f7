#include "emulator/divergence.hpp"

#include <algorithm>

namespace ww::emulator {
namespace {

using Wait = Path::Wait;

bool waits_for(const Path& path, Wait wait, uint32_t awaited) {
  // Lanes that name different masks may still be waiting for one another.
  const bool by_mask = wait == Wait::lanes || wait == Wait::collective;
  return path.wait == wait && (by_mask ? (path.lanes & awaited) != 0 : path.awaited == awaited);
}

bool all_have_arrived(const Warp& warp, const Path& path) {
  if (path.wait == Wait::nothing || path.wait == Wait::barrier) return false;
  const Mask expected = path.wait == Wait::convergence ? warp.convergence[path.awaited] : path.awaited;
  return (expected & warp.alive & ~lanes_waiting(warp, path.wait, path.awaited)) == 0;
}

bool run_last_ready_path(Warp& warp) {
  for (auto path = warp.parked.end(); path != warp.parked.begin();) {
    if ((--path)->wait != Wait::nothing) continue;
    warp.pc = path->pc;
    warp.active = path->lanes;
    warp.parked.erase(path);
    return true;
  }
  return false;
}

}  // namespace

void branch(Warp& warp, Mask lanes, uint32_t target) {
  const Mask others = warp.active & ~lanes;
  if (others == 0 || lanes == 0) {
    warp.pc = lanes == 0 ? warp.pc + 1 : target;
    return;
  }
  // The earlier instruction goes first, since it tends to lead to the later one.
  const bool backward = target <= warp.pc;
  warp.parked.push_back({.pc = backward ? warp.pc + 1 : target, .lanes = backward ? others : lanes});
  warp.active = backward ? lanes : others;
  warp.pc = backward ? target : warp.pc + 1;
}

void exit_lanes(Warp& warp, Mask lanes) {
  warp.alive &= ~lanes;
  warp.active &= ~lanes;
  ++warp.pc;
}

void park(Warp& warp, Mask lanes, Wait wait, uint32_t awaited) {
  ++warp.pc;
  warp.active &= ~lanes;
  if (lanes != 0) warp.parked.push_back({warp.pc, lanes, wait, awaited});
}

void give_way(Warp& warp) {
  warp.parked.insert(warp.parked.begin(), {.pc = warp.pc, .lanes = warp.active});
  warp.active = 0;
}

Mask lanes_waiting(const Warp& warp, Wait wait, uint32_t awaited) {
  Mask lanes = 0;
  for (const Path& path : warp.parked) {
    if (waits_for(path, wait, awaited)) lanes |= path.lanes;
  }
  return lanes;
}

bool release(Warp& warp, Wait wait, uint32_t awaited) {
  int places = 0;
  for (Path& first : warp.parked) {
    if (!waits_for(first, wait, awaited)) continue;
    first.wait = Wait::nothing;
    ++places;
    for (Path& other : warp.parked) {
      if (other.pc != first.pc || !waits_for(other, wait, awaited)) continue;
      first.lanes |= other.lanes;
      other = {};
    }
  }
  std::erase_if(warp.parked, [](const Path& path) { return path.lanes == 0; });
  return places <= 1;
}

Resumption resume(Warp& warp) {
  const auto complete = [&](const Path& path) { return all_have_arrived(warp, path); };
  if (const auto path = std::ranges::find_if(warp.parked, complete); path != warp.parked.end()) {
    const Wait wait = path->wait;
    if (!release(warp, wait, path->awaited) && wait == Wait::collective) return Resumption::split_collective;
  }
  return run_last_ready_path(warp) ? Resumption::running : Resumption::stuck;
}

}  // namespace ww::emulator
