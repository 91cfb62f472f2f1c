#include "timing/program.hpp"

#include <algorithm>

#include "tiksim/error.hpp"

namespace tiksim::timing {
namespace {

constexpr Index kMaxAmount = (Index{1} << 44) - 1;
constexpr Index kMaxDetail = (Index{1} << 20) - 1;
constexpr std::size_t kShapesSearched = 32;

/// 0 stands for none.
std::uint32_t scalar_line_of(Index address) {
  return static_cast<std::uint32_t>(address / isa::kScalarLineBytes + 1);
}

/// The scalar cache fills a line through L2, as any transfer does.
Cost line_fetch(Index address, const ChipFigures& figures) {
  return {.latency = figures.control.gm_access,
          .transfer =
              Transfer{.span = {round_down(address, isa::kScalarLineBytes), isa::kScalarLineBytes},
                       .rate = isa::kScalarLineBytes}};
}

}  // namespace

Program::Program(const Chip& chip) : figures_(chip.figures) {}

Step Program::append(const isa::Instruction& instruction, const isa::Footprint& footprint,
                     SiteId site) {
  const Step step = size();
  const Op op = footprint.op;
  Cost cost = cost_of(instruction, footprint, *figures_);
  if (op == Op::scalar_read && !footprint.accesses.empty()) {
    const isa::Access& access = footprint.accesses.front();
    if (std::get<isa::ScalarRead>(instruction).uncached ||
        misses_scalar_cache(access.operand, access.span.start))
      cost = line_fetch(access.span.start, *figures_);
  } else if (const auto* clean = std::get_if<isa::CacheClean>(&instruction)) {
    for (std::uint32_t& line : scalar_lines_) {
      if (!clean->element || line == scalar_line_of(clean->element.address())) line = 0;
    }
  }

  Record record{.site = site,
                .op = op,
                .pipe = footprint.pipe,
                .is_transfer = cost.transfer.has_value(),
                .drains = cost.sets_mask || op == Op::pipe_barrier,
                .sets_mask = cost.sets_mask,
                .flagged = op == Op::set_flag || op == Op::cross_core_set,
                .latency = static_cast<std::uint16_t>(cost.latency)};
  if (cost.transfer) {
    if (cost.transfer->span.end() > kMaxAmount)
      throw RequestError("GM tensors take more than 16 TiB");
    record.amount = cost.transfer->span.start;
    record.detail = shape_number(*cost.transfer);
  } else {
    record.amount = cost.work;
    record.detail = std::min(cost.conflicts, kMaxDetail);
  }
  open_.records.push_back(record);

  if (op == Op::block_barrier || (op == Op::pipe_barrier && footprint.pipe == Pipe::S &&
                                  std::get<isa::PipeBarrier>(instruction).pipe == Pipe::ALL)) {
    await_all_pipes(step);
  }
  steps_to_last_[footprint.pipe] = step + 1;
  return step;
}

void Program::add_handover(Step waiter, Step awaited) {
  open_.waits.push_back({waiter, awaited, true});
}

void Program::insert_barrier(Step step) {
  Record& record = open_.records[step - packed_.size()];
  record.drains = true;
  record.inserted += 1;
}

void Program::insert_flag(Step step, Step awaited) {
  add_wait(step, awaited);
  open_.records[step - packed_.size()].inserted += 2;
}

void Program::note_wait_across_barrier(Step waiter, Step awaited) {
  waits_across_barriers_.push_back({waiter, awaited, false});
}

void Program::add_signal(Step step, SignalId signal) {
  // In order at once, since a store may turn out to be a signal after its block has ended.
  const auto is_no_later = [=](const SignalUse& use) { return use.step <= step; };
  signals_.insert(std::find_if(signals_.rbegin(), signals_.rend(), is_no_later).base(),
                  {step, signal});
}

void Program::add_await(Step step, SignalId signal) { awaits_.push_back({step, signal}); }

void Program::delay_issue(Index cycles) {
  if (cycles == 0) return;
  const Step step = size();
  std::vector<Delay>& delays = open_.delays;
  if (delays.empty() || delays.back().step != step) delays.push_back({step});
  delays.back().cycles += cycles;
}

void Program::pack() {
  drop_implied_waits();
  packed_.append(open_);
  for (const Wait& wait : open_.waits) {
    if (!wait.handover && record(wait.awaited).pipe != record(wait.waiter).pipe)
      packed_.flag(wait.awaited);
  }
  open_.records.clear();
  open_.waits.clear();
  std::erase_if(open_.delays, [&](const Delay& delay) { return delay.step < packed_.size(); });
}

void Program::close() {
  pack();
  packed_.close();
  open_ = {};
  std::ranges::sort(awaits_, {}, &SignalUse::step);
  signals_.shrink_to_fit();
  awaits_.shrink_to_fit();
}

Index Program::unhindered_work(Step step) const {
  const Record& record = this->record(step);
  if (!record.is_transfer) return record.amount;
  const Transfer& shape = shapes_[record.detail];
  return static_cast<Index>(static_cast<double>(shape.span.total_bytes()) / shape.rate);
}

std::size_t Program::shape_number(Transfer transfer) {
  transfer.span.start = 0;
  const std::size_t first = shapes_.size() - std::min(shapes_.size(), kShapesSearched);
  for (std::size_t number = shapes_.size(); number-- > first;) {
    if (shapes_[number] == transfer) return number;
  }
  if (shapes_.size() > kMaxDetail) {
    throw RequestError(
        "one block has over a million GM transfers of differing shapes; launch more blocks");
  }
  shapes_.push_back(transfer);
  return shapes_.size() - 1;
}

bool Program::misses_scalar_cache(const Operand& element, Index address) {
  if (element.buffer() != Buffer::GM) return false;
  const std::uint32_t line = scalar_line_of(address);
  const auto found = std::find(scalar_lines_.begin(), scalar_lines_.end() - 1, line);
  const bool misses = *found != line;
  std::rotate(scalar_lines_.begin(), found, found + 1);
  scalar_lines_.front() = line;
  return misses;
}

void Program::await_all_pipes(Step step) {
  for (const Pipe pipe : kPipes) {
    if (pipe != Pipe::S && steps_to_last_[pipe] > 0) add_wait(step, steps_to_last_[pipe] - 1);
  }
}

/// Pipes work in order, so a wait needs no flag if its pipe has already waited for a later step.
void Program::drop_implied_waits() {
  std::vector<Wait>& waits = open_.waits;
  const auto comes_first = [](Wait a, Wait b) {
    return a.waiter != b.waiter ? a.waiter < b.waiter : a.awaited > b.awaited;
  };
  if (!std::ranges::is_sorted(waits, comes_first)) std::ranges::stable_sort(waits, comes_first);
  auto kept = waits.begin();
  for (const Wait wait : waits) {
    Step& below = awaited_below_[pipe_of(wait.waiter)][pipe_of(wait.awaited)];
    if (wait.awaited < below) continue;
    if (!wait.handover) below = wait.awaited + 1;
    *kept++ = wait;
  }
  waits.erase(kept, waits.end());
}

}  // namespace tiksim::timing
