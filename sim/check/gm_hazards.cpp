#include "check/gm_hazards.hpp"

#include <queue>
#include <set>
#include <utility>

#include "check/race.hpp"

namespace tiksim::check {
namespace {

using isa::Use;

bool clash(Use a, Use b) { return a != b || a == Use::write; }

/// A line may reach past the end of its tensor.
ByteRange inside(const Operand& operand, ByteRange bytes) {
  const TensorInfo& tensor = *operand.tensor;
  const Index end = operand.base + element_count(tensor.shape) * size_of(tensor.dtype);
  return {bytes.begin, std::max(bytes.begin + 1, std::min(bytes.end, end))};
}

/// Adds a later run to a span, if it continues the span's pattern.
bool extend(Span& span, ByteRange run) {
  const Index stride = span.count == 1 ? run.begin - span.start : span.stride;
  if (run.size() != span.bytes || run.begin != span.start + span.count * stride) return false;
  span.stride = stride;
  ++span.count;
  return true;
}

struct Run {
  ByteRange bytes;
  const GmFootprint::Touch* touch = nullptr;
  Index owner = -1;  ///< Runs of one owner never race.
};

/// The two runs of different owners that reach furthest.
struct Reach {
  std::array<Run, 2> runs;

  const Run& other_than(Index owner) const { return runs[runs[0].owner == owner ? 1 : 0]; }
  void add(const Run& run) {
    Run& rival = runs[runs[0].owner == run.owner ? 0 : 1];
    if (run.bytes.end > rival.bytes.end) rival = run;
    if (runs[1].bytes.end > runs[0].bytes.end) std::swap(runs[0], runs[1]);
  }
};

/// The touches of one tensor, each with its group.
using Owned = std::vector<std::pair<const GmFootprint::Touch*, Index>>;

/// Visits the runs of all touches by address, and those at one address in the order of the touches.
/// A large matrix has many millions of runs, so they are merged and never listed.
template <class Visit>
void for_each_run_in_order(const Owned& touches, const Visit& visit) {
  struct Cursor {
    Index at;
    std::size_t touch;
    Index runs_left;

    auto operator<=>(const Cursor&) const = default;
  };
  std::vector<Cursor> unopened;
  unopened.reserve(touches.size());
  for (std::size_t i = 0; i < touches.size(); ++i) {
    const Span& span = touches[i].first->span;
    for (Index outer = 0; outer < span.outer_count; ++outer)
      unopened.push_back({span.start + outer * span.outer_stride, i, span.count});
  }
  std::ranges::sort(unopened, std::greater{});

  std::priority_queue<Cursor, std::vector<Cursor>, std::greater<>> open;
  while (!open.empty() || !unopened.empty()) {
    const bool opens = open.empty() || (!unopened.empty() && unopened.back() < open.top());
    const auto [at, number, runs_left] = opens ? unopened.back() : open.top();
    opens ? unopened.pop_back() : open.pop();
    const auto [touch, owner] = touches[number];
    visit(Run{{at, at + touch->span.bytes}, touch, owner});
    if (runs_left > 1) open.push({at + touch->span.stride, number, runs_left - 1});
  }
}

void sweep(const Owned& touches, const GmFootprint::Tensor& tensor, FindingLog& log) {
  EnumArray<Use, Reach, 4> reach;
  std::set<std::pair<const void*, const void*>> reported;
  for_each_run_in_order(touches, [&](const Run& run) {
    for (const Use use : {Use::write, Use::add, Use::read}) {
      const Run& other = reach[use].other_than(run.owner);
      if (!clash(use, run.touch->use) || other.bytes.end <= run.bytes.begin) continue;
      const auto [first, second] =
          std::minmax(other.touch, run.touch,
                      [](const auto* a, const auto* b) { return a->where.block < b->where.block; });
      if (tensor.by_line && first->where.core == second->where.core) continue;
      if (!reported.emplace(first, second).second) continue;
      const ByteRange shared{run.bytes.begin, std::min(run.bytes.end, other.bytes.end)};
      const Race race{{first->where, first->use},
                      {second->where, second->use},
                      *tensor.operand.tensor,
                      tensor.operand.base,
                      tensor.by_line ? inside(tensor.operand, shared) : shared};
      (tensor.by_line ? report_shared_line : report_race_between_cores)(race, log);
    }
    reach[run.touch->use].add(run);
  });
}

/// A copy that fills part of a line, while another core's scalar stores go to the rest of it.
void find_copies_in_lines(const Owned& stores, const Owned& touches, const Operand& tensor,
                          FindingLog& log) {
  std::vector<Run> lines;
  for_each_run_in_order(stores, [&](const Run& line) { lines.push_back(line); });
  for_each_run_in_order(touches, [&](const Run& run) {
    if (run.touch->use == Use::read || run.touch->where.op == Op::scalar_write) return;
    for (const Index edge : {run.bytes.begin, run.bytes.end}) {
      const auto after = std::ranges::upper_bound(lines, edge, {},
                                                  [](const Run& line) { return line.bytes.begin; });
      if (edge % isa::kScalarLineBytes == 0 || after == lines.begin()) continue;
      const Run& line = *std::prev(after);
      if (edge >= line.bytes.end || line.owner == run.owner ||
          line.touch->where.core == run.touch->where.core)
        continue;
      const Index start = round_down(edge, isa::kScalarLineBytes);
      report_copy_in_line({{line.touch->where, Use::write},
                           {run.touch->where, run.touch->use},
                           *tensor.tensor,
                           tensor.base,
                           inside(tensor, {start, start + isa::kScalarLineBytes})},
                          log);
    }
  });
}

}  // namespace

GmHazards::AccessLog& GmHazards::accesses_of(const Operand& operand, bool by_line) {
  return accesses_.try_emplace({operand.tensor->gm_index, by_line}, AccessLog{operand})
      .first->second;
}

template <class Meet>
void GmHazards::enter(AccessLog& accesses, const Span& span, Mark mark, const Meet& meet) {
  span.for_each_run([&](ByteRange run) {
    accesses.marks.update(run, [&](Marks& marks, ByteRange part) {
      for (const Mark& earlier : marks) {
        if (clash(earlier.use, mark.use)) meet(earlier, part);
      }
      if (mark.use == Use::write) marks.clear();
      const auto replaced = std::ranges::find_if(marks, [&](const Mark& old) {
        return old.member == mark.member && old.slot == mark.slot && old.use == mark.use;
      });
      (replaced == marks.end() ? marks.emplace_back() : *replaced) = mark;
    });
  });
}

void GmHazards::touch(const isa::Footprint& footprint, bool cached, const Ordering& ordering,
                      Hazards& hazards, PolledMarks& marks, FindingLog& log) {
  for (const isa::Access& access : footprint.accesses) {
    const Operand& operand = access.operand;
    if (operand.buffer() != Buffer::GM || operand.tensor->read_only) continue;
    const Ordering::Record& current = ordering[ordering.current()];
    const Mark mark{ordering.current(), static_cast<std::uint16_t>(ordering.member()),
                    static_cast<std::uint8_t>(current.slot()), access.use};
    const Span span = access.span.coalesced();

    AccessLog& accesses = accesses_of(operand, false);
    if (!accesses.written && access.use == Use::read) {
      accesses.reads_so_far.emplace_back(span, mark);
      continue;
    }
    accesses.written = true;
    for (const auto& [bytes, read] : std::exchange(accesses.reads_so_far, {})) {
      enter(accesses, bytes, read, [](Mark, ByteRange) {});
    }

    std::vector<Mark> reported;
    const auto is_new_race = [&](Mark earlier) {
      if (earlier.member == mark.member ||
          ordering.follows(earlier.member, earlier.slot, earlier.step) ||
          std::ranges::find(reported, earlier) != reported.end()) {
        return false;
      }
      reported.push_back(earlier);
      return true;
    };
    const auto race_with = [&](Mark earlier, ByteRange part) {
      return Race{{where_of(earlier), earlier.use},
                  {current.where, access.use},
                  *operand.tensor,
                  operand.base,
                  part};
    };
    enter(accesses, span, mark, [&](Mark earlier, ByteRange part) {
      if (earlier.member == mark.member)
        hazards.meet({{earlier.step, earlier.slot}, earlier.use, &access, part});
      if (!is_new_race(earlier)) return;
      const bool reads_a_mark =
          access.use == Use::read && marks.is_mark(earlier.member, earlier.step);
      if (reads_a_mark) marks.fetch(mark.member, earlier.member, earlier.step);
      if (reads_a_mark || (earlier.use == Use::read && may_be_mark(access)))
        return marks.suspect(race_with(earlier, part));
      report_race_between_cores(race_with(earlier, part), log);
    });

    if (!cached || access.use == Use::read) continue;
    const Span line{round_down(span.start, isa::kScalarLineBytes), isa::kScalarLineBytes};
    enter(accesses_of(operand, true), line, mark, [&](Mark earlier, ByteRange part) {
      if (is_new_race(earlier)) report_shared_line(race_with(earlier, inside(operand, part)), log);
    });
  }
}

GmFootprint GmHazards::footprint() const {
  GmFootprint footprint;
  for (const auto& [key, accesses] : accesses_) {
    std::vector<GmFootprint::Touch> touches;
    touches.reserve(accesses.reads_so_far.size());
    for (const auto& [span, mark] : accesses.reads_so_far) {
      touches.push_back({span, where_of(mark), Use::read});
    }
    // The rows of a strided access become one touch again.
    std::map<std::tuple<Step, std::uint16_t, Use>, std::size_t> latest;
    const auto add = [&](Mark mark, ByteRange bytes) {
      const auto [entry, is_new] = latest.try_emplace({mark.step, mark.member, mark.use});
      if (!is_new && extend(touches[entry->second].span, bytes)) return;
      entry->second = touches.size();
      touches.push_back({{bytes.begin, bytes.size()}, where_of(mark), mark.use});
    };
    accesses.marks.for_each([&](const Marks& marks, ByteRange bytes) {
      // A write clashes with everything, and one witness of each use will do.
      unsigned seen = 0;
      for (const Mark& mark : marks) {
        const unsigned bit = 1U << static_cast<int>(mark.use);
        if ((seen & bit) == 0) add(mark, bytes);
        if (mark.use == Use::write) break;
        seen |= bit;
      }
    });
    touches.shrink_to_fit();
    footprint.tensors.push_back({accesses.operand, key.second, std::move(touches)});
  }
  return footprint;
}

void find_races_between(const std::vector<GmFootprint>& groups, FindingLog& log) {
  struct Part {
    Index group;
    const GmFootprint::Tensor* tensor;
  };
  std::map<std::pair<int, bool>, std::vector<Part>> parts_by_tensor;
  for (Index group = 0; group < std::ssize(groups); ++group) {
    for (const GmFootprint::Tensor& tensor : groups[group].tensors) {
      parts_by_tensor[{tensor.operand.tensor->gm_index, tensor.by_line}].push_back(
          {group, &tensor});
    }
  }

  const auto changes = [](const Part& part) {
    return std::ranges::any_of(part.tensor->touches,
                               [](const auto& touch) { return touch.use != Use::read; });
  };
  const auto touches_of = [](const std::vector<Part>& parts) {
    Owned touches;
    for (const Part& part : parts) {
      for (const GmFootprint::Touch& touch : part.tensor->touches)
        touches.emplace_back(&touch, part.group);
    }
    return touches;
  };
  for (const auto& [key, parts] : parts_by_tensor) {
    if (parts.size() < 2 || std::ranges::none_of(parts, changes)) continue;
    const Owned touches = touches_of(parts);
    sweep(touches, *parts[0].tensor, log);
    const auto lines = parts_by_tensor.find({key.first, true});
    if (key.second || lines == parts_by_tensor.end()) continue;
    find_copies_in_lines(touches_of(lines->second), touches, parts[0].tensor->operand, log);
  }
}

}  // namespace tiksim::check
