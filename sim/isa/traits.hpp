// One row of facts for each instruction. No code takes a meaning from the order of `Op`, and an
// instruction without a row fails to build.
#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include "tiksim/isa/op.hpp"

namespace tiksim::isa {

/// Which chips have an instruction.
enum class Availability : std::uint8_t {
  listed,      ///< Those whose file lists types for it under `[instructions]`.
  every_chip,  ///< The paths or the conversions of the chip decide the rest.
  split_chips,
};

/// The table `[vector.NAME]` of a chip file that gives a vector instruction's cost.
enum class VectorClass : std::uint8_t {
  none,
  simple,
  multiply,
  compare,
  multiply_add,
  special,
  convert,
  reduce_repeat,
  reduce_block,
  transpose,
};

/// What an instruction takes beside its source tensors.
enum class Extra : std::uint8_t { nothing, scalar, destination, scalar_and_destination };

struct Traits {
  /// A constructor, so that a row cannot leave a column out.
  constexpr Traits(Availability on, VectorClass cost, int source_tensors, Extra extra)
      : availability(on),
        vector_class(cost),
        sources(source_tensors),
        takes_scalar(extra == Extra::scalar || extra == Extra::scalar_and_destination),
        reads_destination(extra == Extra::destination || extra == Extra::scalar_and_destination) {}

