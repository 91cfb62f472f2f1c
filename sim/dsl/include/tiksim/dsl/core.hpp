// What a block can do. Each call is one instruction, unless it says otherwise. An illegal one
// becomes a finding and is left out.
#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "tiksim/chip.hpp"
#include "tiksim/dsl/scalar.hpp"
#include "tiksim/dsl/scope.hpp"
#include "tiksim/dsl/tensor.hpp"
#include "tiksim/finding.hpp"
#include "tiksim/isa/move_args.hpp"
#include "tiksim/isa/sync_args.hpp"
#include "tiksim/isa/vector_args.hpp"

namespace tiksim {

struct LoopOptions {
  /// Copies of the tensors that the body allocates; iteration i uses copy i mod thread_num.
  Index thread_num = 1;
};

class Core {
 public:
  explicit Core(exec::CoreRun& run) : run_(run) {}
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;

  // Where this block runs

  const Chip& chip() const;
  Index block_idx() const;
  Index block_num() const;
  /// Which of its block's two vector cores this is, in a mixed launch; otherwise 0.
  Index sub_block_idx() const;
  /// Both are true on a unified core.
  bool has_cube() const;
  bool has_vector() const;

  // Tensors and loops

  template <class T>
  Tensor<Buffer::L1, T> l1(std::string_view name, const Shape& shape, Placement place = {},
                           Source at = Source::current()) {
    return tensor<Buffer::L1, T>(name, shape, place, at);
  }
  template <class T>
  Tensor<Buffer::L0A, T> l0a(std::string_view name, const Shape& shape, Placement place = {},
                             Source at = Source::current()) {
    return tensor<Buffer::L0A, T>(name, shape, place, at);
  }
  template <class T>
  Tensor<Buffer::L0B, T> l0b(std::string_view name, const Shape& shape, Placement place = {},
                             Source at = Source::current()) {
    return tensor<Buffer::L0B, T>(name, shape, place, at);
  }
  template <class T>
  Tensor<Buffer::L0C, T> l0c(std::string_view name, const Shape& shape, Placement place = {},
                             Source at = Source::current()) {
    return tensor<Buffer::L0C, T>(name, shape, place, at);
  }
  template <class T>
  Tensor<Buffer::UB, T> ub(std::string_view name, const Shape& shape, Placement place = {},
                           Source at = Source::current()) {
    return tensor<Buffer::UB, T>(name, shape, place, at);
  }

  template <Buffer B, class T>
  Tensor<B, T> tensor(std::string_view name, const Shape& shape, Placement place = {},
                      Source at = Source::current()) {
    return {run_, allocate(B, dtype_of<T>(), name, shape, place, at)};
  }
  template <Buffer B>
  Tensor<B> tensor(DType dtype, std::string_view name, const Shape& shape, Placement place = {},
                   Source at = Source::current()) {
    return {run_, allocate(B, dtype, name, shape, place, at)};
  }

  template <Buffer B, class T>
  Ring<B, T> ring(std::string_view name, const Shape& shape, Index copies,
                  Source at = Source::current()) {
    return make_ring<B, T>(dtype_of<T>(), name, shape, copies, at);
  }
  template <Buffer B>
  Ring<B> ring(DType dtype, std::string_view name, const Shape& shape, Index copies,
               Source at = Source::current()) {
    return make_ring<B, Dynamic>(dtype, name, shape, copies, at);
  }

  void for_range(Index begin, Index end, LoopOptions options,
                 const std::function<void(Index)>& body, Source at = Source::current());
  void for_range(Index begin, Index end, const std::function<void(Index)>& body,
                 Source at = Source::current());

  // Copies

  void data_move(const Operand& dst, const Operand& src, const DataMoveArgs& args,
                 Source at = Source::current());
  void tensor_mov(const Operand& dst, const Operand& src, const TensorMovArgs& args,
                  Source at = Source::current());
  void data_move_pad(const Operand& dst, const Operand& src, const DataMovePadArgs& args,
                     Source at = Source::current());
  void data_move_nd2nz(L1<> dst, Gm<> src, const Nd2NzArgs& args, Source at = Source::current());
  /// For L1, L0A and L0B. `value`, in the tensor's type, must be a repeated 16-bit pattern.
  void fill(const Operand& dst, Immediate value, const FillArgs& args,
            Source at = Source::current());
  /// Until it is set to `off`, copies into GM add instead of store. Not an instruction.
  void set_atomic_add(Atomic mode, Source at = Source::current());
  /// The same, for keeping the larger or the smaller element too.
  void set_atomic(AtomicOp op, Atomic mode, Source at = Source::current());

