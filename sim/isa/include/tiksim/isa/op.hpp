#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tiksim/memory/buffer.hpp"

// clang-format off
#define TIKSIM_OPS(X)                                                                              \
  X(data_move) X(tensor_mov) X(data_move_pad) X(data_move_nd2nz) X(fill)                           \
  X(load2d) X(load2d_transpose) X(load3d) X(load3dv2) X(mmad) X(fixpipe)                           \
  X(vadd) X(vsub) X(vmul) X(vdiv) X(vmax) X(vmin) X(vand) X(vor) X(vmla) X(vmadd)                  \
  X(vexp) X(vln) X(vrec) X(vsqrt) X(vrsqrt) X(vabs) X(vrelu) X(vnot)                               \
  X(vadds) X(vmuls) X(vmaxs) X(vmins) X(vshl) X(vshr) X(vaxpy) X(vector_dup) X(vconv)              \
  X(vcadd) X(vcmax) X(vcmin) X(vcgadd) X(vcgmax) X(vcgmin) X(vcpadd)                               \
  X(vcmp) X(vcmpv) X(vsel) X(mov_cmpmask) X(vtranspose) X(vnchwconv) X(vbrcb)                      \
  X(vcopy) X(vlrelu) X(vaddrelu) X(vsubrelu) X(vmaddrelu) X(vmulconv) X(vadddeqrelu)               \
  X(vcmpvs) X(vgather) X(vgatherb) X(vreduce) X(vsort32) X(vmrgsort)                               \
  X(scalar_read) X(scalar_write) X(scalar_work) X(data_cache_clean) X(data_barrier)                \
  X(set_flag) X(wait_flag) X(pipe_barrier) X(block_barrier) X(cross_core_set) X(cross_core_wait)
// clang-format on

namespace tiksim {

/// Every instruction, under the name that reports and chip files use.
enum class Op : std::uint8_t {
#define TIKSIM_ENUMERATOR(name) name,
  TIKSIM_OPS(TIKSIM_ENUMERATOR)
#undef TIKSIM_ENUMERATOR
};

inline constexpr std::array kOps{
#define TIKSIM_ELEMENT(name) Op::name,
    TIKSIM_OPS(TIKSIM_ELEMENT)
#undef TIKSIM_ELEMENT
};

template <class T>
using PerOp = EnumArray<Op, T, kOps.size()>;

std::string_view name_of(Op op);
std::optional<Op> parse_op(std::string_view name);

}  // namespace tiksim