  Availability availability;
  VectorClass vector_class;
  int sources;  ///< The most tensors that it reads, apart from its destination.
  bool takes_scalar;
  bool reads_destination;
};

constexpr Traits row_of(Op op) {
  using enum Availability;
  using enum VectorClass;
  using enum Extra;
  // clang-format off
  // NOLINTBEGIN(bugprone-branch-clone): a row for each, equal or not
  switch (op) {
    case Op::data_move:        return {every_chip,  none,          1, nothing};
    case Op::tensor_mov:       return {listed,      none,          2, scalar};
    case Op::data_move_pad:    return {listed,      none,          1, scalar};
    case Op::data_move_nd2nz:  return {listed,      none,          1, nothing};
    case Op::fill:             return {listed,      none,          0, scalar};
    case Op::load2d:           return {listed,      none,          1, nothing};
    case Op::load2d_transpose: return {listed,      none,          1, nothing};
    case Op::load3d:           return {listed,      none,          1, scalar};
    case Op::load3dv2:         return {listed,      none,          1, scalar};
    case Op::mmad:             return {listed,      none,          3, destination};
    case Op::fixpipe:          return {listed,      none,          2, scalar};
    case Op::vadd:             return {listed,      simple,        2, nothing};
    case Op::vsub:             return {listed,      simple,        2, nothing};
    case Op::vmul:             return {listed,      multiply,      2, nothing};
    case Op::vdiv:             return {listed,      special,       2, nothing};
    case Op::vmax:             return {listed,      compare,       2, nothing};
    case Op::vmin:             return {listed,      compare,       2, nothing};
    case Op::vand:             return {listed,      simple,        2, nothing};
    case Op::vor:              return {listed,      simple,        2, nothing};
    case Op::vmla:             return {listed,      multiply_add,  2, destination};
    case Op::vmadd:            return {listed,      multiply_add,  2, destination};
    case Op::vexp:             return {listed,      special,       1, nothing};
    case Op::vln:              return {listed,      special,       1, nothing};
    case Op::vrec:             return {listed,      simple,        1, nothing};
    case Op::vsqrt:            return {listed,      special,       1, nothing};
    case Op::vrsqrt:           return {listed,      simple,        1, nothing};
    case Op::vabs:             return {listed,      simple,        1, nothing};
    case Op::vrelu:            return {listed,      simple,        1, nothing};
    case Op::vnot:             return {listed,      simple,        1, nothing};
    case Op::vadds:            return {listed,      simple,        1, scalar};
    case Op::vmuls:            return {listed,      multiply,      1, scalar};
    case Op::vmaxs:            return {listed,      compare,       1, scalar};
    case Op::vmins:            return {listed,      compare,       1, scalar};
    case Op::vshl:             return {listed,      simple,        1, scalar};
    case Op::vshr:             return {listed,      simple,        1, scalar};
    case Op::vaxpy:            return {listed,      multiply,      1, scalar_and_destination};
    case Op::vector_dup:       return {listed,      simple,        0, scalar};
    case Op::vconv:            return {every_chip,  convert,       1, scalar};
    case Op::vcadd:            return {listed,      reduce_repeat, 1, nothing};
    case Op::vcmax:            return {listed,      reduce_repeat, 1, nothing};
    case Op::vcmin:            return {listed,      reduce_repeat, 1, nothing};
    case Op::vcgadd:           return {listed,      reduce_block,  1, nothing};
    case Op::vcgmax:           return {listed,      reduce_block,  1, nothing};
    case Op::vcgmin:           return {listed,      reduce_block,  1, nothing};
    case Op::vcpadd:           return {listed,      simple,        1, nothing};
    case Op::vcmp:             return {listed,      compare,       2, nothing};
    case Op::vcmpv:            return {listed,      compare,       2, nothing};
    case Op::vsel:             return {listed,      compare,       3, scalar};
    case Op::mov_cmpmask:      return {every_chip,  simple,        1, nothing};
    case Op::vtranspose:       return {listed,      transpose,     1, nothing};
    case Op::vnchwconv:        return {listed,      transpose,     1, nothing};
    case Op::vbrcb:            return {listed,      simple,        1, nothing};
    case Op::vcopy:            return {listed,      simple,        1, nothing};
    case Op::vlrelu:           return {listed,      multiply,      1, scalar};
    case Op::vaddrelu:         return {listed,      simple,        2, nothing};
    case Op::vsubrelu:         return {listed,      simple,        2, nothing};
    case Op::vmaddrelu:        return {listed,      multiply_add,  2, destination};
    case Op::vmulconv:         return {listed,      multiply,      2, nothing};
    case Op::vadddeqrelu:      return {listed,      convert,       2, scalar};
    case Op::vcmpvs:           return {listed,      compare,       1, scalar};
    case Op::vgather:          return {listed,      simple,        2, nothing};
    case Op::vgatherb:         return {listed,      simple,        2, nothing};
    case Op::vreduce:          return {listed,      multiply_add,  2, nothing};
    case Op::vsort32:          return {listed,      simple,        2, nothing};
    case Op::vmrgsort:         return {listed,      simple,        4, nothing};
    case Op::scalar_read:      return {every_chip,  none,          1, nothing};
    case Op::scalar_write:     return {every_chip,  none,          0, scalar};
    case Op::scalar_work:      return {every_chip,  none,          0, nothing};
    case Op::data_cache_clean: return {split_chips, none,          0, nothing};
    case Op::data_barrier:     return {every_chip,  none,          0, nothing};
    case Op::set_flag:         return {every_chip,  none,          0, nothing};
    case Op::wait_flag:        return {every_chip,  none,          0, nothing};
    case Op::pipe_barrier:     return {every_chip,  none,          0, nothing};
    case Op::block_barrier:    return {every_chip,  none,          0, nothing};
    case Op::cross_core_set:   return {split_chips, none,          0, nothing};
    case Op::cross_core_wait:  return {split_chips, none,          0, nothing};
  }
  // NOLINTEND(bugprone-branch-clone)
  // clang-format on
  __builtin_unreachable();
}

/// This visits every row while compiling, so a missing row is an error here.
inline constexpr auto kTraits = []<std::size_t... kRows>(std::index_sequence<kRows...>) {
  return std::array{row_of(static_cast<Op>(kRows))...};
}(std::make_index_sequence<kOps.size()>());

constexpr const Traits& traits_of(Op op) { return kTraits[static_cast<std::size_t>(op)]; }

inline constexpr int kMostSources = [] {
  int most = 0;
  for (const Op op : kOps) {
    most = std::max(most, traits_of(op).sources + (traits_of(op).reads_destination ? 1 : 0));
  }
  return most;
}();

constexpr bool has_signatures(Op op) { return traits_of(op).availability == Availability::listed; }
constexpr bool is_vector(Op op) { return traits_of(op).vector_class != VectorClass::none; }
constexpr bool takes_two_sources(Op op) { return traits_of(op).sources == 2; }
constexpr bool takes_scalar(Op op) { return traits_of(op).takes_scalar; }
constexpr bool reads_its_destination(Op op) { return traits_of(op).reads_destination; }

/// "vector.multiply_add"
std::string_view table_of(VectorClass vector_class);

}  // namespace tiksim::isa
