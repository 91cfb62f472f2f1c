// Multiplies base tiles on one cube core. All Matmul objects of the core share its buffers.
#pragma once

#include "ascendc/matmul/panels.hpp"

namespace tiksim::ascendc::matmul {

/// Goes to the first tile of a product, or from one to the next. False where there is none.
bool move_to_next_tile(Product& product);

Address after(Address start, Index elements);

class Multiplier {
 public:
  /// That of the current core.
  static Multiplier& current(const Call& at);

  explicit Multiplier(Core& core);

  /// Leaves `product.tile` in L0C, or in `accumulator` if there is one.
  void multiply(const Product& product, bool accumulates, const Operand& accumulator,
                const Call& at);
  /// Takes that tile out of L0C.
  void drain(const Product& product, const Output& output, const Call& at);
  /// Does both for every tile, and calls `after_each` as they are done.
  void multiply_all(Product product, Output output, const Call& at,
                    const std::function<void()>& after_each = {});
  /// Leaves no flag set.
  void wait_until_idle(const Call& at);

 private:
  /// Where the buffers lie follows from this.
  struct Layout {
    Side a, b;
    Index l1_start;
    Index l0_copies, l0c_copies;
    std::optional<DType> bias;
    bool has_quant_words;

    bool operator==(const Layout&) const = default;
  };

  void arrange(const Product& product, const Call& at);
  void require_room(const Layout& layout, Buffer buffer, Index start, Index bytes,
                    const Call& at) const;
  /// Copies the tile's columns of a bias or of quantisation words into L1, for `reader`.
  Operand stage(const Product& product, const Address& row, const Operand& buffer, Ring& ring,
                Pipe reader, const Call& at);

  Core& core_;
  std::optional<Layout> layout_;
  Panels a_, b_;
  Ring l0_, l0c_, bias_ring_, words_ring_;
  std::vector<Operand> l0a_, l0b_, accumulators_;
  Operand bias_, words_;
  std::optional<Index> filled_;  // The accumulator of the last tile.
  bool by_unit_flag_ = false;    // For the tile at hand.
};

}  // namespace tiksim::ascendc::matmul
