// Fused attention, y = softmax(scale q x kT) x v, for any pattern and any storage of keys. A kernel
// describes its work as jobs, and flash.cpp runs them.
#pragma once

#include "tiksim/tiles.hpp"
#include "tiksim/tiles/math.hpp"

namespace tiksim::flash {

using namespace tiles;

/// Keys that lie together in GM, with their values.
struct KeyRun {
  Matrix k;
  Matrix v;
};

/// A tile of queries, with the list of keys that they attend to.
struct Job {
  Matrix q;
  Matrix y;
  Index keys = 0;  ///< The length of the list. Without keys, y is 0.

  /// Under a causal mask, row r sees the first `seen_by_first + (first_row + r) % period` keys.
  /// Rows wrap round at `period` where a tile holds the same few tokens of several heads.
  std::optional<Index> seen_by_first = {};
  Index first_row = 0;
  Index period = std::numeric_limits<Index>::max();

  /// The list starts with so many keys of `common`, which the job's neighbours use too. Where there
  /// is room, all of `common` stays in L1. At most 64 other keys may follow.
  Index common_keys = 0;
  KeyRun common = {};

  /// The rows fall into so many equal groups, each with a key head of its own. Those heads lie side
  /// by side in k and v, which makes for longer loads. They then pass for one wide head, in which
  /// a query is 0 outside its own columns.
  Index key_heads = 1;

  /// Stores the `rows` of y, from a tile that has the columns of all key heads.
  void store(TileWriter& writer, Extent rows, const Tile& result,
             Source at = Source::current()) const;
};

struct Jobs {
  Index count = 0;
  std::function<Job(Index job)> at;
  /// Where a part of a job's list lies, after its common keys. The cube core calls it, and may read
  /// an index from GM.
  std::function<std::vector<KeyRun>(Core&, Index job, Extent keys)> find_keys;
  Index shared_bytes = 0;  ///< Of the keys and values that neighbouring jobs have in common.
};

/// The sizes that decide the buffers.
struct Tiles {
  DType dtype = DType::f16;
  Index dim = 0;        ///< Of all key heads of a job.
  Index queries = 0;    ///< The most of a job.
  Index keys = 0;       ///< The most of a step.
  Index l1_copies = 2;  ///< Of a step's keys, and of its values.
  Index common_keys = 0;
  Index common_copies = 0;  ///< With none, common keys are loaded for each step, as others are.
};

double declare_scale(Tik& tik, Index dim);

/// Declares tile_keys, whose default is the most that fits. Refuses what does not. `queries` lists
/// the sizes of a job that would do, the best first.
Tiles declare_tiles(Tik& tik, DType dtype, Index dim, const std::vector<Index>& queries,
                    Index common_keys = 0);

/// Declares split_keys. Where that shares a job among cores, a second launch merges their parts.
void launch(Tik& tik, const Tiles& tiles, const Jobs& jobs, double scale,
            Source at = Source::current());

}  // namespace tiksim::flash
