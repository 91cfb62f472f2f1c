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
  check::TagStore& memory;
};

/// An on-chip tensor, as it enters or leaves its scope.
struct TensorScope {
  const Operand& tensor;
  Index launch;
  Index block;
  CoreId core;
  check::Step next_step;
};

/// Sees a run from inside, without changing it. An observed run uses one thread.
class Observer {
 public:
  virtual ~Observer() = default;

  /// For every legal instruction, in the order in which the values are computed: before its results
  /// land, and after.
  virtual void executing(const Execution& /*execution*/) {}
  virtual void executed(const Execution& /*execution*/) {}

  virtual void allocated(const TensorScope& /*scope*/) {}
  /// Called from destructors, so it must not throw.
  virtual void released(const TensorScope& /*scope*/) noexcept {}
};

}  // namespace tiksim::exec
