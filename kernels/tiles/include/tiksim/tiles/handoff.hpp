// Pipelines between the cube and the vector unit, written once for both generations. In a
// launch on `both_units`, put the cube's part under `core.has_cube()` and the vector unit's under
// `core.has_vector()`. Split cores then meet in GM, by cross-core flags; a unified core runs both
// parts and keeps the data on chip.
#pragma once

#include "tiksim/tiles/matrix.hpp"

namespace tiksim::tiles {

/// The launch whose blocks have a cube and vector units.
inline Unit both_units(const Chip& chip) { return chip.split ? Unit::mixed : Unit::cube; }

/// 2 on split cores, otherwise 1.
inline Index vectors_per_block(const Chip& chip) { return chip.vector_cores / chip.cube_cores; }

/// The run of `count` items that falls to this vector core of its block. It may be empty.
inline Extent vector_share(const Core& core, Index count, Index unit) {
  return share(count, core.sub_block_idx(), vectors_per_block(core.chip()), unit);
}

/// Orders a producer's stores to GM before a consumer's loads, turn by turn, and keeps the
/// producer at most `depth` turns ahead. Both vector cores take every turn.
class Turns {
 public:
  /// `producer` is `Unit::cube` or `Unit::vector`. Takes flags `first_flag` and the next.
  Turns(Core& core, Unit producer, Index depth, Index first_flag);

  void produce(const std::function<void()>& stores, Source at = Source::current());
  void consume(const std::function<void()>& loads, Source at = Source::current());
  /// Leaves no flag set. Every core calls it at its end.
  void finish(Source at = Source::current());

 private:
  Core& core_;
  Pipe store_pipe_;
  Index depth_;
  Index ready_flag_;
  Index free_flag_;
  Index unreturned_ = 0;
};

/// The host's part of a hand-off of `tiled` matrices: on split cores, a workspace.
struct Channel {
  static constexpr Index kDepth = 3;

  /// For matrices of up to `elements`, padding included. Channels of one launch differ in `id`, 0
  /// to 7.
  Channel(Tik& tik, std::string name, DType dtype, Index elements, Index blocks, Index id,
          Source at = Source::current());
  /// With no workspace yet, which is enough for `Tik::buffer_use`.
  Channel(std::string name, DType dtype, Index elements, Index id)
      : name(std::move(name)), dtype(dtype), elements(elements), id(id) {}

  void declare_workspace(Tik& tik, Index blocks, Source at = Source::current());

  /// On split cores: where the core's block keeps the matrix of that turn.
  Gm<> slot(const Core& core, Index turn) const { return slots(core.block_idx(), turn % kDepth); }

  std::string name;
  DType dtype;
  Index elements;
  Index id;
  Gm<> slots;
};

/// The cube's results, on their way to the vector unit. A unified core holds one at a time, so
/// there each `receive` and its use come before the next `send`.
class CubeToVector {
 public:
  /// A split vector core keeps `copies` of its share in UB, to load one while it uses another.
  CubeToVector(Core& core, const Channel& channel, Index copies, Source at = Source::current());
  /// The same, for a core that takes its share in strips of up to `strip_elements`.
  CubeToVector(Core& core, const Channel& channel, Index copies, Index strip_elements,
               Source at = Source::current());

  /// The UB that it takes while the two shares are equal. A larger share takes more when it comes.
  static Index ub_bytes(const Chip& chip, DType type, Index elements, Index copies);

  /// `drain` fills the matrix that it is given.
  void send(Index rows, Index cols, const std::function<void(const Matrix&)>& drain,
            Source at = Source::current());
  /// This vector core's share of the next rows x cols matrix, in UB. On a unified core the share is
  /// the whole.
  Matrix receive(Index rows, Index cols, Extent own_rows, Extent own_cols,
                 Source at = Source::current());
  /// The same for a share of the columns, `width` at a time. `use` gets each strip, and the columns
  /// that it holds.
  void receive_strips(Index rows, Index cols, Extent own_cols, Index width,
                      const std::function<void(const Matrix&, Extent)>& use,
                      Source at = Source::current());
  void finish(Source at = Source::current()) { turns_.finish(at); }

 private:
  Matrix next_space(Index rows, Index cols, Source at);

  Core& core_;
  const Channel& channel_;
  Turns turns_;
  Ring<Buffer::UB> landed_;
  std::vector<Ring<Buffer::UB>> outgrown_;  // The caller may still be using a matrix in these.
  Index turn_ = 0;
};

/// 16-bit operands for the cube, made by the vector unit. The cube holds two in L1.
class VectorToCube {
 public:
  VectorToCube(Core& core, const Channel& channel, Source at = Source::current());

  /// The L1 that it takes.
  static Index l1_bytes(Index elements);

  /// `part`, in UB, is this vector core's share of a rows x cols matrix, from (row, col).
  void send(Index rows, Index cols, Index row, Index col, const Matrix& part,
            Source at = Source::current());
  /// `store` copies this vector core's share into the rows x cols matrix that it is given.
  void send(Index rows, Index cols, const std::function<void(const Matrix&)>& store,
            Source at = Source::current());
  /// The next matrix, in L1.
  Matrix receive(Index rows, Index cols, Source at = Source::current());
  void finish(Source at = Source::current()) { turns_.finish(at); }

 private:
  Operand slot(Index turn) const;

  Core& core_;
  const Channel& channel_;
  Turns turns_;
  Ring<Buffer::L1> held_;
  Index sent_ = 0;
  Index received_ = 0;
};

}  // namespace tiksim::tiles
