#include "values/execute.hpp"

#include "isa/counter_mode.hpp"
#include "values/instructions.hpp"
#include "values/simd.hpp"

namespace tiksim::values {
namespace {

/// Listed by name, so that a new instruction without arithmetic fails to compile.
template <class T>
concept HasNoValues =
    isa::SyncForm<T> || isa::OneOf<T, isa::ScalarRead, isa::ScalarWork, isa::CacheClean>;

}  // namespace

void execute(const isa::Instruction& instruction, Context& context) {
  std::visit(
      [&]<class T>(const T& each) {
        if constexpr (!HasNoValues<T>) {
          isa::for_each_part(each, [&](const T& part, bool /*is_tail*/) { run(part, context); });
        }
      },
      instruction);
}

void narrow_floats(const float* from, Index count, DType type, std::byte* to) {
  simd().narrow(from, count, type, false, to);
}

}  // namespace tiksim::values
