#include "exec/values/execute.hpp"

#include "exec/values/instructions.hpp"
#include "exec/values/simd.hpp"

namespace tiksim::values {
namespace {

template <class T, class... Listed>
concept OneOf = (std::is_same_v<T, Listed> || ...);

/// Listed by name, so that a new instruction without arithmetic fails to compile.
template <class T>
concept HasNoValues =
    OneOf<T, isa::ScalarRead, isa::ScalarWork, isa::SetFlag, isa::WaitFlag, isa::PipeBarrier,
          isa::BlockBarrier, isa::CrossCoreSet, isa::CrossCoreWait>;

}  // namespace

void execute(const isa::Instruction& instruction, Context& context) {
  std::visit(
      [&]<class T>(const T& each) {
        if constexpr (!HasNoValues<T>) run(each, context);
      },
      instruction);
}

void narrow_floats(const float* from, Index count, DType type, std::byte* to) {
  simd().narrow(from, count, type, false, to);
}

}  // namespace tiksim::values
