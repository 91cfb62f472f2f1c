// What a block of fused attention keeps on chip.
#pragma once

#include "attention/flash/causal_mask.hpp"

namespace tiksim::flash {

/// The queries that a vector core works on at a time.
inline constexpr Index kStripRows = 32;
/// The softmax runs so many steps ahead of the accumulation.
inline constexpr Index kSoftmaxLead = 2;

struct Channels {
  explicit Channels(const Tiles& tiles);

  void declare_workspaces(Tik& tik, Index blocks);

  Channel scores;
  Channel weights;
  Channel outputs;
};

class CubeBuffers {
 public:
  CubeBuffers(Core& core, const Tiles& tiles);

  /// Brings the step's q and k into L1.
  void load_qk(Step& step, std::vector<KeyRun> runs, Source at = Source::current());
  Stacked load_v(const Step& step, Source at = Source::current());

  /// c = a x b, and c = aT x b
  void multiply(const Matrix& c, const Stacked& a, const Matrix& b, Source at = Source::current());
  void multiply_transposed(const Matrix& c, const Stacked& a, const Matrix& b,
                           Source at = Source::current());

 private:
  /// The L1 of k, or of v.
  struct Feed {
    Feed(Core& core, const Tiles& tiles, const std::string& name, Matrix KeyRun::* of_run);

    Matrix KeyRun::* which;
    Resident common;
    Ring<Buffer::L1> steps;
  };

  Matrix load_queries(const Step& step, Source at);
  Stacked gather(Feed& feed, const Step& step, Source at);

  Core& core_;
  BlockGemm gemm_;
  Ring<Buffer::L1> q_;
  Feed k_;
  Feed v_;
  Matrix queries_;
};

/// What a vector core knows of one strip of queries.
struct StripState {
  Extent rows;        ///< Of the job.
  RowValues old_max;  ///< The largest score before this step,
  RowValues max;      ///< and with it.
  RowValues decay;
  RowValues step_sum;  ///< Of this step's weights.
  RowValues sum;       ///< Of all weights so far.
  Ub<> total;
};

class VectorBuffers {
 public:
  VectorBuffers(Core& core, const Tiles& tiles);

  /// Takes this core's queries of the next matrix, which has `length` values for each.
  void for_each_strip(CubeToVector& from, Index length, const Step& step,
                      const std::function<void(const Tile&, const StripState&)>& use,
                      Source at = Source::current());
  /// Rounds the weights to the cube's type on the way.
  void store_weights(const Matrix& dst, const Tile& weights, Source at = Source::current());

  CausalMask mask;
  TileWriter writer;

 private:
  Core& core_;
  Index dim_;
  Index strip_rows_;
  Ring<Buffer::UB> rounded_;
  Tensor<Buffer::UB, float> total_;
  Tensor<Buffer::UB, float> sum_;
  Ring<Buffer::UB, float> max_;
  Ring<Buffer::UB, float> decay_;
  Ring<Buffer::UB, float> step_sum_;
};

struct Buffers {
  Buffers(Core& core, const Tiles& tiles, const Channels& channels);

  /// Leaves no flag set.
  void finish();

  CubeToVector scores;
  VectorToCube weights;
  CubeToVector outputs;
  std::optional<CubeBuffers> cube;
  std::optional<VectorBuffers> vector;
};

}  // namespace tiksim::flash
