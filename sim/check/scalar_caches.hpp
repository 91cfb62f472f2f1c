// Each core's scalar unit reaches GM through its own write-back cache, which nothing keeps coherent
// with copies or with other cores. Values here go straight to GM. This follows what the caches
// would hold, and reports each place where the chip would give another value.
#pragma once

#include <boost/container/small_vector.hpp>
#include <list>
#include <map>
#include <vector>

#include "check/finding_log.hpp"
#include "check/ordering.hpp"
#include "isa/instruction.hpp"

namespace tiksim::check {

class ScalarCaches {
 public:
  /// `ordering` is the next member's, and outlives this.
  void enrol(const Ordering& ordering, CoreKind kind);

  /// For the current step of `ordering`. `cached` is true for a scalar access through the cache.
  void touch(const isa::Footprint& footprint, bool cached, const Ordering& ordering,
             FindingLog& log);
  /// Writes back and drops a member's line that holds `element`, or without one all its lines.
  void clean(std::size_t member, const Operand& element, FindingLog& log);

 private:
  using Bytes = std::uint64_t;  ///< A bit for each byte of a line.

  struct Actor {
    std::size_t member = 0;
    Step step = 0;
  };

  /// One core's copy of a line.
  struct Copy {
    Operand tensor;
    Index address;
    Actor loader;
    Bytes dirty = 0;  ///< Stored here, and not yet in GM.
    Actor storer = {};
    Bytes stale = 0;  ///< Written elsewhere, and so out of date here.
    Actor outdater = {};
  };
  using Copies = std::list<Copy>;

  struct Cache {
    const Ordering* ordering;
    std::size_t capacity;
    Copies copies;  ///< The least recently used first.
  };

  Copy& load(const Operand& tensor, Index address, Actor actor, FindingLog& log);
  void drop(Copies::iterator copy, FindingLog& log);
  void meet(Copy& copy, Bytes bytes, isa::Use use, bool is_own, Actor actor, FindingLog& log);
  void report(const Copy& copy, Bytes bytes, Actor first, Actor second, std::string_view problem,
              FindingLog& log) const;

  std::vector<Cache> caches_;
  std::map<Index, boost::container::small_vector<Copies::iterator, 1>> lines_;  // By address.
};

}  // namespace tiksim::check
