// The part of L1 that holds A, or B. A panel is step x stepK base tiles, and there are one or two.
#pragma once

#include <set>

#include "ascendc/matmul/loads.hpp"
#include "ascendc/matmul/ring.hpp"
#include "tiksim/ascendc/matmul.hpp"

namespace tiksim::ascendc::matmul {

/// What the tiling says about one of the two.
struct Side {
  static Side of_a(const Product& product);
  static Side of_b(const Product& product);

  DType dtype;
  bool k_is_rows;
  Index base, base_k;
  Index step, step_k;
  Index panels;  ///< None where the kernel has put the matrix into L1 itself.

  Index padded_outer(Index tiles) const;
  Index padded_k(Index tiles) const;
  Index bytes(Index tiles, Index k_tiles) const;
  Index panel_bytes() const { return bytes(step, step_k); }

  bool operator==(const Side&) const = default;
};

class Panels {
 public:
  Panels(Core& core, bool is_a) : core_(core), is_a_(is_a), ring_(core, {Pipe::MTE2, Pipe::MTE1}) {}

  void place(const Side& side, Index address, const Call& at);
  /// Brings a base tile into L1, and says whether that took a copy. `outer` and `k` count tiles.
  bool fetch(const Product& product, Index outer, Index k, const Call& at);
  /// Loads the tile that was fetched last into L0.
  void load(const Operand& dst, const Call& at);
  /// After `load`. `is_last` says that no further k follows for this tile of C.
  void release(Index k, bool is_last, const Call& at);
  void wait_until_idle(const Call& at) { ring_.wait_until_idle(at); }

 private:
  struct Contents {
    const void* matrix = nullptr;
    Index version = -1;
    Index outer = 0, k = 0;
    Index outers = 0, ks = 0;

    bool operator==(const Contents&) const = default;
  };
  struct Panel {
    Operand start;
    Contents contents = {};
    std::set<std::pair<Index, Index>> loaded = {};  ///< The first elements of its pieces.
  };

  Stored source(const Product& product, const Call& at) const;

  Core& core_;
  bool is_a_;
  Side side_{};
  Ring ring_;
  std::vector<Panel> panels_;
  Contents tile_;  // The one that was fetched last, where it lies, and its panel.
  Stored tile_in_l1_{};
  Index slot_ = 0;
};

}  // namespace tiksim::ascendc::matmul
