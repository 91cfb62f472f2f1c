#include "mbconv/arithmetic.hpp"

#include <algorithm>
#include <bit>

#include "mbconv/lanes.hpp"
#include "tiksim/tiles.hpp"

namespace tiksim::mbconv {

using namespace tiles;

namespace {

/// A repeat for each row, since rows of different types are padded differently.
void convert_rows(Core& core, const Matrix& to, const Matrix& from) {
  const bool to_half = from.dtype() == DType::i32 && to.dtype() == DType::f16;
  const bool to_integer = is_float(from.dtype()) && !is_float(to.dtype());
  core.vconv(to.ub(), from.ub(),
             {.mask = from.cols(),
              .round_mode = to_integer ? Round::round : Round::none,
              .repeat = from.rows(),
              .dst_rep = to.pitch / per_block(to.dtype()),
              .src_rep = from.pitch / per_block(from.dtype()),
              .deqscale = to_half ? std::optional(1.0) : std::nullopt});
}

/// The tree of `levels` over the terms from `first` on, into `stack[slot]`.
void subtree(Core& core, const Stage& stage, const Stack& stack, const Addend& term, Index slot,
             Index first, Index levels) {
  if (levels == 0) return term(stack[slot], first);
  const Index middle = first + (Index{1} << (levels - 1));
  const Index sides = middle < stage.terms ? 2 : 1;  // Beyond the terms are only zeros.
  subtree(core, stage, stack, term, slot, first, levels - 1);
  if (sides == 2) subtree(core, stage, stack, term, slot + 1, middle, levels - 1);
  if (!stage.is_float()) Lanes(core, stack[slot], sides).rescale(1, {core, stack[slot + 2], sides});
  if (sides == 2) Lanes(core, stack[slot]).apply(&Core::vadd, {core, stack[slot + 1]});
}

/// For totals that may pass 32 bits: keeps apart what each term adds to the quotient and to the
/// remainder.
void long_sum(Core& core, Index depth, const Stack& stack, const std::vector<Index>& weights,
              const Addend& term) {
  const Lanes quotient(core, stack[0]);
  const Lanes remainder(core, stack[1]);
  const Lanes value(core, stack[2]);
  const Lanes high(core, stack[3]);
  fill(core, stack[0].ub(), 0, 2 * padded_size(stack[0]));
  for (Index i = 0; i < std::ssize(weights); ++i) {
    term(stack[2], i);
    const Index power = std::countr_zero(static_cast<std::uint64_t>(weights[i]));
    if (power >= depth) {
      value.apply(&Core::vmuls, weights[i] >> depth);
      quotient.apply(&Core::vadd, value);
      continue;
    }
    if (weights[i] < 0) value.apply(&Core::vmuls, -1);
    value.split(depth - power, high);
    if (power > 0) value.apply(&Core::vshl, power);
    quotient.apply(&Core::vadd, high);
    remainder.apply(&Core::vadd, value);
  }
  remainder.split(depth, high);
  quotient.apply(&Core::vadd, high);

  // That is the floor, which is one too low where it is negative and leaves a remainder.
  high.bits().set(&Core::vshr, quotient.bits(), 31);
  high.apply(&Core::vmin, remainder);
  quotient.apply(&Core::vadd, high);
}

}  // namespace

void for_each_chunk(Index channels, const std::function<void(Extent)>& visit) {
  for (Index first = 0; first < channels; first += kChunk)
    visit({first, std::min(kChunk, channels - first)});
}

Stack::Stack(Core& core, DType type, Index rows, Index cols, Index tiles, Source at)
    : space_(
          core.tensor<Buffer::UB>(type, "tiles", {tiles, rows, padded_pitch(type, cols)}, {}, at)) {
  first_ = batch_of(padded(space_, rows, cols), tiles, rows * padded_pitch(type, cols));
}

Matrix Stack::operator[](Index tile) const { return first_.member(tile); }

void load_wide(Core& core, const Matrix& tile, DType stored,
               const std::function<void(const Matrix&)>& rows, Source at) {
  const Scope frame = core.frame(at);
  if (stored == tile.dtype()) return rows(tile);
  const Stack staged(core, stored, tile.rows(), tile.cols(), 1);
  rows(staged[0]);
  // No conversion widens an integer directly.
  if (stored == DType::i8) {
    const Stack halves(core, DType::f16, tile.rows(), tile.cols(), 1);
    convert_rows(core, halves[0], staged[0]);
    convert_rows(core, tile, halves[0]);
  } else {
    const Matrix floats =
        row_major(tile.ub().reinterpret<float>(), tile.rows(), tile.cols(), tile.pitch);
    convert_rows(core, floats, staged[0]);
    convert_rows(core, tile, floats);
  }
}

void load_wide(Core& core, const Matrix& tile, const Matrix& from, Source at) {
  load_wide(core, tile, from.dtype(), [&](const Matrix& to) { copy(core, to, from); }, at);
}

void store_narrow(Core& core, const Matrix& tile, DType stored,
                  const std::function<void(const Matrix&)>& rows, Source at) {
  const Scope frame = core.frame(at);
  if (stored == tile.dtype()) return rows(tile);
  const Stack halves(core, stored == DType::i8 ? DType::f16 : stored, tile.rows(), tile.cols(), 1);
  convert_rows(core, halves[0], tile);
  if (stored == DType::i16) return rows(halves[0]);
  const Stack bytes(core, stored, tile.rows(), tile.cols(), 1);
  convert_rows(core, bytes[0], halves[0]);
  rows(bytes[0]);
}

void tree_sum(Core& core, const Stage& stage, const Stack& stack, const Addend& term, Source at) {
  const Scope frame = core.frame(at);
  subtree(core, stage, stack, term, 0, 0, stage.depth());
}

void exact_sum(Core& core, const Stage& stage, const Stack& stack,
               const std::vector<Index>& weights, const Addend& term, Source at) {
  const Scope frame = core.frame(at);
  const Index total_bits = stage.input.bits + stage.filter.bits + stage.depth();
  if (!stage.is_float() && total_bits > 32) {
    return long_sum(core, stage.depth(), stack, weights, term);
  }
  const Lanes total(core, stack[0]);
  for (Index i = 0; i < std::ssize(weights); ++i) {
    const Matrix tile = stack[i == 0 ? 0 : 1];
    term(tile, i);
    if (weights[i] != 1) Lanes(core, tile).apply(&Core::vmuls, weights[i]);
    if (i > 0) total.apply(&Core::vadd, {core, tile});
  }
  if (!stage.is_float()) total.rescale(stage.depth(), {core, stack[1]});
}

Finisher::Finisher(Core& core, const Stage& stage, const Weights& weights, Extent channels,
                   bool saturate, Source at)
    : core_(core),
      stage_(stage),
      saturate_(saturate),
      rows_(core, stage.wide(), 1, channels.size, 3, at) {
  const Scope frame = core.frame(at);
  load_wide(core, rows_[0], row_major(weights.gain).block({0, 1}, channels));
  load_wide(core, rows_[1], row_major(weights.offset).block({0, 1}, channels));
  Lanes(core, rows_[1]).rescale(stage.offset_shift, {core, rows_[2]});
}

void Finisher::finish(const Stack& stack, Source at) const {
  const Scope frame = core_.frame(at);
  const Lanes value(core_, stack[0]);
  const Lanes spare(core_, stack[1]);
  value.rescale(stage_.sum_shift, spare);
  combine_with_row(core_, &Core::vadd, stack[0], rows_[1].ub());
  if (!stage_.relu6) value.wrap(stage_.working_bits);  // Otherwise the wrap below does for both.
  combine_with_row(core_, &Core::vmul, stack[0], rows_[0].ub());

  if (stage_.relu6) {
    value.wrap(stage_.working_bits);
    value.clip(0, stage_.is_float() ? 6 : stage_.six);
    if (stage_.result_shift > 0) return value.apply(&Core::vshr, stage_.result_shift);
    return value.rescale(stage_.result_shift, spare);
  }
  if (stage_.is_float()) return;
  value.rescale(stage_.result_shift, spare);
  const Index limit = Index{1} << (stage_.output.bits - 1);
  saturate_ ? value.clip(-limit, limit - 1) : value.wrap(stage_.output.bits);
}

}  // namespace tiksim::mbconv
