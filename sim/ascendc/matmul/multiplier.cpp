#include "ascendc/matmul/multiplier.hpp"

#include <fmt/format.h>

#include "tiksim/text.hpp"

namespace tiksim::ascendc::matmul {
namespace {

/// Smaller sums into one accumulator need a barrier between them.
constexpr Index kChainedFractals = 10;

Index rows_of_tile(const Product& product) {
  const CubeTiling& tiling = product.tiling;
  return std::min<Index>(tiling.baseM, tiling.singleCoreM - product.tile.m * tiling.baseM);
}

Index cols_of_tile(const Product& product) {
  const CubeTiling& tiling = product.tiling;
  return std::min<Index>(tiling.baseN, tiling.singleCoreN - product.tile.n * tiling.baseN);
}

/// The columns that C's format keeps together.
Index column_unit(const Product& product) {
  if (product.c.format == Matrix::Format::nd) return 1;
  if (product.c.format == Matrix::Format::nz && !product.splits_channels) return kFractalRows;
  return per_block(product.c.start.local.dtype);
}

Index cols_drained(const Product& product) {
  return round_up(cols_of_tile(product), column_unit(product));
}

/// The pitch of L0B follows from n, so n covers all that the load has put there.
Index cols_multiplied(const Product& product) {
  const Index unit = outer_unit(product.b.start.local.dtype, !product.b.transposed);
  return unit > kFractalRows ? round_up(cols_drained(product), unit) : cols_drained(product);
}

bool step_on(Product& product) {
  const CubeTiling& tiling = product.tiling;
  BaseTile& tile = product.tile;
  if (product.gives_partial_sums && ++tile.k * tiling.baseK < tiling.singleCoreK) return true;
  tile.k = 0;

  struct Axis {
    Index& at;
    Index step, tiles;
  };
  const Axis m{tile.m, std::max(tiling.stepM, 1), ceil_div(tiling.singleCoreM, tiling.baseM)};
  const Axis n{tile.n, std::max(tiling.stepN, 1), ceil_div(tiling.singleCoreN, tiling.baseN)};
  // First through the tiles whose panels are in L1, and then on to other panels.
  for (const Axis& axis : {n, m}) {
    ++axis.at;
    if (axis.at < axis.tiles && axis.at % axis.step != 0) return true;
    axis.at = round_down(axis.at - 1, axis.step);
  }
  for (const Axis& axis : tiling.iterateOrder == 0 ? std::array{m, n} : std::array{n, m}) {
    axis.at += axis.step;
    if (axis.at < axis.tiles) return true;
    axis.at = 0;
  }
  return false;
}

bool is_left_out(const Product& product) {
  const BaseTile& tile = product.tile;
  return product.tiles == Product::Tiles::upper
             ? tile.m > tile.n
             : product.tiles == Product::Tiles::lower && tile.m < tile.n;
}

}  // namespace

Address after(Address start, Index elements) {
  const Index bytes = elements * kBlockBytes / isa::elements_per_block(start.local.dtype);
  if (start.in_gm) {
    start.pointer = static_cast<const std::byte*>(start.pointer) + bytes;
  } else {
    start.local.offset += bytes;
  }
  return start;
}

bool move_to_next_tile(Product& product) {
  const CubeTiling& tiling = product.tiling;
  if (!std::exchange(product.iterating, true)) {
    product.tile = {};
    return product.iterating =
               std::min({tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK}) > 0;
  }
  const BaseTile last = product.tile;
  while (step_on(product)) {
    if (!is_left_out(product)) return true;
  }
  product.tile = last;  // It may still be in L0C.
  return product.iterating = false;
}

Multiplier& Multiplier::current(const Call& at) {
  Core& core = Core::current();
  core.count_as_library(at);
  if (!core.matmul.multiplier) core.matmul.multiplier = std::make_shared<Multiplier>(core);
  core.matmul.last_call = at;
  return *core.matmul.multiplier;
}

Multiplier::Multiplier(Core& core)
    : core_(core),
      a_(core, true),
      b_(core, false),
      l0_(core, {Pipe::MTE1, Pipe::M}),
      l0c_(core, {Pipe::M, Pipe::FIX}),
      bias_ring_(core, {Pipe::MTE2, Pipe::MTE1}),
      words_ring_(core, {Pipe::MTE2, Pipe::FIX}) {
  bias_ring_.resize(1);
  words_ring_.resize(1);
}

void Multiplier::wait_until_idle(const Call& at) {
  a_.wait_until_idle(at);
  b_.wait_until_idle(at);
  for (Ring* ring : {&l0_, &l0c_, &bias_ring_, &words_ring_}) ring->wait_until_idle(at);
}

void Multiplier::require_room(const Layout& layout, Buffer buffer, Index start, Index bytes,
                              const Call& at) const {
  const Index room = core_.run().chip().capacity[buffer] - start;
  if (bytes <= room) return;
  core_.stop(Kind::capacity,
             fmt::format("the tiling, with base tiles of {} x {} x {}, needs {} B of {}, but {} B "
                         "are free. Make {} smaller",
                         layout.a.base, layout.b.base, layout.a.base_k, with_commas(bytes),
                         name_of(buffer), with_commas(room),
                         buffer == Buffer::L1 ? "its steps and depths"
                                              : "its base sizes or its double buffering"),
             at);
}

void Multiplier::arrange(const Product& product, const Call& at) {
  const CubeTiling& tiling = product.tiling;
  const Pool* pipe = core_.queues.pipe();
  Layout layout{Side::of_a(product),
                Side::of_b(product),
                pipe != nullptr ? pipe->cursor[Buffer::L1] : 0,
                std::min(tiling.dbL0A, tiling.dbL0B) == 2 ? 2 : 1,
                tiling.dbL0C == 2 ? 2 : 1,
                product.bias ? std::optional(product.bias->local.dtype) : std::nullopt,
                product.quant_words.has_value()};
  // A sum over K often has a bias for its first part alone, and must stay in L0C meanwhile.
  if (layout_ && !layout.bias && layout.a == layout_->a && layout.b == layout_->b)
    layout.bias = layout_->bias;
  if (layout == layout_) return;
  wait_until_idle(at);
  const bool keeps_l0c = layout_ && layout_->a.base == layout.a.base &&
                         layout_->b.base == layout.b.base &&
                         layout_->l0c_copies == layout.l0c_copies;
  layout_ = layout;

  const Index cols = layout.b.padded_outer(1);
  const Index a_bytes = layout.a.panels * layout.a.panel_bytes();
  const Index b_bytes = layout.b.panels * layout.b.panel_bytes();
  const Index bias_bytes = layout.bias ? cols * size_of(*layout.bias) : 0;
  const Index words_bytes = layout.has_quant_words ? cols * size_of(DType::u64) : 0;
  require_room(layout, Buffer::L1, layout.l1_start, a_bytes + b_bytes + bias_bytes + words_bytes,
               at);
  a_.place(layout.a, layout.l1_start, at);
  b_.place(layout.b, layout.l1_start + a_bytes, at);
  const Index rest = layout.l1_start + a_bytes + b_bytes;
  if (layout.bias)
    bias_ = core_.name({Buffer::L1, rest, bias_bytes, *layout.bias, "Matmul's bias"}, at);
  if (layout.has_quant_words) {
    words_ = core_.name(
        {Buffer::L1, rest + bias_bytes, words_bytes, DType::u64, "Matmul's quantisation words"},
        at);
  }

  const auto copies = [&](Buffer buffer, Index count, Index bytes, DType dtype, const char* name) {
    require_room(layout, buffer, 0, count * bytes, at);
    std::vector<Operand> tensors(count);
    for (Index i = 0; i < count; ++i)
      tensors[i] = core_.name({buffer, i * bytes, bytes, dtype, name}, at);
    return tensors;
  };
  l0a_ = copies(Buffer::L0A, layout.l0_copies, layout.a.bytes(1, 1), layout.a.dtype, "Matmul's A2");
  l0b_ = copies(Buffer::L0B, layout.l0_copies, layout.b.bytes(1, 1), layout.b.dtype, "Matmul's B2");
  const DType sum = is_float(layout.a.dtype) ? DType::f32 : DType::i32;
  accumulators_ =
      copies(Buffer::L0C, layout.l0c_copies,
             round_up(layout.a.base, kFractalRows) * cols * size_of(sum), sum, "Matmul's CO1");
  l0_.resize(layout.l0_copies);
  if (keeps_l0c) return;
  l0c_.resize(layout.l0c_copies);
  filled_.reset();
}

Operand Multiplier::stage(const Product& product, const Address& row, const Operand& buffer,
                          Ring& ring, Pipe reader, const Call& at) {
  const Operand first = core_.resolve(row, at);
  const Operand part =
      advanced(first, product.tile.n * product.tiling.baseN * first.element_bytes());
  if (!row.in_gm) return part;
  ring.take(at);
  copy_row_to_l1(core_, buffer, part, cols_of_tile(product), at);
  core_.order(Pipe::MTE2, reader, at);
  return buffer;
}

void Multiplier::multiply(const Product& product, bool accumulates, const Operand& accumulator,
                          const Call& at) {
  arrange(product, at);
  if (!accumulator) {
    if (accumulates && !filled_)
      core_.stop(Kind::unsupported, "enPartialSum adds to the last tile, but there is none", at);
    if (!accumulates) filled_ = l0c_.take(at, by_unit_flag_);
  }
  const Operand& sums = accumulator ? accumulator : accumulators_[filled_.value_or(0)];
  const bool has_bias = product.bias && !accumulates && product.tile.k == 0;
  const Operand bias =
      has_bias ? stage(product, *product.bias, bias_, bias_ring_, Pipe::MTE1, at) : Operand{};

  const CubeTiling& tiling = product.tiling;
  const BaseTile& tile = product.tile;
  // With one row, mmad would take A as a plain vector.
  MmadArgs args{.m = std::max<Index>(rows_of_tile(product), 2), .n = cols_multiplied(product)};
  args.pads_k_to_16 = product.a.transposed && l0a_[0].dtype == DType::f32;
  args.hf32 = l0a_[0].dtype == DType::f32 && (product.hf32_ties_to_zero || core_.cube.hf32);
  args.hf32_ties_to_zero = product.hf32_ties_to_zero.value_or(core_.cube.hf32_ties_to_zero);
  const Index end =
      product.gives_partial_sums ? tile.k + 1 : ceil_div(tiling.singleCoreK, tiling.baseK);
  for (Index k = tile.k; k < end; ++k) {
    const bool is_first = k == tile.k;
    const bool is_last = k + 1 == end;
    core_.spend(product.loads_panels ? &CallFigures::matmul_panel_block
                                     : &CallFigures::matmul_block);
    // One flag covers both copies, and both panels are freed together. The vendor's class must do
    // the same: with one buffer, its published times of MTE2 and MTE1 add up to the total.
    const bool copies_a = a_.fetch(product, tile.m, k, at);
    const bool copies_b = b_.fetch(product, tile.n, k, at);
    if (copies_a || copies_b) core_.order(Pipe::MTE2, Pipe::MTE1, at);
    const Index slot = l0_.take(at);
    a_.load(l0a_[slot], at);
    b_.load(l0b_[slot], at);
    a_.release(k, is_last, at);
    b_.release(k, is_last, at);
    args.k = std::min<Index>(tiling.baseK, tiling.singleCoreK - k * tiling.baseK);
    args.accumulate = accumulates || !is_first;
    args.bias_tensor = is_first ? bias : Operand{};
    if (by_unit_flag_) args.unit_flag = is_last ? UnitFlag::release : UnitFlag::hold;

    core_.order(Pipe::MTE1, Pipe::M, at);
    if (args.bias_tensor) core_.order(Pipe::M, Pipe::MTE1, at);  // There is one bias table.
    if (is_first || (args.m / kFractalRows) * (args.n / kFractalRows) < kChainedFractals)
      pipe_barrier(Pipe::M, at);
    exec::issue_mmad(core_.run(), {sums, l0a_[slot], l0b_[slot], args}, place_of(at));
    l0_.release(slot, at);
    if (args.bias_tensor && product.bias->in_gm) bias_ring_.release(0, at);
  }
}

void Multiplier::drain(const Product& product, const Output& output, const Call& at) {
  if (!filled_) core_.stop(Kind::unsupported, "there is no tile to get. Call Iterate first", at);
  const CubeTiling& tiling = product.tiling;
  const Operand& sums = accumulators_[*filled_];
  Operand dst = core_.resolve(output.start, at);
  const Index size = dst.element_bytes();
  const Index row = output.sequential ? 0 : product.tile.m * tiling.baseM;
  const Index col = output.sequential ? 0 : product.tile.n * tiling.baseN;

  FixpipeArgs args{.n_size = cols_drained(product), .m_size = rows_of_tile(product)};
  args.src_stride = round_up(args.m_size, kFractalRows);
  if (product.c.format == Matrix::Format::nz) {
    const Index rows = output.sequential ? args.m_size
                       : product.c.dense ? tiling.singleCoreM
                                         : tiling.M;
    args.layout = FixLayout::nz;
    args.channel_split = product.splits_channels;
    const Index width = isa::fixpipe_group_width(args, dst.dtype);
    args.dst_stride = rows * width * size / kBlockBytes;
    dst.offset += (col * rows + row * width) * size;
  } else {
    const Index whole = product.c_pitch > 0 ? product.c_pitch : tiling.N;
    const Index cols = output.sequential ? args.n_size
                       : product.c.dense ? tiling.singleCoreN
                                         : whole;
    args.dst_stride = round_up(cols, column_unit(product));
    dst.offset += (row * *args.dst_stride + col) * size;
  }

  Quantise quantise = dst.dtype == sums.dtype ? Quantise::no : Quantise::narrow;
  if (quantise != Quantise::no && (size == 1 || sums.dtype == DType::i32)) {
    quantise = product.quant_words ? Quantise::by_tensor : Quantise::by_scalar;
    args.quant = product.quant_word;
    if (product.quant_words)
      args.quant_tensor = stage(product, *product.quant_words, words_, words_ring_, Pipe::FIX, at);
  }
  if (by_unit_flag_) {
    args.unit_flag = UnitFlag::release;
  } else {
    core_.order(Pipe::M, Pipe::FIX, at);
  }
  pipe_barrier(Pipe::FIX, at);  // The table of words, and C itself, may be written again.
  if (output.atomic != 0) set_atomic(static_cast<AtomicOp>(output.atomic - 1), dst.dtype, at);
  fixpipe({dst}, sums, args, quantise, at);
  if (output.atomic != 0) set_atomic_none();
  l0c_.release(*filled_, at, by_unit_flag_);
  if (args.quant_tensor && product.quant_words->in_gm) words_ring_.release(0, at);
}

void Multiplier::multiply_all(Product product, Output output, const Call& at,
                              const std::function<void()>& after_each) {
  product.iterating = false;
  while (move_to_next_tile(product)) {
    // The flag of a fractal that is multiplied but not drained would stay set.
    by_unit_flag_ = product.unit_flag && !product.splits_channels &&
                    ceil_div(cols_multiplied(product), kFractalRows) ==
                        ceil_div(cols_drained(product), kFractalRows);
    multiply(product, false, {}, at);
    drain(product, output, at);
    by_unit_flag_ = false;
    if (output.sequential)
      output.start = after(output.start, Index{product.tiling.baseM} * product.tiling.baseN);
    if (after_each) after_each();
  }
}

}  // namespace tiksim::ascendc::matmul
