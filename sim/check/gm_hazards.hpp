// Conflicts in GM: inside a group of cores as they run, and between groups when a launch ends.
#pragma once

#include <boost/container/small_vector.hpp>
#include <map>
#include <vector>

#include "check/hazards.hpp"
#include "check/marks.hpp"
#include "tiksim/memory/range_map.hpp"

namespace tiksim::check {

/// What a finished group did to GM.
struct GmFootprint {
  struct Touch {
    Span span;
    Where where;
    isa::Use use;
  };

  struct Tensor {
    Operand operand;
    bool by_line;  ///< The cache lines of scalar stores, rather than bytes.
    std::vector<Touch> touches;
  };

  std::vector<Tensor> tensors;
};

/// The GM accesses of cores that can wait for each other.
class GmHazards {
 public:
  /// `ordering` is the next member's, and outlives this.
  void enrol(const Ordering& ordering) { members_.push_back(&ordering); }

  /// For the current step of `ordering`. Conflicts with its own core go to `hazards`, and those of
  /// marks to `marks`. `cached` is true for a scalar access through the cache.
  void touch(const isa::Footprint& footprint, bool cached, const Ordering& ordering,
             Hazards& hazards, PolledMarks& marks, FindingLog& log);

  GmFootprint footprint() const;

 private:
  struct Mark {
    Step step;
    std::uint16_t member;
    std::uint8_t slot;
    isa::Use use;

    bool operator==(const Mark&) const = default;
  };
  /// The last write, and each pipe's last read and last add since.
  using Marks = boost::container::small_vector<Mark, 2>;

  struct AccessLog {
    Operand operand;
    bool written = false;
    /// Most tensors are only read by a group, and then their reads need no index.
    std::vector<std::pair<Span, Mark>> reads_so_far = {};
    RangeMap<Marks> marks = {};
  };

  AccessLog& accesses_of(const Operand& operand, bool by_line);
  template <class Meet>
  static void enter(AccessLog& accesses, const Span& span, Mark mark, const Meet& meet);
  const Where& where_of(Mark mark) const { return (*members_[mark.member])[mark.step].where; }

  std::vector<const Ordering*> members_;
  std::map<std::pair<int, bool>, AccessLog> accesses_;  // By tensor, and by `by_line`.
};

/// Nothing orders different groups, so every conflict between them is a race.
void find_races_between(const std::vector<GmFootprint>& groups, FindingLog& log);

}  // namespace tiksim::check
