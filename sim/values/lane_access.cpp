#include "values/lane_access.hpp"

#include <span>

namespace tiksim::values {
namespace {

/// A single block is common, and too short to be worth a call.
inline void copy_piece(std::byte* to, const std::byte* from, Index bytes) {
  if (bytes == kBlockBytes) {
    std::memcpy(to, from, kBlockBytes);
  } else {
    std::memcpy(to, from, bytes);
  }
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
      pieces_[piece_count_++] = {in_ub, at + shift, stop - at};
      at = stop;
    }
    lanes_ += count;
  });
  if (form == Form::spread) lanes_ = loop.lanes;
  row_bytes_ = lanes_ * size;
}

const std::byte* LaneAccess::read(Repeats repeats, RawBatch& room) const {
  if (is_dense(repeats)) return start_of(repeats.first);
  const Index step = step_;
  const Index row_bytes = row_bytes_;
  for (const Piece piece : std::span(pieces_).first(piece_count_)) {
    const std::byte* from = data_ + repeats.first * step + piece.in_ub;
    std::byte* to = room.bytes() + piece.in_array;
    for (Index i = 0; i < repeats.count; ++i) {
      copy_piece(to + i * row_bytes, from + i * step, piece.bytes);
    }
  }
  return room.bytes();
}

void LaneAccess::scatter(Repeats repeats, const std::byte* array) const {
  const auto pieces = std::span(pieces_).first(piece_count_);
  for (Index i = 0; i < repeats.count; ++i) {
    std::byte* to = data_ + (repeats.first + i) * step_;
    const std::byte* from = array + i * row_bytes_;
    for (const Piece& piece : pieces)
      copy_piece(to + piece.in_ub, from + piece.in_array, piece.bytes);
  }
}

Operand LaneAccess::element(Repeats repeats, Index i) const {
  const Index at = i % lanes_ * operand_.at.element_bytes();
  const Piece* piece = pieces_.data();
  while (at >= piece->in_array + piece->bytes) ++piece;
  return advanced(operand_.at,
                  (repeats.first + i / lanes_) * step_ + piece->in_ub + at - piece->in_array);
}

}  // namespace tiksim::values
