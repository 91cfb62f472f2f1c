// Named fields of the vector instructions, in TIK's order. One repeat covers 8 blocks of its widest
// operand. Strides go from start to start and count blocks. A repeat stride that is left out is
// dense: 8, or less for the narrower operand of a conversion.
#pragma once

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

}  // namespace tiksim
