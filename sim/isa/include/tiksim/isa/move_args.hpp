// Named fields of the instructions that move data and drive the cube, in TIK's order and units.
// Every default describes a dense operand. A block is 32 B, and a fractal 512 B.
#pragma once

#include <optional>

#include "tiksim/isa/operand.hpp"

namespace tiksim {

/// The strides are gaps, from the end of one burst to the start of the next. Bursts and gaps count
/// blocks; but a burst to or from L0C, and a gap inside L0C, count 256 elements.
struct DataMoveArgs {
  Index sid = 0;
  Index nburst = 1;
  Index burst = 1;
  Index src_stride = 0;
  Index dst_stride = 0;
};

/// A `matrix` burst counts 256 elements. A `vector` burst counts 16: row 0 of successive tiles.
/// So does a `broadcast` burst, which goes from UB to every row of successive tiles.
enum class BlockMode : std::uint8_t { matrix, vector, broadcast };

/// Between L0C and UB, converting on the way. Gaps as for `data_move`.
struct TensorMovArgs {
  BlockMode block_mode = BlockMode::matrix;
  Index nburst = 1;
  Index burst_len = 1;
  Index dst_stride = 0;
  Index src_stride = 0;
  std::optional<double> deqscale = {};  ///< Rounded to f16.
  Operand deq_tensor = {};              ///< Or 16 f16 scales in UB, one for each column.
  bool relu = false;
};

/// `burst` counts bytes. A gap counts bytes in GM and blocks in UB. Paddings count elements.
struct DataMovePadArgs {
  Index nburst = 1;
  Index burst = 1;
  Index dst_gap = 0;
  Index src_gap = 0;
  Index right_padding = 0;
  Index left_padding = 0;
  std::optional<Immediate> padding_value = {};
};

/// `nd_num` row-major matrices of `nd_n` x `nd_d` become zN. Strides go from start to start.
struct Nd2NzArgs {
  Index nd_num = 1;
  Index nd_n = 1;
  Index nd_d = 1;
  std::optional<Index> src_nd_stride = {};  ///< Elements; nd_n rows by default.
  std::optional<Index> src_n_stride = {};   ///< Elements; nd_d by default.
  std::optional<Index> dst_c0_stride = {};  ///< Blocks; nd_n rounded up to 16 by default.
  Index dst_n_stride = 1;                   ///< Blocks.
  std::optional<Index> dst_nd_stride = {};  ///< Elements; one whole matrix by default.
};

/// `repeat` counts fractals of L0A or L0B, or blocks of L1.
struct FillArgs {
  Index repeat = 1;
};

enum class AddrMode : std::uint8_t { inc, dec };

/// Destination fractal r * (1 + dst_gap) is source fractal index + r * src_stride.
struct Load2dArgs {
  Index index = 0;
  Index repeat = 1;
  Index dst_gap = 0;
  Index src_stride = 1;
  Index sid = 0;
  bool if_transpose = false;
  AddrMode addr_mode = AddrMode::inc;
};

/// Transposes squares: 16 x 16 in one fractal for 16-bit elements, and in two fractals 32 x 32 for
/// 8-bit (the second has rows 16..31) or 16 x 16 for 32-bit (the second has columns 8..15).
/// Repeat r reads the adjacent fractals of square index + r * src_stride. Its first fractal lands
/// at r * (1 + dst_gap), and its second 1 + dst_frac_gap after that.
struct Load2dTransposeArgs {
  Index index = 0;
  Index repeat = 1;
  Index src_stride = 1;
  std::optional<Index> dst_gap = {};  ///< By default the squares lie back to back.
  Index dst_frac_gap = 0;
};

/// img2col from a [C1][H][W][C0] image in L1. `pad` is left, right, top, bottom.
struct Load3dArgs {
  std::array<Index, 4> pad = {};
  Index l1_h = 1;
  Index l1_w = 1;
  Index c1_index = 0;
  Index fetch_filter_w = 0;
  Index fetch_filter_h = 0;
  Index left_top_w = 0;
  Index left_top_h = 0;
  Index stride_w = 1;
  Index stride_h = 1;
  Index filter_w = 1;
  Index filter_h = 1;
  Index dilation_filter_w = 1;
  Index dilation_filter_h = 1;
  Index jump_offset = 1;
  Index repeat_mode = 0;  ///< 0 walks the filter taps; 1 walks the output pixels, 16 at a time.
  Index repeat = 1;
  Immediate pad_value = {};
};

/// img2col of a [C1][H][W][C0] image in L1 gives a matrix with a row for each output pixel. This
/// loads a window of it. To L0B the window is always transposed, so that its rows are mmad's k.
struct Load3dv2Args {
  std::array<Index, 4> pad = {};  ///< Left, right, top, bottom.
  Index l1_h = 1;
  Index l1_w = 1;
  Index channels = 16;  ///< A last group of fewer than C0 is stored without padding.
  Index k_extension = 16;
  Index m_extension = 16;
  Index k_start = 0;
  Index m_start = 0;
  Index stride_w = 1;
  Index stride_h = 1;
  Index filter_w = 1;
  Index filter_h = 1;
  Index dilation_filter_w = 1;
  Index dilation_filter_h = 1;
  bool transpose = false;
  Immediate pad_value = {};
  /// Several windows land as one matrix. The stride counts fractals.
  Index repeat = 1;
  Index repeat_stride = 0;
  bool repeats_along_k = false;
  Index boundary = 0;  ///< Unless it is 0, addresses in L1 wrap round at this byte.
};

/// With the unit flag, mmad and fixpipe hand L0C over tile by tile and need no other ordering.
/// The last mmad into an accumulator, and the fixpipe that drains it, pass `release`.
enum class UnitFlag : std::uint8_t { off = 0, hold = 2, release = 3 };

/// dst (zN) = a (zZ) x b (nZ). With m = 1, a is k contiguous elements.
struct MmadArgs {
  Index m = 16;
  Index k = 16;
  Index n = 16;
  bool accumulate = false;
  Operand bias_tensor = {};  ///< n values in L1 or BT that start every row.
  UnitFlag unit_flag = UnitFlag::off;
  bool hf32 = false;  ///< f32 operands are rounded to 11 fraction bits, at twice the rate.
  bool pads_k_to_16 =
      false;  ///< A row of fractals of a 32-bit `a` spans a multiple of 16, not of 8.
  bool hf32_ties_to_zero = false;  ///< And not to even.
};

/// `nd` is row-major.
enum class FixLayout : std::uint8_t { nd, nz };

/// Drains `nd_num` accumulators of `m_size` x `n_size`. The operands' types choose the conversion.
struct FixpipeArgs {
  Index n_size = 16;
  Index m_size = 16;
  std::optional<Index> src_stride = {};  ///< Rows; m_size rounded up to 16 by default.
  std::optional<Index> dst_stride = {};  ///< nd: elements a row. nz: blocks a column group.
  Index nd_num = 1;
  Index src_nd_stride = 0;                  ///< Tiles.
  Index dst_nd_stride = 0;                  ///< Elements.
  std::optional<std::uint64_t> quant = {};  ///< A `quant_word`, for i32 to f16 and any to 8-bit.
  Operand quant_tensor = {};                ///< Or one u64 word for each column, in L1 or FB.
  bool relu = false;
  bool channel_split = false;  ///< f32 nz output in 16 x 8 fractals.
  UnitFlag unit_flag = UnitFlag::off;
  FixLayout layout = FixLayout::nd;
};

struct Quantisation {
  float scale = 1;    ///< Cut to 10 fraction bits.
  int offset = 0;     ///< -256..255, added to an 8-bit result.
  int pre_shift = 0;  ///< 1..16 shifts an i32 right first, and clamps it to i16.
  bool is_signed = true;
};

/// Packs fixpipe's 64-bit quantisation word.
std::uint64_t quant_word(const Quantisation& quantisation);
Quantisation unpack_quant_word(std::uint64_t word);

}  // namespace tiksim
