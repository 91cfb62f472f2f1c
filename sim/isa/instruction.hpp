// The instruction stream: the seam between front ends and the simulator. Nothing behind it knows
// the DSL. Every optional stride has been given its value by the time an instruction is issued.
#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <numeric>
#include <variant>
#include <vector>

#include "isa/lanes.hpp"
#include "isa/traits.hpp"
#include "tiksim/isa/move_args.hpp"
#include "tiksim/isa/op.hpp"
#include "tiksim/isa/sync_args.hpp"
#include "tiksim/isa/units.hpp"

namespace tiksim::isa {

/// The element type of a mode other than `off`.
constexpr DType atomic_dtype(Atomic mode) {
  constexpr std::array kTypes{DType::f32, DType::f16, DType::i16,
                              DType::i32, DType::i8,  DType::bf16};
  return kTypes[static_cast<std::size_t>(mode) - 1];
}

struct AtomicMode {
  AtomicMode(Atomic elements = Atomic::off, AtomicOp how = AtomicOp::add)
      : type(elements), op(how) {}
  operator Atomic() const { return type; }

  Atomic type;
  AtomicOp op;
};

/// Unlike `per_block`, this counts both halves of a byte of i4.
constexpr Index elements_per_block(DType type) {
  return type == DType::i4 ? 2 * kBlockBytes : per_block(type);
}

/// The types differ only from L1 to BT, where f16 widens to f32.
struct DataMove {
  Operand dst, src;
  DataMoveArgs args;
  AtomicMode atomic = {};
};

struct TensorMov {
  Operand dst, src;
  TensorMovArgs args;
};

/// The bytes in a gap between two bursts of `data_move` or `tensor_mov`.
inline Index gap_bytes(const Operand& side, Index gap) {
  return gap * (side.buffer() == Buffer::L0C ? kTileElements * side.element_bytes() : kBlockBytes);
}

struct DataMovePad {
  Operand dst, src;
  DataMovePadArgs args;
  AtomicMode atomic = {};
};

struct Nd2Nz {
  Operand dst, src;
  Index nd_num, nd_n, nd_d;
  Index src_nd_stride, src_n_stride, dst_c0_stride, dst_n_stride, dst_nd_stride;
};

struct Fill {
  Operand dst;
  Immediate value;
  Index repeat;
};

struct Load2d {
  Operand dst, src;
  Load2dArgs args;
};

struct Load2dTranspose {
  Operand dst, src;
  Index index, repeat, src_stride, dst_gap, dst_frac_gap;
};

/// Of a square that `load2d_transpose` takes.
constexpr Index fractals_in_square(DType type) {
  if (type == DType::i4) return 4;
  return size_of(type) == 2 ? 1 : 2;
}

struct Load3d {
  Operand dst, src;
  Load3dArgs args;
};

struct Load3dv2 {
  Operand dst, src;
  Load3dv2Args args;
};

/// A bias is in BT, in the accumulator's type.
struct Mmad {
  Operand dst, a, b;
  MmadArgs args;
};

/// The fractals from one row of them to the next, in `a`.
inline Index fractal_pitch_of_a(const Mmad& mmad) {
  return ceil_div(round_up(mmad.args.k, mmad.args.pads_k_to_16 ? kFractalRows : 1),
                  elements_per_block(mmad.a.dtype));
}

/// Quantisation words are in FB. `src_stride` and `dst_stride` stand for those of `args`.
struct Fixpipe {
  Operand dst, src;
  FixpipeArgs args;
  Index src_stride, dst_stride;
  AtomicMode atomic = {};
};

/// The columns in one group of a fixpipe's nz output. The last group of 8-bit output may have 16.
constexpr Index fixpipe_group_width(const FixpipeArgs& args, DType out) {
  if (args.channel_split) return 8;
  return size_of(out) == 1 ? 32 : 16;
}

/// Lane by lane, from `vadd` to `vector_dup`. Sources that `op` does not take are left out.
struct Elementwise {
  Op op;
  VectorLoop loop;
  VectorOperand dst, src0, src1;
  Immediate scalar = {};
  bool round_en = false;
};

struct Convert {
  VectorLoop loop;
  VectorOperand dst, src;
  Round round_mode;
  std::optional<double> deqscale;
};

/// Two lanes of i4 share a byte. So such a conversion touches the same bytes as one between a u32,
/// which holds two f16, and a u8. Other conversions come back as they are.
Convert in_pairs(Convert convert);

struct Reduce {
  /// With `start`, the results of all repeats are combined into one, in order. `resume` goes on
  /// from the one at `dst`.
  enum class Across : std::uint8_t { no, start, resume };

