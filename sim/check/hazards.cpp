#include "check/hazards.hpp"

#include <bit>
#include <span>

namespace tiksim::check {
namespace {

using isa::Use;

/// No buffer is read by two pipes that share a slot.
constexpr PerPipe<std::size_t> kReadSlot{
    {/*S*/ 0, /*V*/ 1, /*M*/ 0, /*MTE1*/ 1, /*MTE2*/ 3, /*MTE3*/ 2, /*FIX*/ 3}};

}  // namespace

[[gnu::flatten]] void Hazards::touch(const Touches& touches) {
  const Ordering::Record& current = ordering_.current_record();
  current_ = {current.step, current.slot()};
  only_waits_ = !current.manual() && !current.unit_flag && current.step + 1 == ordering_.issued();
  // An automatic write waits for all that a read of the same bytes would. Only a race needs to say
  // which of the two it was.
  for (const Touches::Touch& touch : touches.reads()) {
    if (!touch.rewritten || current.manual()) read(touch);
  }
  for (const Touches::Touch& touch : touches.writes()) {
    if (only_waits_ && touch.parts.size() > 1 && ordering_.last_drain() == 0 && !current.chained) {
      write_after_latest(touch);
    } else {
      write(touch);
    }
  }
}

inline bool Hazards::meet(StepMark earlier, Use use, const isa::Access* access) {
  const bool is_old_news =
      earlier.step() >= ordering_.last_drain() && ordering_.follows(earlier.slot(), earlier.step());
  return !is_old_news && meet({earlier, use, access});
}

inline void Hazards::read(const Touches::Touch& touch) {
  const std::size_t slot = kReadSlot[Clock::pipe_of(current_.slot())];
  Cell* const cells = cells_.cells().data();
  const StepMark mark = current_;
  for (StepMark met; const std::uint32_t part : touch.parts) {
    Cell& cell = cells[part];
    cell.reads[slot] = mark;
    if (cell.write != met && cell.write) meet(met = cell.write, Use::write, touch.access);
  }
}

/// A quick `write`, for where nothing but each pipe's latest access matters.
inline void Hazards::write_after_latest(const Touches::Touch& touch) {
  const Cell* const cells = cells_.cells().data();
  std::array<StepMark, 4> readers{};
  std::array<StepMark, Clock::kIssue + 1> writers{};
  unsigned writing_slots = 0;
  for (const std::uint32_t part : touch.parts) {
    const Cell& cell = cells[part];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < readers.size(); ++i) {
      if (cell.reads[i] != current_) readers[i] = std::max(readers[i], cell.reads[i]);
    }
    writers[cell.write.slot()] = std::max(writers[cell.write.slot()], cell.write);
    writing_slots |= 1U << cell.write.slot();
  }
  for (const StepMark reader : readers) {
    if (reader) meet(reader, Use::read, touch.access);
  }
  for (; writing_slots != 0; writing_slots &= writing_slots - 1) {
    if (const StepMark writer = writers[std::countr_zero(writing_slots)])
      meet(writer, Use::write, touch.access);
  }
}

inline void Hazards::write(const Touches::Touch& touch) {
  const StepMark mark = current_;
  for (const Cell* previous = nullptr; const std::uint32_t part : touch.parts) {
    const Cell& cell = cells_.cells()[part];
    if (previous != nullptr && *previous == cell) continue;
    previous = &cell;
    bool is_read = false;
    bool open = false;
#pragma GCC unroll 4
    for (const StepMark reader : cell.reads) {
      if (!reader || reader == mark) continue;
      is_read = true;
      open |= meet(reader, Use::read, touch.access);
    }
    // Where an unordered read lies between, fixing that orders the write before it too.
    if (!cell.write || open) continue;
    // Nor is it a dependence of its own across a barrier, which has ordered it already.
    if (is_read && cell.write.step() < ordering_.last_drain()) continue;
    meet(cell.write, Use::write, touch.access);
  }
}

