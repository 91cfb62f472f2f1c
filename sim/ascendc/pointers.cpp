// Loads and stores through a kernel's raw pointers.
//
// The user's code is compiled with the instrumentation of the kernel address sanitizer, which calls
// a function before each load and store. The linker sends those calls here. One that hits GM or UB
// becomes a scalar instruction, and the user's code then moves the bytes itself.
#include <execinfo.h>

#include <algorithm>

#include "ascendc/scalar.hpp"

namespace tiksim::ascendc {
namespace {

/// The user's line behind an access. That may lie some calls up, as when a `half` is converted.
Call line_of_access(Runtime& runtime, const void* return_address, bool stores) {
  const auto line_before = [&](const void* address) {
    return runtime.line_at(static_cast<const char*>(address) - 1);
  };
  const SourceLine* line = line_before(return_address);
  if (line == nullptr) {
    std::array<void*, 12> frames{};
    const int count = backtrace(frames.data(), frames.size());
    for (int i = 0; i < count && line == nullptr; ++i) line = line_before(frames[i]);
  }
  const Call& entry = runtime.last_entry();
  const char* name = stores ? "a store through a pointer" : "a load through a pointer";
  return line != nullptr ? Call{line->file.c_str(), static_cast<unsigned>(line->line), name}
                         : Call{entry.file, entry.line, name};
}

void check_access(Core& core, const std::byte* pointer, Index bytes, bool stores,
                  const void* return_address) {
  const exec::Mapping* ub = core.run().memory().mapped_ub();
  const bool in_ub = ub != nullptr && ub->contains(pointer);
  Operand operand = in_ub ? Operand{} : core.runtime().session().find(pointer);
  if (!in_ub && !operand) return;

  auto* const reference = std::ranges::find(core.references, pointer, &Core::Reference::pointer);
  const bool by_operator = reference != core.references.end();
  const Call at =
      by_operator ? reference->at : line_of_access(core.runtime(), return_address, stores);
  if (in_ub) operand = core.operand_at(Buffer::UB, pointer - ub->data(), DType::u8, at);
  operand.dtype = DType::u8;

  // The vendor's compiler orders `tensor(i)`, but sees nothing of a raw pointer.
  check::Sync& sync = core.run().modes().sync;
  const check::Sync usual = std::exchange(sync, by_operator ? sync : check::Sync::manual);
  const bool legal = touch(core, operand, bytes, stores, at);
  sync = usual;
  if (legal && !stores) core.require_computed(operand, bytes, at);
}

/// The compiler takes these calls for ones that cannot throw, so a failure leaves by a jump.
void on_access(const void* pointer, Index bytes, bool stores, const void* return_address) {
  Core* core = Core::running();
  if (core == nullptr) return;
  try {
    return check_access(*core, static_cast<const std::byte*>(pointer), bytes, stores,
                        return_address);
  } catch (...) {
    core->keep_failure();
  }
  core->escape();
}

}  // namespace

Line Line::before(const void* return_address) {
  const Call call = line_of_access(Core::current().runtime(), return_address, false);
  return {call.file, call.line};
}

void* ub_pointer(std::uintptr_t address) {
  // No address in UB is this large. It is a pointer that the kernel has kept as an integer.
  if (address >> 32U != 0)
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  return Core::current().run().memory().map_ub().data() + address;
}

void* reference_to(const Address& element, const Call& at) {
  Core& core = Core::current();
  const Operand operand = core.resolve(element, at);
  if (!operand || (!element.in_gm && operand.buffer() != Buffer::UB)) {
    core.stop(Kind::unsupported, "the scalar unit reaches only tensors in UB and GM", at);
  }
  void* pointer = element.in_gm ? const_cast<void*>(element.pointer)
                                : core.run().memory().map_ub().data() + operand.address();
  std::shift_right(core.references.begin(), core.references.end(), 1);
  core.references[0] = {pointer, at};
  return pointer;
}

// NOLINTBEGIN(readability-identifier-naming): the sanitizer's names
#define TIKSIM_ACCESSES(size)                                     \
  void __wrap___asan_load##size##_noabort(const void* pointer) {  \
    on_access(pointer, size, false, __builtin_return_address(0)); \
  }                                                               \
  void __wrap___asan_store##size##_noabort(const void* pointer) { \
    on_access(pointer, size, true, __builtin_return_address(0));  \
  }

extern "C" {
TIKSIM_ACCESSES(1)
TIKSIM_ACCESSES(2)
TIKSIM_ACCESSES(4)
TIKSIM_ACCESSES(8)
TIKSIM_ACCESSES(16)

void __wrap___asan_loadN_noabort(const void* pointer, Index bytes) {
  on_access(pointer, bytes, false, __builtin_return_address(0));
}
void __wrap___asan_storeN_noabort(const void* pointer, Index bytes) {
  on_access(pointer, bytes, true, __builtin_return_address(0));
}
void __wrap___asan_handle_no_return() {}
void __wrap___asan_before_dynamic_init(const char* /*file*/) {}
void __wrap___asan_after_dynamic_init() {}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace tiksim::ascendc