  Op op;
  VectorLoop loop;
  Operand dst;
  Index dst_rep;
  VectorOperand src;
  ReduceOrder order = ReduceOrder::value_index;
  Across across = Across::no;
  Operand extreme = {};    ///< The register that also gets the extreme of all repeats, if any.
  Index first_repeat = 0;  ///< Above 0, `extreme` holds that of the repeats before.
};

/// How a reduction groups the lanes of one repeat.
struct Grouping {
  Index lanes;         ///< That make one result.
  Index result_bytes;  ///< With the lane number, for vcmax and vcmin.
  Index step_bytes;    ///< The unit of dst_rep.
};

inline Grouping grouping_of(const Reduce& reduce) {
  const Index size = reduce.dst.element_bytes();
  switch (reduce.op) {
    case Op::vcadd:
      return {reduce.loop.lanes, size, size};
    case Op::vcmax:
    case Op::vcmin: {
      const Index bytes = reduce.order == ReduceOrder::only_value   ? size
                          : reduce.order == ReduceOrder::only_index ? 4
                                                                    : 2 * size;
      return {reduce.loop.lanes, bytes, bytes};
    }
    case Op::vcpadd:
      return {2, size, kRepeatBytes / 2};
    default:
      return {per_block(reduce.dst.dtype), size, 8 * size};
  }
}

/// `vcmp` writes all 16 bytes of CMP, with 0 for disabled lanes. `vcmpv` writes one bit a lane, and
/// so does `vcmpvs`, which has `scalar` in place of `src1`.
struct Comparison {
  Op op;
  Compare how;
  VectorLoop loop;
  Operand dst;
  VectorOperand src0, src1;
  Immediate scalar = {};
};

/// `sel` in CMP serves every repeat; in UB it moves on by one bit a lane. Without `src1`, `scalar`
/// takes its place.
struct Select {
  VectorLoop loop;
  VectorOperand dst;
  Operand sel;
  VectorOperand src0, src1;
  Immediate scalar = {};
};

/// 16 bytes between UB and CMP.
struct MoveCmpMask {
  Operand dst, src;
};

struct Transpose {
  Operand dst, src;
};

/// `vnchwconv`. The lists are shared, to keep every other instruction small.
struct Scatter {
  struct Lists {
    std::array<Operand, 16> dst, src;
  };
  std::shared_ptr<const Lists> lists;
  NchwconvArgs args;
};

/// `vbrcb`
struct Broadcast {
  Operand dst, src;
  BrcbArgs args;
};

// What the next instructions touch depends on values in UB. The core reads those as the instruction
// issues. Where it cannot know them, the footprint is the largest that the instruction could have.

/// `vgather` has an offset for each lane, and `vgatherb` one for each block.
struct Gather {
  /// For an offset that is undefined, and so reads nothing that matters.
  static constexpr Index kNowhere = std::numeric_limits<Index>::min();

  Op op;
  VectorLoop loop;
  VectorOperand dst;
  Operand src, offsets;
  std::shared_ptr<const std::vector<Index>> known = {};  ///< The values of `offsets`.
  Index first_known = 0;

  Index lanes_each() const { return op == Op::vgatherb ? per_block(dst.at.dtype) : 1; }
  Index offsets_a_repeat() const { return loop.lanes / lanes_each(); }
};

/// `vreduce`. It keeps the lanes that `bits` has set, or without that those of `keep`.
struct Compress {
  Operand dst;
  VectorOperand src;
  Operand bits;
  Keep keep;
  Index repeat, count, bits_rep;
  Operand kept_register;
  std::optional<Index> kept = {};