[[gnu::noinline]] bool Hazards::meet(const Conflict& conflict) {
  const Step step = conflict.earlier.step();
  const std::size_t slot = conflict.earlier.slot();
  const Ordering::Record& current = ordering_.current_record();
  if (current.chained && Clock::pipe_of(slot) == Pipe::M && ordering_[step].chained) return false;
  if (step < ordering_.last_drain()) note_across_barrier(conflict.earlier);
  if (step == current.step || ordering_.follows(slot, step)) return false;

  auto noted = conflicts_.begin();
  while (noted != conflicts_.end() &&
         (only_waits_ ? noted->earlier.slot() != slot : noted->earlier != conflict.earlier))
    ++noted;
  if (noted == conflicts_.end()) {
    conflicts_.push_back(conflict);
  } else if (noted->earlier < conflict.earlier) {
    *noted = conflict;
  } else if (noted->earlier == conflict.earlier && noted->access == conflict.access) {
    // Cells come in no particular order, so the result must not depend on which came first.
    if (conflict.bytes.size() == 0 && conflict.earlier_use == Use::read)
      noted->earlier_use = Use::read;
    if (noted->bytes.end == conflict.bytes.begin) noted->bytes.end = conflict.bytes.end;
  }
  return step > current.step || (current.manual() && ordering_[step].manual());
}

void Hazards::note_across_barrier(StepMark earlier) {
  const Pipe from = Clock::pipe_of(earlier.slot());
  const Pipe to = ordering_.current_record().where.pipe;
  Step& below = needed_below_[to][from];
  if ((from == Pipe::S && to == Pipe::S) || earlier.step() < below ||
      earlier.step() >= ordering_.current()) {
    return;
  }
  below = earlier.step() + 1;
  across_barriers_.emplace_back(ordering_.current(), earlier.step());
}

void Hazards::list_marked(std::vector<Step>& steps) const {
  const auto add = [&](StepMark mark) {
    if (mark && (steps.empty() || steps.back() != mark.step())) steps.push_back(mark.step());
  };
  for (const Cell& cell : cells_.cells()) {
    add(cell.write);
    std::ranges::for_each(cell.reads, add);
  }
}

/// A race names the first bytes of the access that the earlier step has touched.
Race Hazards::race_of(Conflict conflict) const {
  const auto& [operand, use, span, role] = *conflict.access;
  if (conflict.bytes.size() == 0) {
    cells_.for_each_along(operand.buffer(), span, [&](const Cell& cell, ByteRange bytes) {
      const bool has_read =
          use != Use::read && std::ranges::count(cell.reads, conflict.earlier) > 0;
      if (!has_read && cell.write != conflict.earlier) return;
      if (conflict.bytes.size() == 0) {
        conflict.bytes = bytes;
        conflict.earlier_use = has_read ? Use::read : Use::write;
      } else if (conflict.bytes.end == bytes.begin) {
        conflict.bytes.end = bytes.end;
      }
    });
  }
  return {{ordering_[conflict.earlier.step()].where, conflict.earlier_use},
          {ordering_.current_record().where, use},
          *operand.tensor,
          operand.base,
          conflict.bytes};
}

bool Hazards::order_as_compiler(const Conflict& conflict, FindingLog& log) {
  const Ordering::Record& earlier = ordering_[conflict.earlier.step()];
  const Ordering::Record& current = ordering_.current_record();
  if (!earlier.compiled() || !current.compiled()) return false;
  const Pipe from = earlier.where.pipe;
  const Pipe to = current.where.pipe;
  if (from == Pipe::V && to == Pipe::V) {
    ordering_.insert_barrier();
    waits_.push_back({earlier.step, AutoWait::How::barrier});
    return true;
  }
  if (from != Pipe::S && to != Pipe::S) return false;
  if (earlier.sync == Sync::doubtful || current.sync == Sync::doubtful) {
    report_doubtful_order(race_of(conflict), log);
  }
  ordering_.wait_for(earlier.step);
  waits_.push_back({earlier.step, AutoWait::How::flag});
  return true;
}

