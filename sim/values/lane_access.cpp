#include "values/lane_access.hpp"

#include <limits>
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

/// Every other lane is the usual mask with gaps, as in a rotary embedding. A lane and the gap
/// behind it make one `Pair`, so narrowing a vector of pairs packs the lanes. Returns how many
/// lanes it has copied. The last is left to the caller, since its gap may lie outside the buffer.
template <class Lane, class Pair>
Index copy_alternate(std::byte* to, Index to_step, const std::byte* from, Index from_step,
                     Index count) {
  using Lanes [[gnu::vector_size(8)]] = Lane;
  using Pairs [[gnu::vector_size(16)]] = Pair;
  constexpr Index kGroup = sizeof(Lanes) / sizeof(Lane);
  Lanes lanes;
  Pairs pairs;
  Index done = 0;
  if (to_step == sizeof(Lane) && from_step == sizeof(Pair)) {
#pragma GCC unroll 4
    for (; done + kGroup < count; done += kGroup) {
      std::memcpy(&pairs, from + done * from_step, sizeof(pairs));
      lanes = __builtin_convertvector(pairs, Lanes);
      std::memcpy(to + done * to_step, &lanes, sizeof(lanes));
    }
  } else if (to_step == sizeof(Pair) && from_step == sizeof(Lane)) {
    constexpr Pair kGap = ~Pair{std::numeric_limits<Lane>::max()};
#pragma GCC unroll 4
    for (; done + kGroup < count; done += kGroup) {
      std::memcpy(&lanes, from + done * from_step, sizeof(lanes));
      std::memcpy(&pairs, to + done * to_step, sizeof(pairs));
      pairs = (pairs & kGap) | __builtin_convertvector(lanes, Pairs);
      std::memcpy(to + done * to_step, &pairs, sizeof(pairs));
    }
  }
  return done;
}

template <class Size>
void copy_strided(std::byte* to, Index to_step, const std::byte* from, Index from_step, Index count,
                  Size size) {
  Index done = 0;
  if (size == 2)
    done = copy_alternate<std::uint16_t, std::uint32_t>(to, to_step, from, from_step, count);
  if (size == 4)
    done = copy_alternate<std::uint32_t, std::uint64_t>(to, to_step, from, from_step, count);
#pragma GCC unroll 4
  for (Index i = done; i < count; ++i) std::memcpy(to + i * to_step, from + i * from_step, size);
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
  const Piece& only = pieces_[0];
  if (piece_count_ == 1 && only.count == 1) {
    return with_size(only.bytes, [&](auto size) {
      copy(start + only.in_ub, step_, only.in_array, row_bytes_, repeats.count, size);
    });
  }
  if (piece_count_ == 1 && only.count * only.ub_step == step_ &&
      only.count * only.array_step == row_bytes_) {  // Each repeat carries on the one before it.
    return with_size(only.bytes, [&](auto size) {
      copy(start + only.in_ub, only.ub_step, only.in_array, only.array_step,
           only.count * repeats.count, size);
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