  // The cube

  void load2d(const Operand& dst, const Operand& src, const Load2dArgs& args,
              Source at = Source::current());
  void load2d_transpose(const Operand& dst, L1<> src, const Load2dTransposeArgs& args,
                        Source at = Source::current());
  void load3d(const Operand& dst, L1<> src, const Load3dArgs& args, Source at = Source::current());
  void load3dv2(const Operand& dst, L1<> src, const Load3dv2Args& args,
                Source at = Source::current());
  /// Without its fields it gives `unsupported`.
  void load3dv2(const Operand& dst, L1<> src, Source at = Source::current());
  /// A bias in L1 is first copied to BT by a `data_move`.
  void mmad(L0C<> dst, L0A<> a, L0B<> b, const MmadArgs& args, Source at = Source::current());
  /// Quantisation words in L1 are first copied to FB by a `data_move`.
  void fixpipe(const Operand& dst, L0C<> src, const FixpipeArgs& args,
               Source at = Source::current());

  // The vector unit

  void vadd(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args, Source at = Source::current());
  void vsub(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args, Source at = Source::current());
  void vmul(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args, Source at = Source::current());
  void vdiv(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args, Source at = Source::current());
  void vmax(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args, Source at = Source::current());
  void vmin(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args, Source at = Source::current());
  void vand(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args, Source at = Source::current());
  void vor(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args, Source at = Source::current());
  /// dst += src0 * src1
  void vmla(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args, Source at = Source::current());
  /// dst = src0 * dst + src1
  void vmadd(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args, Source at = Source::current());
  /// max(src0 + src1, 0), and max(src0 - src1, 0). `dst` may be narrower than the sources.
  void vaddrelu(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args,
                Source at = Source::current());
  void vsubrelu(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args,
                Source at = Source::current());
  /// dst = max(src0 * dst + src1, 0)
  void vmaddrelu(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args,
                 Source at = Source::current());
  /// The product of two f16, rounded to 8 bits.
  void vmulconv(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args,
                Source at = Source::current());
  /// max((src0 + src1) * deqscale, 0), from i32 to f16.
  void vadddeqrelu(Ub<> dst, Ub<> src0, Ub<> src1, Immediate deqscale, const BinaryArgs& args,
                   Source at = Source::current());

  /// A copy with a mask and strides.
  void vcopy(Ub<> dst, Ub<> src, const UnaryArgs& args, Source at = Source::current());
  void vexp(Ub<> dst, Ub<> src, const UnaryArgs& args, Source at = Source::current());
  void vln(Ub<> dst, Ub<> src, const UnaryArgs& args, Source at = Source::current());
  void vrec(Ub<> dst, Ub<> src, const UnaryArgs& args, Source at = Source::current());
  void vsqrt(Ub<> dst, Ub<> src, const UnaryArgs& args, Source at = Source::current());
  void vrsqrt(Ub<> dst, Ub<> src, const UnaryArgs& args, Source at = Source::current());
  void vabs(Ub<> dst, Ub<> src, const UnaryArgs& args, Source at = Source::current());
  void vrelu(Ub<> dst, Ub<> src, const UnaryArgs& args, Source at = Source::current());
  void vnot(Ub<> dst, Ub<> src, const UnaryArgs& args, Source at = Source::current());