[[gnu::always_inline]] inline bool Hazards::resolve(const Conflict& conflict, FindingLog& log) {
  if (ordering_.follows(conflict.earlier.slot(), conflict.earlier.step())) return true;
  const Ordering::Record& earlier = ordering_[conflict.earlier.step()];
  const Ordering::Record& current = ordering_.current_record();
  const TensorInfo* tensor = conflict.access->operand.tensor;
  const Buffer buffer = tensor->buffer;
  if (earlier.unit_flag && current.unit_flag && earlier.where.pipe != current.where.pipe &&
      buffer == Buffer::L0C) {
    waits_.push_back({earlier.step, AutoWait::How::by_tile});
    if (current.manual()) ordering_.take_over_from(earlier.step);
    return true;
  }
  // No wait can fix a step that overtook this one while it was held.
  if (earlier.step > current.step) return false;
  // The kernel has no place for a flag between a hidden copy and its user. That wait must not
  // count as ordering, or it would hide a flag that the kernel's own loads lack.
  if ((buffer == Buffer::BT && earlier.sync == Sync::hidden) ||
      (buffer == Buffer::FB && (earlier.sync == Sync::hidden || current.sync == Sync::hidden))) {
    waits_.push_back({earlier.step, AutoWait::How::edge});
    return true;
  }
  if (earlier.manual() && current.manual()) return order_as_compiler(conflict, log);
  ordering_.wait_for(earlier.step);
  const bool reuses = conflict.earlier_use == Use::read && buffer != Buffer::GM &&
                      earlier.where.pipe != current.where.pipe;
  waits_.push_back({earlier.step, AutoWait::How::edge, reuses ? tensor : nullptr});
  return true;
}

void Hazards::report(const Conflict& conflict, FindingLog& log) const {
  const Step earlier = conflict.earlier.step();
  const Step step = ordering_.current();
  const Operand& operand = conflict.access->operand;
  Race race = race_of(conflict);
  if (earlier > step) std::swap(race.first, race.second);
  const auto declared = declared_at_.find({operand.buffer(), operand.base});
  report_race_in_core(race,
                      {.fenced = earlier < step && ordering_.fenced(earlier),
                       .redeclared = declared != declared_at_.end() && earlier < declared->second &&
                                     declared->second <= step,
                       .half_flagged = operand.buffer() == Buffer::L0C &&
                                       ordering_[earlier].unit_flag != ordering_[step].unit_flag,
                       .pending = flags_.pending(race.first.where.pipe, race.second.where.pipe,
                                                 std::min(earlier, step))},
                      log);
}

const std::vector<AutoWait>& Hazards::settle(const Touches& touches, FindingLog& log) {
  waits_.clear();
  // The latest first, since waiting for it often orders the others.
  if (conflicts_.size() > 1) std::ranges::sort(conflicts_, std::greater{}, &Conflict::earlier);
  std::size_t open = 0;
  for (const Conflict& conflict : conflicts_) {
    if (!resolve(conflict, log)) conflicts_[open++] = conflict;
  }
  for (const Conflict& conflict : std::span(conflicts_).first(open)) {
    if (!ordering_.follows(conflict.earlier.slot(), conflict.earlier.step())) report(conflict, log);
  }
  conflicts_.clear();

  // Only now, since a report looks for the marks that these replace.
  Cell* const cells = cells_.cells().data();
  const StepMark mark = current_;
  for (const Touches::Touch& touch : touches.writes()) {
    for (const std::uint32_t part : touch.parts) {
      cells[part].write = mark;
      cells[part].reads = {};
    }
  }
  return waits_;
}

}  // namespace tiksim::check
