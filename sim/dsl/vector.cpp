// Turns the vector calls into instructions.
#include <algorithm>

#include "exec/lookahead.hpp"
#include "exec/registers.hpp"
#include "tiksim/dsl/core.hpp"

namespace tiksim {
namespace {

using exec::binary;
using exec::reduce;
using exec::select;
using exec::unary;

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): `op` names a method
#define TIKSIM_BINARY(op)                                                            \
  void Core::op(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args, Source at) { \
    run_.issue(binary(run_, Op::op, dst, src0, src1, args), at);                     \
  }
#define TIKSIM_UNARY(op)                                                \
  void Core::op(Ub<> dst, Ub<> src, const UnaryArgs& args, Source at) { \
    run_.issue(unary(run_, Op::op, dst, src, {}, args), at);            \
  }
#define TIKSIM_WITH_SCALAR(op)                                                            \
  void Core::op(Ub<> dst, Ub<> src, Immediate scalar, const UnaryArgs& args, Source at) { \
    run_.issue(unary(run_, Op::op, dst, src, scalar, args), at);                          \
  }
#define TIKSIM_REDUCE(op)                                                \
  void Core::op(Ub<> dst, Ub<> src, const ReduceArgs& args, Source at) { \
    run_.issue(reduce(run_, Op::op, dst, src, args, at), at);            \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
TIKSIM_BINARY(vadd) TIKSIM_BINARY(vsub) TIKSIM_BINARY(vmul) TIKSIM_BINARY(vdiv) TIKSIM_BINARY(vmax)
TIKSIM_BINARY(vmin) TIKSIM_BINARY(vand) TIKSIM_BINARY(vor) TIKSIM_BINARY(vmla) TIKSIM_BINARY(vmadd)
TIKSIM_BINARY(vaddrelu) TIKSIM_BINARY(vsubrelu) TIKSIM_BINARY(vmaddrelu) TIKSIM_BINARY(vmulconv)

TIKSIM_UNARY(vexp) TIKSIM_UNARY(vln) TIKSIM_UNARY(vrec) TIKSIM_UNARY(vsqrt) TIKSIM_UNARY(vrsqrt)
TIKSIM_UNARY(vabs) TIKSIM_UNARY(vrelu) TIKSIM_UNARY(vnot) TIKSIM_UNARY(vcopy)

TIKSIM_WITH_SCALAR(vadds) TIKSIM_WITH_SCALAR(vmuls) TIKSIM_WITH_SCALAR(vmaxs)
TIKSIM_WITH_SCALAR(vmins) TIKSIM_WITH_SCALAR(vshl) TIKSIM_WITH_SCALAR(vshr)
TIKSIM_WITH_SCALAR(vaxpy) TIKSIM_WITH_SCALAR(vlrelu)

TIKSIM_REDUCE(vcadd) TIKSIM_REDUCE(vcmax) TIKSIM_REDUCE(vcmin) TIKSIM_REDUCE(vcgadd)
TIKSIM_REDUCE(vcgmax) TIKSIM_REDUCE(vcgmin) TIKSIM_REDUCE(vcpadd)

void Core::vector_dup(Ub<> dst, Immediate scalar, const DupArgs& args, Source at) {
  // clang-format on
  run_.issue(exec::duplicate(run_, dst, scalar, args), at);
}

void Core::vadddeqrelu(Ub<> dst, Ub<> src0, Ub<> src1, Immediate deqscale, const BinaryArgs& args,
                       Source at) {
  isa::Elementwise sum = binary(run_, Op::vadddeqrelu, dst, src0, src1, args);
  sum.scalar = deqscale;
  run_.issue(sum, at);
}

void Core::vconv(Ub<> dst, Ub<> src, const ConvArgs& args, Source at) {
  run_.issue(exec::convert(run_, dst, src, args), at);
}

void Core::vcmp(Compare how, Ub<> src0, Ub<> src1, const CmpArgs& args, Source at) {
  run_.issue(exec::compare(run_, how, run_.compare_mask(at), src0, src1, args), at);
}

void Core::vcmpv(Compare how, Ub<> dst, Ub<> src0, Ub<> src1, const CmpvArgs& args, Source at) {
  run_.issue(exec::compare(how, dst, src0, src1, args), at);
}

void Core::vcmpvs(Compare how, Ub<> dst, Ub<> src, Immediate scalar, const CmpvArgs& args,
                  Source at) {
  run_.issue(exec::compare(how, dst, src, {}, args, scalar), at);
}

void Core::mov_cmpmask_to_tensor(Ub<> dst, Source at) {
  run_.issue(isa::MoveCmpMask{dst, run_.compare_mask(at)}, at);
}

void Core::mov_tensor_to_cmpmask(Ub<> src, Source at) {
  run_.issue(isa::MoveCmpMask{run_.compare_mask(at), src}, at);
}

void Core::vsel(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args, Source at) {
  run_.issue(select(run_, dst, run_.compare_mask(at), src0, src1, {}, args), at);
}

void Core::vsel(Ub<> dst, Ub<> sel, Ub<> src0, Immediate src1, const BinaryArgs& args, Source at) {
  run_.issue(select(run_, dst, sel, src0, {}, src1, args), at);
}

void Core::vsel(Ub<> dst, Ub<> sel, Ub<> src0, Ub<> src1, const BinaryArgs& args, Source at) {
  run_.issue(select(run_, dst, sel, src0, src1, {}, args), at);
}

void Core::vtranspose(Ub<> dst, Ub<> src, Source at) { run_.issue(isa::Transpose{dst, src}, at); }

void Core::vnchwconv(const std::array<Ub<>, 16>& dst_list, const std::array<Ub<>, 16>& src_list,
                     const NchwconvArgs& args, Source at) {
  auto lists = std::make_shared<isa::Scatter::Lists>();
  std::ranges::transform(dst_list, lists->dst.begin(), &Ub<>::operand);
  std::ranges::transform(src_list, lists->src.begin(), &Ub<>::operand);
  run_.issue(isa::Scatter{std::move(lists), args}, at);
}

void Core::vbrcb(Ub<> dst, Ub<> src, const BrcbArgs& args, Source at) {
  run_.issue(isa::Broadcast{dst, src, args}, at);
}

void Core::vgather(Ub<> dst, Ub<> src, Ub<> offsets, const GatherArgs& args, Source at) {
  run_.issue(exec::gather(run_, dst, src, offsets, args), at);
}

void Core::vgatherb(Ub<> dst, Ub<> src, Ub<> offsets, const GatherBlocksArgs& args, Source at) {
  run_.issue(exec::gather(run_, dst, src, offsets, args), at);
}

void Core::vreduce(Ub<> dst, Ub<> src, Keep keep, const CompressArgs& args, Source at) {
  run_.issue(exec::compress(run_, dst, src, {}, keep, args, at), at);
}

void Core::vreduce(Ub<> dst, Ub<> src, Ub<> bits, const CompressArgs& args, Source at) {
  run_.issue(exec::compress(run_, dst, src, bits, Keep::even, args, at), at);
}

void Core::vsort32(Ub<> dst, Ub<> scores, Ub<> indices, Index repeat, Source at) {
  run_.issue(isa::Sort{dst, scores, indices, repeat}, at);
}

void Core::vmrgsort(Ub<> dst, const std::array<Ub<>, 4>& lists, const MergeArgs& args, Source at) {
  run_.issue(exec::merge(run_, dst, {lists[0], lists[1], lists[2], lists[3]}, args, at), at);
}

Operand Core::element_of(VectorResult result, DType dtype, Index i, Source at) {
  Operand element = run_.result_register(result, dtype, at);
  element.bad_index = i < 0 || i >= 8 / size_of(dtype);
  element.offset = element.bad_index ? 0 : i * size_of(dtype);
  return element;
}

void Core::vec_reduce_add(Ub<> dst, Ub<> src, Ub<> work, const ReduceArgs& args, Source at) {
  const Index lanes = lanes_of(src.dtype());
  Index sums = args.repeat;
  if (sums < 2 || sums > kMaxRepeat) return vcadd(dst, src, args, at);
  vcadd(work, src, {args.mask, sums, 1, args.src_blk, args.src_rep}, at);

  // More sums than one repeat holds are first folded onto the leading ones.
  for (; sums > lanes; sums = round_down(sums - 1, lanes)) {
    const Index last = round_down(sums - 1, lanes);
    if (run_.modes().sync != check::Sync::automatic) pipe_barrier(Pipe::V, at);
    vadd(work, work, work[last], {.mask = sums - last}, at);
  }
  if (run_.modes().sync != check::Sync::automatic) pipe_barrier(Pipe::V, at);
  vcadd(dst, work, {.mask = sums}, at);
}

void Core::vec_rec_high_preci(Ub<> dst, Ub<> src, Ub<> work, const UnaryArgs& args, Source at) {
  const auto in_order = [&] {
    if (run_.modes().sync != check::Sync::automatic) pipe_barrier(Pipe::V, at);
  };
  if (dst && src && dst.address() == src.address()) {
    return run_.reject(
        Kind::overlap,
        "vec_rec_high_preci: the Newton steps read src again, so dst must be another "
        "tensor",
        at);
  }
  const UnaryArgs dense{kKeepMask, args.repeat};
  vrec(dst, src, args, at);
  for (int step = 0; step < 2; ++step) {  // x = x * (2 - a * x)
    in_order();
    vmul(work, src, dst,
         {kKeepMask, args.repeat, 1, args.src_blk, args.dst_blk, {}, args.src_rep, args.dst_rep},
         at);
    in_order();
    vmuls(work, work, -1, dense, at);
    in_order();
    vadds(work, work, 2, dense, at);
    in_order();
    vmul(dst, dst, work,
         {kKeepMask, args.repeat, args.dst_blk, args.dst_blk, 1, args.dst_rep, args.dst_rep}, at);
  }
}

}  // namespace tiksim
