#include <fmt/format.h>

#include "isa/traits.hpp"
#include "tiksim/isa/op.hpp"
#include "tiksim/isa/units.hpp"
#include "tiksim/isa/vector_args.hpp"

namespace tiksim {

std::string_view name_of(Op op) {
#define TIKSIM_NAME(name) #name,
  static constexpr PerOp<std::string_view> kNames{{TIKSIM_OPS(TIKSIM_NAME)}};
#undef TIKSIM_NAME
  return kNames[op];
}

std::optional<Op> parse_op(std::string_view name) {
  for (const Op op : kOps) {
    if (name_of(op) == name) return op;
  }
  return std::nullopt;
}

std::string_view name_of(Pipe pipe) {
  constexpr PerPipe<std::string_view> kNames{{"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"}};
  return pipe == Pipe::ALL ? "ALL" : kNames[pipe];
}

std::string_view key_of(Pipe pipe) {
  constexpr PerPipe<std::string_view> kKeys{{"s", "v", "m", "mte1", "mte2", "mte3", "fix"}};
  return pipe == Pipe::ALL ? "all" : kKeys[pipe];
}

std::string_view name_of(CoreKind kind) {
  constexpr EnumArray<CoreKind, std::string_view, 3> kNames{{"core", "cube", "vector"}};
  return kNames[kind];
}

std::string to_string(CoreId core) { return fmt::format("{} {}", name_of(core.kind), core.index); }

std::string key_of(Path path) {
  return fmt::format("{}_to_{}", key_of(path.from), key_of(path.to));
}

std::string_view isa::table_of(VectorClass vector_class) {
  constexpr EnumArray<VectorClass, std::string_view, 10> kTables{
      {"", "vector.simple", "vector.multiply", "vector.compare", "vector.multiply_add",
       "vector.special", "vector.convert", "vector.reduce_repeat", "vector.reduce_block",
       "vector.transpose"}};
  return kTables[vector_class];
}

std::string_view name_of(Round mode) {
  constexpr EnumArray<Round, std::string_view, 7> kNames{
      {"none", "round", "floor", "ceil", "away_zero", "to_zero", "odd"}};
  return kNames[mode];
}

}  // namespace tiksim
