#include "check/hazards.hpp"

#include "check/race.hpp"

namespace tiksim::check {
namespace {

using isa::Use;

/// No buffer is read by two pipes that share a slot.
constexpr PerPipe<std::size_t> kReadSlot{
    {/*S*/ 0, /*V*/ 1, /*M*/ 0, /*MTE1*/ 1, /*MTE2*/ 3, /*MTE3*/ 2, /*FIX*/ 3}};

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
  const bool manual = ordering_[ordering_.current()].manual;
  for (const isa::Access& access : footprint.accesses) {
    if (is_tracked(access) && access.use == Use::read && (manual || !rewritten(access))) {
      read(access);
    }
  }
  for (const isa::Access& access : footprint.accesses) {
    if (is_tracked(access) && access.use != Use::read) write(access);
  }
}

void Hazards::read(const isa::Access& access) {
  Shadow<Marks>& shadow = marks_[access.operand.buffer()];
  shadow.cover(access.span.end());
  const Step mark = ordering_.current() + 1;
  const std::size_t slot = kReadSlot[ordering_[mark - 1].where.pipe];
  Step settled = 0;
  access.span.for_each_run([&](ByteRange run) {
    shadow.update(run, [&](Marks& marks, ByteRange part) {
      marks.reads[slot] = mark;
      if (marks.write == settled || marks.write == 0) return;
      if (!meet({marks.write - 1, Use::write, &access, part})) settled = marks.write;
    });
  });
}

void Hazards::write(const isa::Access& access) {
  Shadow<Marks>& shadow = marks_[access.operand.buffer()];
  shadow.cover(access.span.end());
  const Marks mine{ordering_.current() + 1};
  Marks settled;
  access.span.for_each_run([&](ByteRange run) {
    shadow.visit(run, [&](const Marks& marks, ByteRange part) {
      if (marks == settled) return;
      bool open = false;
      bool is_read = false;
      for (const Step reader : marks.reads) {
        if (reader == 0 || reader == mine.write) continue;
        open |= meet({reader - 1, Use::read, &access, part});
        is_read = true;
      }
      // Where an unordered read lies between, mending that orders the write before it too.
      if (marks.write != 0 && !(is_read && open)) {
        open |= meet({marks.write - 1, Use::write, &access, part});
      }
      if (!open) settled = marks;
    });
    shadow.assign(run, mine);
  });
}

bool Hazards::meet(const Conflict& conflict) {
  const Ordering::Record& earlier = ordering_[conflict.earlier];
  const Ordering::Record& current = ordering_[ordering_.current()];
  if (conflict.earlier < ordering_.last_drain() && earlier.where.pipe != current.where.pipe) {
    across_barriers_.emplace(earlier.where.pipe, current.where.pipe);
  }
  if (conflict.earlier == ordering_.current() || ordering_.follows(conflict.earlier)) return false;
  if (earlier.chained && current.chained) return false;

  const bool may_race =
      (earlier.manual && current.manual) || conflict.earlier > ordering_.current();
  const auto noted = std::ranges::find(conflicts_, conflict.earlier, &Conflict::earlier);
  if (noted == conflicts_.end()) {
    conflicts_.push_back(conflict);
  } else if (noted->access == conflict.access && noted->bytes.end == conflict.bytes.begin) {
    noted->bytes.end = conflict.bytes.end;
  }
  return may_race;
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
      waits_.push_back({conflict.earlier, true});
      return true;
    }
    // No wait can mend a step that overtook this one while it was held.
    if ((earlier.manual && current.manual) || conflict.earlier > step) return false;
    ordering_.wait_for(conflict.earlier);
    const Operand& operand = conflict.access->operand;
    const bool reuses = conflict.earlier_use == Use::read && operand.buffer() != Buffer::GM;
    waits_.push_back({conflict.earlier, false, reuses ? operand.tensor : nullptr});
    return true;
  });

  for (const Conflict& conflict : conflicts_) {
    if (ordering_.follows(conflict.earlier)) continue;
    const Operand& operand = conflict.access->operand;
    Race race{{ordering_[conflict.earlier].where, conflict.earlier_use},
              {current.where, conflict.access->use},
              *operand.tensor,
              operand.base,
              conflict.bytes};
    if (conflict.earlier > step) std::swap(race.first, race.second);
    report_race_in_core(race, conflict.earlier < step && ordering_.fenced(conflict.earlier), log);
  }
  conflicts_.clear();
  return waits_;
}

}  // namespace tiksim::check
