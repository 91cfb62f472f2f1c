// Named fields of the vector instructions, in TIK's order. One repeat covers 8 blocks of its widest
// operand. Strides go from start to start and count blocks. A repeat stride that is left out is
// dense: 8, or less for the narrower operand of a conversion.
#pragma once

#include <array>
#include <optional>

#include "tiksim/isa/operand.hpp"

namespace tiksim {

inline constexpr Index kRepeatBytes = 256;
inline constexpr Index kMaxRepeat = 255;

/// The lanes of one repeat, given the widest operand's type.
constexpr Index lanes_of(DType type) { return kRepeatBytes / size_of(type); }

/// The lanes that take part: all, the first n, or `{high, low}` with a bit for each lane.
struct Mask {
  enum class Form : std::uint8_t { all, count, bits, keep, total };

  Form form = Form::all;
  Index count = 0;
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  constexpr Mask() = default;
  constexpr Mask(Index first_lanes) : form(Form::count), count(first_lanes) {}
  constexpr Mask(std::uint64_t high_lanes, std::uint64_t low_lanes)
      : form(Form::bits), high(high_lanes), low(low_lanes) {}
  constexpr explicit Mask(Form special) : form(special) {}

  /// Counter mode: the call works on this many elements in all, and ignores `repeat`.
  static constexpr Mask total(Index elements) {
    Mask mask(Form::total);
    mask.count = elements;
    return mask;
  }
};

/// Reuses the lanes of the core's previous vector call, and so does not pay for setting them.
inline constexpr Mask kKeepMask{Mask::Form::keep};

struct BinaryArgs {
  Mask mask = {};
  Index repeat = 1;
  Index dst_blk = 1;
  Index src0_blk = 1;
  Index src1_blk = 1;
  std::optional<Index> dst_rep = {};
  std::optional<Index> src0_rep = {};
  std::optional<Index> src1_rep = {};
};

struct UnaryArgs {
  Mask mask = {};
  Index repeat = 1;
  Index dst_blk = 1;
  Index src_blk = 1;
  std::optional<Index> dst_rep = {};
  std::optional<Index> src_rep = {};
  bool round_en = false;  ///< For `vshr` of signed elements: add the last bit shifted out.
};

struct DupArgs {
  Mask mask = {};
  Index repeat = 1;
  Index dst_blk = 1;
  Index dst_rep = 8;
};

/// `none` and `round` both mean nearest even.
enum class Round : std::uint8_t { none, round, floor, ceil, away_zero, to_zero, odd };

std::string_view name_of(Round mode);

struct ConvArgs {
  Mask mask = {};
  Round round_mode = Round::none;
  Index repeat = 1;
  Index dst_blk = 1;
  Index src_blk = 1;
  std::optional<Index> dst_rep = {};
  std::optional<Index> src_rep = {};
  std::optional<double> deqscale = {};  ///< Rounded to f16. i32 to f16 needs it.
};

/// What `vcmax` and `vcmin` write for each repeat. An index on its own is 32 bits wide.
enum class ReduceOrder : std::uint8_t { value_index, index_value, only_value, only_index };

/// `dst_rep` counts results: 1 element for vcadd, 2 for vcmax and vcmin (value, lane), 8 for the
/// per-block forms, and 128 B for vcpadd.
struct ReduceArgs {
  Mask mask = {};
  Index repeat = 1;
  Index dst_rep = 1;
  Index src_blk = 1;
  Index src_rep = 8;
  ReduceOrder order = ReduceOrder::value_index;
  bool to_register = false;  ///< `vcmax` and `vcmin` also keep the extreme of all repeats.
};

/// Registers in which the vector unit leaves results for the scalar unit.
enum class VectorResult : std::uint8_t {
  sum,      ///< Of Ascend C's `ReduceSum`.
  extreme,  ///< Two 32-bit words: the value, and the index of its first element.
  kept,     ///< The elements that `vreduce` kept, as a u64.
  merged,   ///< The pairs that `vmrgsort` took from each list, as four u16.
};

enum class Compare : std::uint8_t { lt, gt, le, ge, eq, ne };

/// One repeat, into the compare-mask register.
struct CmpArgs {
  Mask mask = {};
  Index src0_blk = 1;
  Index src1_blk = 1;
};

/// Every lane, into a stream of bits in UB, least significant first.
struct CmpvArgs {
  Index repeat = 1;
  Index src0_blk = 1;
  Index src1_blk = 1;
  Index src0_rep = 8;
  Index src1_rep = 8;
};

/// The strides are added once even where `repeat` is 1, as the hardware does.
struct NchwconvArgs {
  bool dst_high_half = false;
  bool src_high_half = false;
  Index repeat = 1;
  Index dst_rep = 0;
  Index src_rep = 0;
};

/// Each repeat reads the next 8 elements and fills one block with each.
struct BrcbArgs {
  Index repeat = 1;
  Index dst_blk = 1;
  Index dst_rep = 8;
};

/// Lane i takes the element that lies `base + offsets[i]` bytes after `src`.
struct GatherArgs {
  Mask mask = {};
  Index repeat = 1;
  Index dst_rep = 8;
  Index base = 0;
};

/// Each repeat takes the next 8 offsets, in bytes, and copies the block at each.
struct GatherBlocksArgs {
  Index repeat = 1;
  Index dst_blk = 1;
  Index dst_rep = 8;
};

/// The lanes that `vreduce` keeps where it has no tensor of bits, with the vendor's numbers.
enum class Keep : std::uint8_t {
  even = 1,
  odd,
  first_of_four,
  second_of_four,
  third_of_four,
  fourth_of_four,
  all
};

/// `vreduce` takes no mask. Inside a repeat, a tensor's bits are used one after another.
struct CompressArgs {
  Index repeat = 1;
  Index src_blk = 1;
  Index src_rep = 8;
  Index bits_rep = 0;
  std::optional<Index> count = {};  ///< The elements of each repeat; those of 256 B by default.
};

/// The sorts work on pairs of 8 B: a score in the low bytes, and a u32 index in the high four.
inline constexpr Index kSortPairBytes = 8;
inline constexpr Index kSortedAtOnce = 32;

/// Each repeat moves all operands on by the sum of the lengths.
struct MergeArgs {
  std::array<Index, 4> lengths = {};  ///< In pairs.
  Index lists = 4;                    ///< The first 2, 3 or 4 take part.
  bool stop_when_exhausted = false;   ///< It ends as soon as any list does.
  Index repeat = 1;
};

}  // namespace tiksim
