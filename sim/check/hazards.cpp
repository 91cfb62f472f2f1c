#include "check/hazards.hpp"

namespace tiksim::check {
namespace {

using isa::Use;

/// No buffer is read by two pipes that share a slot.
constexpr PerPipe<std::size_t> kReadSlot{
    {/*S*/ 0, /*V*/ 1, /*M*/ 0, /*MTE1*/ 1, /*MTE2*/ 3, /*MTE3*/ 2, /*FIX*/ 3}};

constexpr std::size_t kMostDeferred = 256;

/// The compare mask is a register, which the vector unit keeps in order by itself.
bool is_tracked(const isa::Access& access) {
  return access.operand.buffer() != Buffer::GM && access.operand.buffer() != Buffer::CMP;
}

}  // namespace

void Hazards::touch(const isa::Footprint& footprint) {
  const auto rewritten = [&](const isa::Access& access) {
    return std::ranges::any_of(footprint.accesses, [&](const isa::Access& other) {
      return other.use != Use::read && other.span == access.span &&
             other.operand.buffer() == access.operand.buffer();
    });
  };
  // An automatic write waits for all that a read of the same bytes would. Only a race needs to say
  // which of the two it was.
  const bool manual = ordering_[ordering_.current()].manual();
  for (const isa::Access& access : footprint.accesses) {
    if (is_tracked(access) && access.use == Use::read && (manual || !rewritten(access))) {
      read(access);
    }
  }
  for (const isa::Access& access : footprint.accesses) {
    if (is_tracked(access) && access.use != Use::read) write(access);
  }
}

inline bool Hazards::meet_once(Step mark, Use use, const isa::Access& access, ByteRange bytes) {
  const std::uint64_t pair = std::uint64_t{ordering_.current()} << 32U | mark;
  std::uint64_t& met = met_[mark % met_.size()];
  if (met == pair) return false;
  const bool may_race = meet({mark - 1, use, &access, bytes});
  if (!may_race) met = pair;
  return may_race;
}

/// Then each conflict of the current step becomes a plain wait, whichever bytes it has.
bool Hazards::is_plainly_automatic() const {
  const Ordering::Record& current = ordering_[ordering_.current()];
  return !current.manual() && ordering_.current() + 1 == ordering_.issued();
}

/// A tile in L1 is written whole, read in many strided slices, and written whole again. Marking the
/// slices would cut its shadow to pieces, so they wait in a list for that next write.
bool Hazards::defer_read(const isa::Access& access, Step mark, std::size_t slot) {
  if (access.operand.buffer() != Buffer::L1 || !is_plainly_automatic()) return false;
  if (l1_reads_.size() == kMostDeferred) {
    for (const Unmarked& read : l1_reads_) mark_deferred(read);
    l1_reads_.clear();
  }
  const ByteRange hull{access.span.start, access.span.end()};
  const Marks* marks = marks_[Buffer::L1].plainly_uniform(hull);
  if (marks == nullptr) return false;
  if (marks->write != 0) meet_once(marks->write, Use::write, access, hull);
  l1_reads_.push_back({access.span, mark, slot});
  return true;
}

void Hazards::meet_deferred_reads(const isa::Access& write) {
  const ByteRange hull{write.span.start, write.span.end()};
  const bool fills_hull = write.span.runs() == 1 && is_plainly_automatic();
  std::erase_if(l1_reads_, [&](const Unmarked& read) {
    const Index end = read.span.end();
    if (end <= hull.begin || read.span.start >= hull.end) return false;
    if (fills_hull && read.span.start >= hull.begin && end <= hull.end) {
      meet_once(read.mark, Use::read, write, hull);
    } else {
      mark_deferred(read);
    }
    return true;
  });
}

void Hazards::mark_deferred(const Unmarked& read) {
  marks_[Buffer::L1].update_each(read.span, [&](Marks& marks, ByteRange) {
    marks.reads[read.slot] = std::max(marks.reads[read.slot], read.mark);
  });
}

void Hazards::read(const isa::Access& access) {
  Shadow<Marks>& shadow = marks_[access.operand.buffer()];
  shadow.cover(access.span.end());
  const Step mark = ordering_.current() + 1;
  const std::size_t slot = kReadSlot[ordering_[mark - 1].where.pipe];
  if (defer_read(access, mark, slot)) return;
  shadow.update_each(access.span, [&, mark, slot](Marks& marks, ByteRange part) {
    marks.reads[slot] = mark;
    if (marks.write != 0) meet_once(marks.write, Use::write, access, part);
  });
}

void Hazards::write(const isa::Access& access) {
  Shadow<Marks>& shadow = marks_[access.operand.buffer()];
  shadow.cover(access.span.end());
  const Step mark = ordering_.current() + 1;
  if (access.operand.buffer() == Buffer::L1) meet_deferred_reads(access);
  shadow.replace(access.span, {mark}, [&, mark](const Marks& marks, ByteRange part) {
    bool open = false;
#pragma GCC unroll 4
    for (const Step reader : marks.reads) {
      if (reader != 0 && reader != mark) open |= meet_once(reader, Use::read, access, part);
    }
    // Where an unordered read lies between, fixing that orders the write before it too.
    if (marks.write == 0 || open) return;
    // Nor is it a dependence of its own across a barrier, which has ordered it already.
    const auto is_read = [mark](Step reader) { return reader != 0 && reader != mark; };
    if (marks.write <= ordering_.last_drain() && std::ranges::any_of(marks.reads, is_read)) return;
    meet_once(marks.write, Use::write, access, part);
  });
}

bool Hazards::meet(const Conflict& conflict) {
  const Ordering::Record& earlier = ordering_[conflict.earlier];
  const Ordering::Record& current = ordering_[ordering_.current()];
  if (earlier.chained && current.chained) return false;
  if (conflict.earlier < ordering_.last_drain() &&
      (earlier.where.pipe != Pipe::S || current.where.pipe != Pipe::S)) {
    Step& below = needed_below_[current.where.pipe][earlier.where.pipe];
    if (below <= conflict.earlier && conflict.earlier < ordering_.current()) {
      below = conflict.earlier + 1;
      across_barriers_.emplace_back(ordering_.current(), conflict.earlier);
    }
  }
  if (conflict.earlier == ordering_.current() || ordering_.follows(conflict.earlier)) return false;

  const bool may_race =
      (earlier.manual() && current.manual()) || conflict.earlier > ordering_.current();
  const auto noted = std::ranges::find(conflicts_, conflict.earlier, &Conflict::earlier);
  if (noted == conflicts_.end()) {
    conflicts_.push_back(conflict);
  } else if (noted->access == conflict.access && noted->bytes.end == conflict.bytes.begin) {
    noted->bytes.end = conflict.bytes.end;
  }
  return may_race;
}

Race Hazards::race_of(const Conflict& conflict) const {
  const Operand& operand = conflict.access->operand;
  return {{ordering_[conflict.earlier].where, conflict.earlier_use},
          {ordering_[ordering_.current()].where, conflict.access->use},
          *operand.tensor,
          operand.base,
          conflict.bytes};
}

bool Hazards::order_as_compiler(const Conflict& conflict, FindingLog& log) {
  const Ordering::Record& earlier = ordering_[conflict.earlier];
  const Ordering::Record& current = ordering_[ordering_.current()];
  if (!earlier.compiled() || !current.compiled()) return false;
  const Pipe from = earlier.where.pipe;
  const Pipe to = current.where.pipe;
  if (from == Pipe::V && to == Pipe::V) {
    ordering_.insert_barrier();
    waits_.push_back({conflict.earlier, AutoWait::How::barrier});
    return true;
  }
  if (from != Pipe::S && to != Pipe::S) return false;
  if (earlier.sync == Sync::doubtful || current.sync == Sync::doubtful) {
    report_doubtful_order(race_of(conflict), log);
  }
  ordering_.wait_for(conflict.earlier);
  waits_.push_back({conflict.earlier, AutoWait::How::flag});
  return true;
}

const std::vector<AutoWait>& Hazards::settle(FindingLog& log) {
  waits_.clear();
  if (conflicts_.empty()) return waits_;
  const Step step = ordering_.current();
  const Ordering::Record& current = ordering_[step];

  // The latest first, since waiting for it often orders the others.
  std::ranges::sort(conflicts_, std::greater{}, &Conflict::earlier);
  std::erase_if(conflicts_, [&](const Conflict& conflict) {
    const Ordering::Record& earlier = ordering_[conflict.earlier];
    if (ordering_.follows(conflict.earlier)) return true;
    if (earlier.unit_flag && current.unit_flag && earlier.where.pipe != current.where.pipe &&
        conflict.access->operand.buffer() == Buffer::L0C) {
      waits_.push_back({conflict.earlier, AutoWait::How::by_tile});
      if (current.manual()) ordering_.take_over_from(conflict.earlier);
      return true;
    }
    // No wait can fix a step that overtook this one while it was held.
    if (conflict.earlier > step) return false;
    // The kernel has no place for a flag between a hidden copy and its user. That wait must not
    // count as ordering, or it would hide a flag that the kernel's own loads lack.
    const Buffer buffer = conflict.access->operand.buffer();
    if ((buffer == Buffer::BT && earlier.sync == Sync::hidden) ||
        (buffer == Buffer::FB && (earlier.sync == Sync::hidden || current.sync == Sync::hidden))) {
      waits_.push_back({conflict.earlier, AutoWait::How::edge});
      return true;
    }
    if (earlier.manual() && current.manual()) return order_as_compiler(conflict, log);
    ordering_.wait_for(conflict.earlier);
    const Operand& operand = conflict.access->operand;
    const bool reuses = conflict.earlier_use == Use::read && operand.buffer() != Buffer::GM;
    waits_.push_back({conflict.earlier, AutoWait::How::edge, reuses ? operand.tensor : nullptr});
    return true;
  });

  for (const Conflict& conflict : conflicts_) {
    if (ordering_.follows(conflict.earlier)) continue;
    const Operand& operand = conflict.access->operand;
    Race race = race_of(conflict);
    if (conflict.earlier > step) std::swap(race.first, race.second);
    const auto declared = declared_at_.find({operand.buffer(), operand.base});
    report_race_in_core(
        race,
        {.fenced = conflict.earlier < step && ordering_.fenced(conflict.earlier),
         .redeclared = declared != declared_at_.end() && conflict.earlier < declared->second &&
                       declared->second <= step,
         .half_flagged = operand.buffer() == Buffer::L0C &&
                         ordering_[conflict.earlier].unit_flag != current.unit_flag,
         .pending = flags_.pending(race.first.where.pipe, race.second.where.pipe,
                                   std::min(conflict.earlier, step))},
        log);
  }
  conflicts_.clear();
  return waits_;
}

}  // namespace tiksim::check