  /// `pattern` holds the bytes of `bits`, if there are any.
  bool keeps(const std::byte* pattern, Index in_repeat, Index lane) const {
    if (bits)
      return (std::to_integer<int>(pattern[in_repeat * bits_rep * kBlockBytes + lane / 8]) >>
                  lane % 8 &
              1) != 0;
    const auto number = static_cast<Index>(keep);
    return keep == Keep::all ||
           (keep <= Keep::odd ? lane % 2 == number - 1 : lane % 4 == number - 3);
  }
};

/// `vsort32`
struct Sort {
  Operand dst, scores, indices;
  Index repeat;
};

/// `vmrgsort`. The lists are shared, to keep every other instruction small.
struct Merge {
  Operand dst;
  std::shared_ptr<const std::array<Operand, 4>> sources;
  MergeArgs args;
  Operand taken_register;
  /// The list that each result comes from, through all repeats.
  std::shared_ptr<const std::vector<std::uint8_t>> order = {};

  Index pairs() const {
    return std::accumulate(args.lengths.begin(),
                           args.lengths.begin() + std::clamp<Index>(args.lists, 0, 4), Index{0});
  }
};

/// The scalar unit reaches GM through a cache of its own core, with lines of this size.
inline constexpr Index kScalarLineBytes = 64;

/// The front end fetches the value once this has been issued.
struct ScalarRead {
  Operand src;
  bool uncached = false;  ///< It goes past the scalar cache.
};

struct ScalarWrite {
  Operand dst;
  /// With neither of these it is a store through a pointer, and the kernel's own code puts the
  /// bytes in place.
  std::optional<Immediate> value;
  Operand src = {};  ///< An element that is passed on unseen, so that it may be undefined.
  bool uncached = false;
};

/// Writes a line of the scalar cache back to GM and drops it. Without `element`, every line.
struct CacheClean {
  Operand element;
};

/// Waits for the scalar unit's stores. It does not write the cache back.
struct DataBarrier {};

struct ScalarWork {
  Index cycles;
};

struct Flag {
  Pipe from, to;
  Index id;

  auto operator<=>(const Flag&) const = default;
};

struct SetFlag {
  Flag flag;
};

struct WaitFlag {
  Flag flag;
};

struct PipeBarrier {
  Pipe pipe;
};

/// Drains the core, as a barrier on all pipes does, before it meets the others.
struct BlockBarrier {};

inline constexpr Index kCrossCoreFlags = 16;
/// The chip makes its barrier between blocks out of these cross-core flags.
inline constexpr Index kFirstBarrierFlag = 11;
inline constexpr Index kLastBarrierFlag = 14;
/// Counts the messages to a cube core. The ids after it count replies. No kernel can name them.
inline constexpr Index kMessageFlag = kCrossCoreFlags + 1;

struct CrossCoreSet {
  CrossCore mode;
  Pipe pipe;
  Index id;
  bool is_barrier = false;  ///< It is part of the library's barrier, and not the kernel's own.
  /// For Matmul's messages: the one core of the block that gets it, where the cube core is 0.
  std::optional<Index> receiver = {};
};

struct CrossCoreWait {
  Index id;
  bool is_for_message = false;
};

template <class T, class... Listed>
concept OneOf = (std::is_same_v<T, Listed> || ...);

template <class T>
concept VectorForm = OneOf<T, Elementwise, Convert, Reduce, Comparison, Select, MoveCmpMask,
                           Transpose, Scatter, Broadcast, Gather, Compress, Sort, Merge>;

template <class T>
concept SyncForm = OneOf<T, SetFlag, WaitFlag, DataBarrier, PipeBarrier, BlockBarrier, CrossCoreSet,
                         CrossCoreWait>;

using Instruction =
    std::variant<DataMove, TensorMov, DataMovePad, Nd2Nz, Fill, Load2d, Load2dTranspose, Load3d,
                 Load3dv2, Mmad, Fixpipe, Elementwise, Convert, Reduce, Comparison, Select,
                 MoveCmpMask, Transpose, Scatter, Broadcast, Gather, Compress, Sort, Merge,
                 ScalarRead, ScalarWrite, ScalarWork, CacheClean, DataBarrier, SetFlag, WaitFlag,
                 PipeBarrier, BlockBarrier, CrossCoreSet, CrossCoreWait>;

}  // namespace tiksim::isa
