#include "values/lane_access.hpp"

#include <span>

namespace tiksim::values {
namespace {

/// Calls `run(size)`, with a constant where the size is a common one and too short to be worth a
/// call of memcpy: one element, or one block.
template <class Run>
void with_size(Index bytes, const Run& run) {
  if (bytes == 2) return run(std::integral_constant<Index, 2>{});
  if (bytes == 4) return run(std::integral_constant<Index, 4>{});
  if (bytes == kBlockBytes) return run(std::integral_constant<Index, kBlockBytes>{});
  run(bytes);
}

template <class Size>
void copy_strided(std::byte* to, Index to_step, const std::byte* from, Index from_step, Index count,
                  Size size) {
#pragma GCC unroll 4
  for (; count > 0; --count, to += to_step, from += from_step) std::memcpy(to, from, size);
}

}  // namespace

LaneAccess::LaneAccess(const isa::VectorOperand& operand, const isa::VectorLoop& loop,
                       Context& context, Form form)
    : operand_(operand), data_(context.data(operand.at)), step_(operand.rep * kBlockBytes) {
  const Index size = operand.at.element_bytes();
  loop.enabled.for_each_run([&](Index first, Index count) {
    const Index end = (first + count) * size;
    const Index shift = form == Form::packed ? (lanes_ - first) * size : 0;
    for (Index at = first * size; at < end;) {
      const Index stop = operand.blk == 1 ? end : std::min(end, round_up(at + 1, kBlockBytes));
      const Index in_ub = round_down(at, kBlockBytes) * operand.blk + at % kBlockBytes;
      add_piece(in_ub, at + shift, stop - at);
      at = stop;
    }
    lanes_ += count;
  });
  if (form == Form::spread) lanes_ = loop.lanes;
  row_bytes_ = lanes_ * size;
}

/// Calls `copy(place in UB, its step, place in the array, its step, count, bytes)` for all enabled
/// bytes. Repeats come in order, since a later one may overwrite an earlier one.
template <class Copy>
void LaneAccess::for_each_copy(Repeats repeats, const Copy& copy) const {
  std::byte* const start = data_ + repeats.first * step_;
  if (piece_count_ == 1 && pieces_[0].count == 1) {
    const Piece& piece = pieces_[0];
    return with_size(piece.bytes, [&](auto size) {
      copy(start + piece.in_ub, step_, piece.in_array, row_bytes_, repeats.count, size);
    });
  }
  for (Index i = 0; i < repeats.count; ++i) {
    for (const Piece& piece : std::span(pieces_).first(piece_count_)) {
      with_size(piece.bytes, [&](auto size) {
        copy(start + i * step_ + piece.in_ub, piece.ub_step, i * row_bytes_ + piece.in_array,
             piece.array_step, piece.count, size);
      });
    }
  }
}

void LaneAccess::add_piece(Index in_ub, Index in_array, Index bytes) {
  if (piece_count_ > 0) {
    Piece& last = pieces_[piece_count_ - 1];
    if (last.count == 1) {
      last.ub_step = in_ub - last.in_ub;
      last.array_step = in_array - last.in_array;
    }
    if (bytes == last.bytes && in_ub == last.in_ub + last.count * last.ub_step &&
        in_array == last.in_array + last.count * last.array_step) {
      ++last.count;
      return;
    }
  }
  pieces_[piece_count_++] = {in_ub, in_array, bytes, 1, bytes, bytes};
}

const std::byte* LaneAccess::read(Repeats repeats, RawBatch& room) const {
  if (is_dense(repeats)) return start_of(repeats.first);
  for_each_copy(repeats,
                [&](std::byte* ub, Index ub_step, Index at, Index step, Index count, auto size) {
                  copy_strided(room.bytes() + at, step, ub, ub_step, count, size);
                });
  return room.bytes();
}

void LaneAccess::scatter(Repeats repeats, const std::byte* array) const {
  for_each_copy(repeats,
                [&](std::byte* ub, Index ub_step, Index at, Index step, Index count, auto size) {
                  copy_strided(ub, ub_step, array + at, step, count, size);
                });
}

Operand LaneAccess::element(Repeats repeats, Index i) const {
  const Index at = i % lanes_ * operand_.at.element_bytes();
  const Piece* piece = pieces_.data();
  while (at >= piece->in_array + (piece->count - 1) * piece->array_step + piece->bytes) ++piece;
  const Index run = piece->count == 1 ? 0 : (at - piece->in_array) / piece->array_step;
  return advanced(operand_.at, (repeats.first + i / lanes_) * step_ + piece->in_ub + at -
                                   piece->in_array + run * (piece->ub_step - piece->array_step));
}

}  // namespace tiksim::values
