// Gives an instruction its results: their tags, and their values.
#pragma once

#include "check/finding_log.hpp"
#include "exec/core_memory.hpp"
#include "exec/forms.hpp"
#include "values/execute.hpp"

namespace tiksim::exec {

class Datapath final : private values::Context {
 public:
  Datapath(Machine& machine, CoreMemory& memory, check::FindingLog& log)
      : machine_(machine), memory_(memory), log_(log) {}

  void run(const isa::Instruction& instruction, const Form& form, const check::Where& where);

 private:
  /// Without values, only what can steer a kernel is computed: indices, copied or stored.
  bool may_steer(const isa::Footprint& footprint);

  std::byte* data(const Operand& operand) override { return memory_.data(operand); }
  bool saturates() const override { return machine_.chip.saturates; }
  bool watches_numerics() const override { return watching_; }
  void note(const values::NumericEvent& event) override;

  Machine& machine_;
  CoreMemory& memory_;
  check::FindingLog& log_;
  const check::Where* where_ = nullptr;
  bool watching_ = false;
  bool reported_ = false;
};

}  // namespace tiksim::exec
