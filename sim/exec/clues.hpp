// What advice needs to know of instructions, beyond their timing.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "isa/footprint.hpp"
#include "isa/instruction.hpp"

namespace tiksim::exec {

struct Clues {
  /// The mmads of one line.
  struct Products {
    Index macs = 0;
    Index padded_macs = 0;
    MmadArgs ragged = {};  ///< The first that is padded.
    Index k_unit = 0;
  };

  /// The operands of a line's first vector instruction that meets a bank conflict.
  struct Banked {
    isa::VectorOperand dst;
    std::vector<isa::VectorOperand> sources;
  };

  std::map<SiteId, Products> products;
  std::map<SiteId, Banked> bank_conflicts;
  /// The tensor that one line overwrites, and has to wait until another has read.
  std::map<std::pair<SiteId, SiteId>, const TensorInfo*> reuses;
  /// The dependences that cross a barrier on all pipes, from one pipe to the same or another.
  std::set<std::pair<Pipe, Pipe>> across_barriers;

  /// Those of the high-level library.
  std::set<SiteId> library_calls;

  void note_product(SiteId site, const isa::Mmad& mmad);
  void note_bank_conflict(SiteId site, const isa::Instruction& instruction);
  void absorb(Clues&& later);
};

}  // namespace tiksim::exec