  void vadds(Ub<> dst, Ub<> src, Immediate scalar, const UnaryArgs& args,
             Source at = Source::current());
  void vmuls(Ub<> dst, Ub<> src, Immediate scalar, const UnaryArgs& args,
             Source at = Source::current());
  void vmaxs(Ub<> dst, Ub<> src, Immediate scalar, const UnaryArgs& args,
             Source at = Source::current());
  void vmins(Ub<> dst, Ub<> src, Immediate scalar, const UnaryArgs& args,
             Source at = Source::current());
  void vshl(Ub<> dst, Ub<> src, Immediate scalar, const UnaryArgs& args,
            Source at = Source::current());
  void vshr(Ub<> dst, Ub<> src, Immediate scalar, const UnaryArgs& args,
            Source at = Source::current());
  /// dst += src * scalar
  void vaxpy(Ub<> dst, Ub<> src, Immediate scalar, const UnaryArgs& args,
             Source at = Source::current());
  /// Leaky ReLU: negative lanes are multiplied by `scalar`.
  void vlrelu(Ub<> dst, Ub<> src, Immediate scalar, const UnaryArgs& args,
              Source at = Source::current());
  void vector_dup(Ub<> dst, Immediate scalar, const DupArgs& args, Source at = Source::current());
  void vconv(Ub<> dst, Ub<> src, const ConvArgs& args, Source at = Source::current());

  void vcadd(Ub<> dst, Ub<> src, const ReduceArgs& args, Source at = Source::current());
  void vcmax(Ub<> dst, Ub<> src, const ReduceArgs& args, Source at = Source::current());
  void vcmin(Ub<> dst, Ub<> src, const ReduceArgs& args, Source at = Source::current());
  void vcgadd(Ub<> dst, Ub<> src, const ReduceArgs& args, Source at = Source::current());
  void vcgmax(Ub<> dst, Ub<> src, const ReduceArgs& args, Source at = Source::current());
  void vcgmin(Ub<> dst, Ub<> src, const ReduceArgs& args, Source at = Source::current());
  void vcpadd(Ub<> dst, Ub<> src, const ReduceArgs& args, Source at = Source::current());

  void vcmp(Compare how, Ub<> src0, Ub<> src1, const CmpArgs& args, Source at = Source::current());
  void vcmpv(Compare how, Ub<> dst, Ub<> src0, Ub<> src1, const CmpvArgs& args,
             Source at = Source::current());
  void vcmpvs(Compare how, Ub<> dst, Ub<> src, Immediate scalar, const CmpvArgs& args,
              Source at = Source::current());
  void mov_cmpmask_to_tensor(Ub<> dst, Source at = Source::current());
  void mov_tensor_to_cmpmask(Ub<> src, Source at = Source::current());
  /// A 1 bit picks src0. Mode 0 takes the compare-mask register for every repeat; modes 1 (a scalar
  /// src1) and 2 read a stream of bits from `sel`.
  void vsel(Ub<> dst, Ub<> src0, Ub<> src1, const BinaryArgs& args, Source at = Source::current());
  void vsel(Ub<> dst, Ub<> sel, Ub<> src0, Immediate src1, const BinaryArgs& args,
            Source at = Source::current());
  void vsel(Ub<> dst, Ub<> sel, Ub<> src0, Ub<> src1, const BinaryArgs& args,
            Source at = Source::current());

  /// One dense 16 x 16 tile.
  void vtranspose(Ub<> dst, Ub<> src, Source at = Source::current());
  void vnchwconv(const std::array<Ub<>, 16>& dst_list, const std::array<Ub<>, 16>& src_list,
                 const NchwconvArgs& args, Source at = Source::current());
  void vbrcb(Ub<> dst, Ub<> src, const BrcbArgs& args, Source at = Source::current());

  /// `offsets` holds u32, which count bytes.
  void vgather(Ub<> dst, Ub<> src, Ub<> offsets, const GatherArgs& args,
               Source at = Source::current());
  void vgatherb(Ub<> dst, Ub<> src, Ub<> offsets, const GatherBlocksArgs& args,
                Source at = Source::current());
  /// Packs the chosen lanes together, and counts them in `VectorResult::kept`.
  void vreduce(Ub<> dst, Ub<> src, Keep keep, const CompressArgs& args,
               Source at = Source::current());
  void vreduce(Ub<> dst, Ub<> src, Ub<> bits, const CompressArgs& args,
               Source at = Source::current());
  /// Each repeat sorts 32 scores with their u32 indices into pairs, largest first.
  void vsort32(Ub<> dst, Ub<> scores, Ub<> indices, Index repeat, Source at = Source::current());
  /// Merges sorted lists of pairs. Of equal scores, that of the earlier list comes first.
  void vmrgsort(Ub<> dst, const std::array<Ub<>, 4>& lists, const MergeArgs& args,
                Source at = Source::current());

