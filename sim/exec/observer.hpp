#pragma once

#include "check/ordering.hpp"
#include "check/undefined.hpp"

namespace tiksim::exec {

struct Execution {
  const isa::Instruction& instruction;
  const isa::Footprint& footprint;
  const check::Where& where;
  Index launch;
  check::Step step;
  check::TagStore& memory;  ///< As it is before the instruction's results land.
};

/// Sees a run from inside, without changing it. An observed run uses one thread.
class Observer {
 public:
  virtual ~Observer() = default;

  /// For every legal instruction, in the order in which the values are computed.
  virtual void executing(const Execution& execution) = 0;
};

}  // namespace tiksim::exec
