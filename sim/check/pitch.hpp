// L0C has no pitch of its own: mmad lays it out by m, and a reader has to know that.
#pragma once

#include <vector>

#include "check/finding_log.hpp"
#include "isa/instruction.hpp"
#include "tiksim/memory/span.hpp"

namespace tiksim::check {

class PitchCheck {
 public:
  /// Warns where an instruction reads L0C with another pitch than mmad wrote.
  void see(const isa::Instruction& instruction, const Where& where, FindingLog& log);

 private:
  struct Product {
    std::uint64_t allocation;
    ByteRange bytes;
    Index pitch;  ///< In rows.
    Index groups;
    Where where;
  };

  /// The product of several column groups that holds `at`, if its pitch is not `pitch`.
  const Product* at_odds(const Operand& at, Index pitch) const;

  std::vector<Product> products_;
};

}  // namespace tiksim::check
