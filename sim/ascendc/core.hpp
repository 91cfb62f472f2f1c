// One core as an Ascend C kernel sees it. The kernel's calls name no core, so each finds its own
// through `Core::current`.
#pragma once

#include "ascendc/matmul/service.hpp"
#include "ascendc/queues.hpp"
#include "ascendc/runtime.hpp"
#include "exec/registers.hpp"
#include "tiksim/error.hpp"
#include "values/floats.hpp"

namespace tiksim::ascendc {

/// Under --timing-only, the kernel has read a value that was not computed.
class NeedsValues : public RequestError {
 public:
  using RequestError::RequestError;
};

using values::advanced;

class Core {
 public:
  /// Where the vendor's library keeps the operands of `Select`.
  static constexpr Index kScratchAddress = Index{184} << 10;

  Core(exec::CoreRun& run, Runtime& runtime, KernelType type);

  /// Null in host code.
  static Core* running();
  /// Throws RequestError in host code.
  static Core& current();
  /// Null where the core is of the other kind. There the call does nothing, as on the chip.
  static Core* of_kind(CoreKind kind, const Call& at);

  void execute(const std::function<void()>& kernel);
  /// Ends the kernel with the exception that is being handled, from a place that must not throw.
  /// Call `escape` once the handler is left.
  void keep_failure() { failure_ = std::current_exception(); }
  [[noreturn]] void escape();

  exec::CoreRun& run() { return run_; }
  Runtime& runtime() { return runtime_; }
  bool is_cube() const { return run_.placement().core.kind == CoreKind::cube; }
  bool is_mixed() const { return type_ == KernelType::mixed_1_1 || type_ == KernelType::mixed_1_2; }
  Index sub_blocks() const { return !is_cube() && type_ == KernelType::mixed_1_2 ? 2 : 1; }

  bool issue(const isa::Instruction& instruction, const Call& at) {
    return run_.issue(instruction, place_of(at));
  }
  /// The call's instructions are of tiksim's choosing, and not the vendor's.
  void count_as_library(const Call& at) {
    run_.tally().clues.library_calls.insert(run_.calls().site_of(place_of(at)));
  }
  /// Keeps the scalar unit busy for as long as a call of the vendor's would.
  void spend(Index CallFigures::* call) {
    run_.program().delay_issue(run_.chip().figures->calls.*call);
    if (call == &CallFigures::queue) ++run_.program().queue_calls;
  }
  /// Sets a flag and waits for it, as the vendor's library does between the steps of one call.
  void order(Pipe from, Pipe to, const Call& at);

  /// `message` follows the name of the call.
  void reject(Kind kind, const std::string& message, const Call& at,
              Severity severity = Severity::error);
  [[noreturn]] void stop(Kind kind, const std::string& message, const Call& at,
                         std::vector<check::Mention> others = {});
  check::Mention mention(const Call& at, std::string label) {
    return {run_.here(place_of(at)), std::move(label)};
  }

  /// Stops the run for a pointer that is not to device memory.
  Operand resolve(const Address& address, const Call& at);
  Operand name(const exec::RawRequest& request, const Call& at);
  /// For a bare address: inside the tensor that was named there last.
  Operand operand_at(Buffer buffer, Index address, DType dtype, const Call& at);
  /// For bytes that the kernel's own code is about to see. Throws NeedsValues.
  void require_computed(const Operand& from, Index bytes, const Call& at);
  void fetch(const Operand& from, void* value, Index bytes, const Call& at);

  /// An element that `operator()` has handed out, and that is about to be used.
  struct Reference {
    const void* pointer = nullptr;
    Call at{};
  };

  Queues queues{*this};
  FixpipeRegisters fixpipe;
  CubeRegisters cube;
  matmul::CoreState matmul;
  std::optional<Immediate> pad_value;
  std::optional<double> deq_scale;
  std::uint8_t* system_workspace;
  bool in_template_library = false;
  const void* divided_by_zero = nullptr;  ///< The first instruction of the kernel that did.
  std::array<Reference, 4> references;    ///< The latest first.

 private:
  void make_current();
  void report_division_by_zero();

  exec::CoreRun& run_;
  Runtime& runtime_;
  KernelType type_;
  PerBuffer<std::map<Index, Operand>> named_;  // By address.
  std::jmp_buf way_out_{};
  std::exception_ptr failure_;
};

}  // namespace tiksim::ascendc