  /// Several instructions: dst[0] is the sum over all repeats, as a tree. `work` holds one element
  /// for each repeat.
  void vec_reduce_add(Ub<> dst, Ub<> src, Ub<> work, const ReduceArgs& args,
                      Source at = Source::current());
  /// Several instructions: vrec and two Newton steps. `work` is dense, and as long as the repeats.
  void vec_rec_high_preci(Ub<> dst, Ub<> src, Ub<> work, const UnaryArgs& args,
                          Source at = Source::current());

  // The scalar unit

  /// One element of UB or GM.
  template <Buffer B, class T>
  Scalar<T> read(const View<B, T>& element, Source at = Source::current()) {
    static_assert(!std::is_same_v<T, Dynamic>, "give the element type with reinterpret<T>()");
    T value{};
    const bool known = read_into(&value, element, at);
    return {value, known, at};
  }
  /// Element `i` of a register of the vector unit, taken as an array of T.
  template <class T>
  Scalar<T> read(VectorResult result, Index i = 0, Source at = Source::current()) {
    T value{};
    const bool known = read_into(&value, element_of(result, dtype_of<T>(), i, at), at);
    return {value, known, at};
  }
  void write(const Operand& element, Immediate value, Source at = Source::current());
  /// Scalar accesses to GM go through a cache of 64 B lines, which barriers leave alone. This
  /// writes the element's line back and drops it. Without an element it does so for every line.
  void data_cache_clean(const Operand& element = {}, Source at = Source::current());
  /// C++ arithmetic takes no simulated time; this charges `cycles` to the scalar unit.
  void scalar_work(Index cycles, Source at = Source::current());

  // Synchronisation

  /// While the scope lives, only flags and barriers order this core's instructions.
  Scope manual_sync();
  /// The same, but for what the vendor's Ascend C compiler orders by itself on a vector core: V
  /// with V, and a scalar access with V, MTE2 and MTE3.
  Scope compiler_sync();
  void set_flag(Pipe pipe, Pipe trigger_pipe, Index event_id, Source at = Source::current());
  void wait_flag(Pipe pipe, Pipe trigger_pipe, Index event_id, Source at = Source::current());
  void pipe_barrier(Pipe pipe, Source at = Source::current());
  /// Every core of the launch finishes its earlier work, and they meet.
  void block_barrier(Source at = Source::current());
  /// Fires when the earlier work of `pipe` is complete.
  void cross_core_set(CrossCore mode, Pipe pipe, Index flag_id, Source at = Source::current());
  /// Stops this core's issue until the flag's counter is positive, then decrements it.
  void cross_core_wait(Index flag_id, Source at = Source::current());

  // Debugging; none of these takes simulated time

  /// A helper takes its caller's `Source` and opens a frame with it, so that findings and cycles
  /// lead back to the kernel's own line.
  Scope frame(Source caller);
  /// While the scope lives, findings of `kind` are counted but not reported.
  Scope suppress(Kind kind);
  /// Adds `count` elements to the report; by default up to the end of the tensor.
  void print(const Operand& from, std::optional<Index> count = {}, Source at = Source::current());

 private:
  Operand allocate(Buffer buffer, DType dtype, std::string_view name, const Shape& shape,
                   Placement place, Source at);
  Index checked_copies(Index copies, Source at);
  Operand element_of(VectorResult result, DType dtype, Index i, Source at);
  bool read_into(void* value, const Operand& element, Source at);

  template <Buffer B, class T>
  Ring<B, T> make_ring(DType dtype, std::string_view name, const Shape& shape, Index copies,
                       Source at) {
    std::vector<Tensor<B, T>> tensors(static_cast<std::size_t>(checked_copies(copies, at)));
    for (auto& copy : tensors) copy = {run_, allocate(B, dtype, name, shape, {}, at)};
    return Ring<B, T>(std::move(tensors));
  }

  exec::CoreRun& run_;
};

}  // namespace tiksim
