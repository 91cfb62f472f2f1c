// Masks and strides, taken out of the arithmetic: the enabled lanes of a few repeats are read into
// one dense array, and results are written back from one.
#pragma once

#include "values/floats.hpp"

namespace tiksim::values {

/// The repeats of one batch.
struct Repeats {
  Index first;
  Index count;
};

/// Calls `visit(Repeats, elements)` in order, where one repeat gives `lanes` elements.
template <class Visit>
void for_each_batch(Index repeat, Index lanes, Index most_repeats, const Visit& visit) {
  const Index step = std::min(most_repeats, kBatchElements / lanes);
  for (Index first = 0; first < repeat; first += step) {
    const Index count = std::min(step, repeat - first);
    visit(Repeats{first, count}, count * lanes);
  }
}

/// The enabled lanes, in order.
class LaneList {
 public:
  explicit LaneList(const isa::LaneSet& enabled) {
    enabled.for_each_run([&](Index first, Index count) {
      for (Index lane = first; lane < first + count; ++lane) lanes_[size_++] = lane;
    });
  }

  const std::uint8_t* begin() const { return lanes_.data(); }
  const std::uint8_t* end() const { return lanes_.data() + size_; }

 private:
  std::array<std::uint8_t, 128> lanes_;
  Index size_ = 0;
};

/// One operand of a vector instruction.
class LaneAccess {
 public:
  /// `packed` drops the disabled lanes from the array. `spread` leaves their places untouched.
  enum class Form : std::uint8_t { packed, spread };

  LaneAccess(const isa::VectorOperand& operand, const isa::VectorLoop& loop, Context& context,
             Form form = Form::packed);

  DType dtype() const { return operand_.at.dtype; }

  /// The elements that one repeat takes in the array.
  Index lanes() const { return lanes_; }

  /// The array: in UB itself where the operand is dense, or else in `room`.
  const std::byte* read(Repeats repeats, RawBatch& room) const;

  /// Calls `produce(std::byte* array)`, and writes what it leaves there.
  template <class Produce>
  void write(Repeats repeats, const Produce& produce) const {
    if (is_dense(repeats)) return produce(start_of(repeats.first));
    RawBatch room;
    produce(room.bytes());
    scatter(repeats, room.bytes());
  }

  /// Where element `i` of the array lies.
  Operand element(Repeats repeats, Index i) const;

 private:
  /// Equal runs of enabled bytes, at equal distances both in UB and in the array.
  struct Piece {
    Index in_ub;
    Index in_array;
    Index bytes;
    Index count;
    Index ub_step;
    Index array_step;
  };

  bool is_dense(Repeats repeats) const {
    return pieces_[0].bytes == row_bytes_ && (repeats.count == 1 || step_ == row_bytes_);
  }
  std::byte* start_of(Index repeat) const { return data_ + repeat * step_ + pieces_[0].in_ub; }
  void add_piece(Index in_ub, Index in_array, Index bytes);
  template <class Copy>
  void for_each_copy(Repeats repeats, const Copy& copy) const;
  void scatter(Repeats repeats, const std::byte* array) const;

  const isa::VectorOperand& operand_;
  std::byte* data_;
  Index step_;  ///< Bytes from one repeat to the next in UB.
  Index lanes_ = 0;
  Index row_bytes_ = 0;
  Index piece_count_ = 0;
  std::array<Piece, 64 + 8> pieces_;  ///< At most 64 runs, cut again at the edges of blocks.
};

}  // namespace tiksim::values
