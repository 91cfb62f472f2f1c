// State that belongs to a core, and outlives the block that set it: the atomic mode, and the unit
// flags of L0C. A leftover is an error once a later block meets it, and otherwise a warning.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "check/finding_log.hpp"

namespace tiksim::check {

/// What one block takes over from its core, and what it leaves there.
struct BlockState {
  struct Tile {
    std::size_t number;
    Where first_release;
    std::optional<Where> left_set_by;
  };

  CoreId core;
  std::optional<Where> store_in_inherited_mode = {};
  bool sets_atomic_mode = false;
  std::optional<Where> atomic_left_on_by = {};
  std::vector<Tile> tiles = {};  ///< Those whose unit flag it has used.
};

class Leftovers {
 public:
  /// In the order in which the blocks of a run start.
  void pass_on(const BlockState& block, FindingLog& log);
  /// When the run ends.
  void report_remaining(FindingLog& log) const;

 private:
  struct Left {
    std::optional<Where> atomic;
    std::map<std::size_t, Where> tiles;
    bool met = false;  ///< Reported as an error, so that it needs no warning.
  };

  std::map<CoreId, Left> cores_;
};

}  // namespace tiksim::check
