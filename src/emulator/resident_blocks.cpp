#include "emulator/resident_blocks.hpp"

#include <algorithm>
#include <list>

#include "emulator/grid_progress.hpp"

namespace ww::emulator {
namespace {

/// A block may be waiting in a way that is not recognised, so a long one gets company too, though slowly.
constexpr uint64_t kInstructionsBeforeCompany = 2'000'000;

/// No GPU holds more.
uint64_t most_resident(const Launch& launch) {
  constexpr uint64_t kBlocksOnAnSm = 32;
  constexpr uint64_t kThreadsOnAnSm = 2048;
  if (launch.file.cooperative) return UINT64_MAX;
  return launch.sm_count * std::min(kBlocksOnAnSm, kThreadsOnAnSm / launch.file.block.count());
}

class ResidentBlocks {
 public:
  ResidentBlocks(const Code& code, uint64_t count, const BlockAt& block_at, const RunOptions& options, Effects& effects)
      : code_(code),
        count_(count),
        block_at_(block_at),
        options_(options),
        effects_(effects),
        progress_(code, count, options.progress) {}

  uint64_t run() {
    while (!resident_.empty() || admit()) {
      bool all_wait = true;
      const uint64_t before = executed_;
      for (auto block = resident_.begin(); block != resident_.end();) {
        const bool goes_on = advance(*block);
        all_wait = all_wait && goes_on && block->is_waiting();
        const auto current = block++;
        if (!goes_on) retire(current);
      }
      const bool admitted = (all_wait || executed_ - executed_at_admission_ > patience_) && admit_more(all_wait);
      if (watch_.has_run_out(all_wait && !admitted, executed_ - before)) resident_.front().report_endless_wait();
    }
    return progress_.instructions();
  }

 private:
  bool admit() {
    if (admitted_ == count_ || resident_.size() >= most_resident(code_.launch())) return false;
    if (idle_.empty()) {
      Block& block = idle_.emplace_back(code_, options_.instruction_limit, options_.limited_loops);
      block.context().on_overrun = options_.on_overrun;
    }
    resident_.splice(resident_.end(), idle_, idle_.begin());
    resident_.back().start(block_at_(admitted_++), options_.observer);
    executed_at_admission_ = executed_;
    return true;
  }

  /// Doubling keeps a grid's barrier from costing the square of its blocks.
  bool admit_more(bool all_wait) {
    const size_t before = resident_.size();
    while (resident_.size() < (all_wait ? 2 * before : before + 1) && admit()) {
    }
    if (!all_wait) patience_ += patience_ / 16;
    return resident_.size() > before;
  }

  bool advance(Block& block) {
    Context& context = block.context();
    const uint64_t before = context.instructions;
    bool goes_on = false;
    try {
      goes_on = block.advance(options_.observer);
    } catch (const Error&) {
      collect(context.effects);
      throw;
    }
    collect(context.effects);
    executed_ += context.instructions - before;
    return goes_on;
  }

  void collect(Effects& effects) {
    effects_.printed += effects.printed;
    std::ranges::move(effects.children, std::back_inserter(effects_.children));
    effects.printed.clear();
    effects.children.clear();
  }

  void retire(std::list<Block>::iterator block) {
    progress_.add_block(block->context().instructions);
    idle_.splice(idle_.begin(), resident_, block);
  }

  const Code& code_;
  uint64_t count_;
  const BlockAt& block_at_;
  const RunOptions& options_;
  Effects& effects_;
  GridProgress progress_;
  std::list<Block> resident_;
  std::list<Block> idle_;
  uint64_t admitted_ = 0;
  uint64_t executed_ = 0;
  uint64_t executed_at_admission_ = 0;
  uint64_t patience_ = kInstructionsBeforeCompany;
  WaitWatch watch_;
};

}  // namespace

uint64_t run_in_order(const Code& code, uint64_t count, const BlockAt& block_at, const RunOptions& options,
                      Effects& effects) {
  return ResidentBlocks(code, count, block_at, options, effects).run();
}

}  // namespace ww::emulator
