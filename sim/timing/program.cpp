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

static_assert(sizeof(Record) == 16 && sizeof(Wait) == 8);

}  // namespace

Program::Program(const Chip& chip) : figures_(chip.figures) {}

Step Program::append(const isa::Instruction& instruction, const isa::Footprint& footprint,
                     SiteId site) {
  const auto step = static_cast<Step>(records_.size());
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
  records_.push_back(record);

  if (op == Op::block_barrier || (op == Op::pipe_barrier && footprint.pipe == Pipe::S &&
                                  std::get<isa::PipeBarrier>(instruction).pipe == Pipe::ALL)) {
    await_all_pipes(step);
  }
  steps_to_last_[footprint.pipe] = step + 1;
  return step;
}

void Program::add_wait(Step waiter, Step awaited) { waits_.push_back({waiter, awaited, false}); }

void Program::add_handover(Step waiter, Step awaited) { waits_.push_back({waiter, awaited, true}); }

void Program::insert_barrier(Step step) {
  records_[step].drains = true;
  records_[step].inserted += 1;
}

void Program::insert_flag(Step step, Step awaited) {
  add_wait(step, awaited);
  records_[step].inserted += 2;
}

void Program::note_wait_across_barrier(Step waiter, Step awaited) {
  waits_across_barriers_.push_back({waiter, awaited, false});
}

void Program::add_signal(Step step, SignalId signal) {
  // In order at once, since a store may turn out to be a signal after its block has ended.
  signals_.insert(std::ranges::upper_bound(signals_, step, {}, &SignalUse::step), {step, signal});
}

void Program::add_await(Step step, SignalId signal) { awaits_.push_back({step, signal}); }

void Program::delay_issue(Index cycles) {
  if (cycles == 0) return;
  const auto step = static_cast<Step>(records_.size());
  if (delays_.empty() || delays_.back().step != step) delays_.push_back({step});
  delays_.back().cycles += cycles;
}

void Program::close() {
  drop_implied_waits();
  for (const Wait& wait : waits_) {
    Record& awaited = records_[wait.awaited];
    if (!wait.handover && awaited.pipe != records_[wait.waiter].pipe) awaited.flagged = true;
  }
  std::ranges::sort(awaits_, {}, &SignalUse::step);
  records_.shrink_to_fit();
  waits_.shrink_to_fit();
}

Transfer Program::transfer_of(const Record& record) const {
  Transfer transfer = shapes_[record.detail];
  transfer.span.start = record.amount;
  return transfer;
}

Index Program::unhindered_work(Step step) const {
  const Record& record = records_[step];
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
  if (!std::ranges::is_sorted(waits_, {}, &Wait::waiter))
    std::ranges::sort(waits_, {}, &Wait::waiter);
  PerPipe<PerPipe<Step>> known;  // [waiter][awaited]: how many steps are known to have finished.
  const auto known_to = [&](const Wait& wait) -> Step& {
    return known[records_[wait.waiter].pipe][records_[wait.awaited].pipe];
  };
  auto kept = waits_.begin();
  for (auto first = waits_.begin(); first != waits_.end();) {
    const auto last =
        std::find_if(first, waits_.end(), [&](Wait wait) { return wait.waiter != first->waiter; });
    std::sort(first, last, [](Wait a, Wait b) { return a.awaited > b.awaited; });
    for (; first != last; ++first) {
      if (first->awaited < known_to(*first)) continue;
      if (!first->handover) known_to(*first) = first->awaited + 1;
      *kept++ = *first;
    }
  }
  waits_.erase(kept, waits_.end());
}

}  // namespace tiksim::timing
