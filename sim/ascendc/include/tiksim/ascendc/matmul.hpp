// What the headers of the Matmul class and of its host tiling call in the library.
#pragma once

#include <algorithm>

#include "tiksim/ascendc/bridge.hpp"
#include "tiksim/ascendc/tilings.hpp"

namespace tiksim::ascendc {

using CubeTiling = AscendC::tiling::TCubeTiling;

struct Matrix {
  enum class Format : std::uint8_t { nd, nd_aligned, nz };
  /// How batches lie. The order is that of Ascend C's LayoutMode.
  enum class Layout : std::uint8_t { none, bsngd, sbngd, bngs1s2, normal };
  /// The kernel's own copy of one base tile into L1. `row` and `col` count tiles.
  using CopyIn = void (*)(const Operand& dst, const void* start, int row, int col, int rows,
                          int cols, std::uint64_t info, std::uint64_t data);

  Format format = Format::nd;
  Layout layout = Layout::none;
  CopyIn copy_in = nullptr;
  Address start = {};
  bool transposed = false;
  bool dense = false;  ///< It holds this core's part alone, as on chip, and not the whole matrix.
  Index version = 0;   ///< Tells a copy in L1 from one of earlier values at the same address.
};

/// A base tile of C, and where its sum over K starts. All count base sizes.
struct BaseTile {
  Index m = 0;
  Index n = 0;
  Index k = 0;
};

/// All that a Matmul object knows. A message to the cube core carries a copy.
struct Product {
  enum class Tiles : std::uint8_t { all, upper, lower };

  Matrix a, b, c;
  bool loads_panels = false;  ///< MDL: one copy fills a buffer of L1, and not one for each tile.
  bool unit_flag = false;
  bool gives_partial_sums = false;
  bool splits_channels = false;
  bool bias_per_batch = true;
  bool is_joint = false;  ///< Both vector cores ask for one and the same product.
  Tiles tiles = Tiles::all;

  CubeTiling tiling = {};  ///< With the shapes that later calls have set.
  Index c_pitch = 0;       ///< Where it is not N.
  std::optional<Address> bias = {};
  std::optional<Address> quant_words = {};
  std::optional<std::uint64_t> quant_word = {};
  std::optional<bool> hf32_ties_to_zero = {};  ///< Without it, HF32 is as the core has it.
  std::uint64_t user_info = 0;
  std::uint64_t user_data = 0;
  Address workspace = {};

  Index number = 0;  ///< Among the objects of its core, from 1.
  bool iterating = false;
  BaseTile tile = {};
  Index results_taken = 0;  ///< Of those that the cube core puts into the workspace.
};

/// Where results go.
struct Output {
  Address start;
  Index atomic = 0;         ///< 1 adds, 2 keeps the maximum, and 3 the minimum.
  bool sequential = false;  ///< Tiles lie one after another, and not at their places in C.
  Index bytes = 0;          ///< Of a tensor in UB.
};

/// When a vector core waits for the cube core.
enum class Waits : std::uint8_t { now, later, never };

struct Batches {
  Index of_a = 1;
  Index of_b = 1;
  std::array<Index, 3> strides = {};  ///< Of A, B and C, where they do not follow from the layout.
  Index rounds = 1;
};

/// In a mixed launch the cube core serves here until its vector cores have left, and gets true.
bool start_matmul_service(const Call& at);
void leave_matmul_service(const Call& at);

void init_matmul(Product& product, const CubeTiling& tiling);
/// What lies in UB goes to the system workspace, where the cube core can read it.
Address within_reach(const Address& start, Index bytes, const Call& at);
void set_matrix(Product& product, Matrix& matrix, const Address& start, Index bytes,
                bool transposed, const Call& at);
/// Multiplies the next tile. It stays in L0C, or in `accumulator` if there is one.
bool iterate(Product& product, bool accumulates, const Operand& accumulator, const Call& at);
void get_tile(Product& product, const Output& output, const Call& at);
/// The first call has all tiles put into the workspace.
bool iterate_ahead(Product& product, const Call& at);
/// Waits for the next tile or round of batches, and gives the element of the workspace where it is.
Index take_result(Product& product, Index elements, const Call& at);
void copy_result(const Product& product, Index first, Index elements, const Output& output,
                 const Call& at);
void iterate_all(Product& product, const Output& output, Waits waits, const Call& at);
void iterate_batches(Product& product, const Batches& batches, const Output& output, Waits waits,
                     const Call& at);
void wait_for_cube(const Product& product, const Call& at);
void end_matmul(Product& product, const Call& at);

// Choosing a tiling

/// Sets the steps and depths for the base sizes. `a_bits` and `b_bits` are those of one element.
/// False where L1 cannot hold one tile of each.
constexpr bool choose_steps(auto& tiling, Index a_bits, Index b_bits, Index l1_bytes) {
  const Index pair = tiling.baseK * (tiling.baseM * a_bits + tiling.baseN * b_bits) / 8;
  if (pair <= 0 || pair > l1_bytes) return false;
  const Index room = l1_bytes / pair;
  const Index all = tiling.singleCoreK > 0 ? ceil_div(tiling.singleCoreK, tiling.baseK) : room + 1;
  // Two buffers let a copy run beside the cube, and so does a K that is loaded once and for all.
  // Otherwise a step is a power of two, which keeps the rows of a copy aligned in GM.
  Index step = all;
  if (all > room)
    for (step = 1; 4 * step <= room;) step *= 2;
  tiling.stepM = tiling.stepN = 1;
  tiling.stepKa = tiling.stepKb = static_cast<std::int32_t>(step);
  tiling.depthA1 = tiling.depthB1 = static_cast<std::int32_t>(2 * step <= room ? 2 * step : step);
  return true;
}

/// What a host tiling class has been told. Each triple is M, N and K, and -1 leaves a size free.
struct TilingWish {
  using Sizes = std::array<Index, 3>;
  static constexpr Sizes kFree{-1, -1, -1};

  Sizes shape = kFree;
  Sizes single = kFree, least_single = kFree, most_single = kFree, single_unit = kFree;
  Sizes base = kFree, least_base = kFree, most_base = kFree;
  Index cores = 1;
  bool splits_k = false;
  std::optional<Index> order = {};

  Index a_bits = 16, b_bits = 16, c_bits = 32;
  bool a_transposed = false, b_transposed = false;
  bool c_in_ub = false;
  bool has_bias = false;
  bool has_quant_words = false;
  Index l1 = 0, l0a = 0, l0b = 0, l0c = 0, ub = 0, bias_table = 0;  ///< Bytes.
};

/// Fills in the split over cores, the base sizes and the use of L1. False where nothing fits.
bool choose_tiling(const TilingWish& wish, CubeTiling& tiling);

}  // namespace tiksim::ascendc
