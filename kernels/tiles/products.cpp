#include "tiksim/tiles/products.hpp"

#include <algorithm>

#include "tiksim/tiles/handoff.hpp"
#include "tiksim/tiles/rows.hpp"

namespace tiksim::tiles {
namespace {

constexpr Index kMaxStripRows = 128;

struct ResultTile {
  Index member;
  Extent rows;
  Extent cols;
};

/// How the results are cut into tiles, and which block takes which. Refuses what does not fit.
class Deal {
 public:
  Deal(const Tik& tik, const Products& products) : products_(products) {
    const Chip& chip = tik.chip();
    const GemmShape& shape = products.shape;
    tiling_ = complete_tiling(chip, shape, chip.cube_cores, {.unit_flag = chip.features.unit_flag});
    require_tiling(tik, shape.dtype, tiling_, kFixedTiles);
    grid_ = {shape.batch, ceil_div(shape.m, tiling_.m), ceil_div(shape.n, tiling_.n)};
    tiles_ = element_count(grid_);
    blocks_ = std::min(tiles_, chip.cube_cores);
    require_steps(tik, {tiles_, products.parts, products.most_terms, ceil_div(shape.k, tiling_.k)},
                  "Use a smaller problem");
  }

  const Tiling& tiling() const { return tiling_; }
  Index blocks() const { return blocks_; }

  void for_each_tile(const Core& core, const std::function<void(const ResultTile&)>& visit) const {
    for (Index tile = core.block_idx(); tile < tiles_; tile += blocks_) {
      const Shape place = unravel(tile, grid_);
      visit({place[0], piece_of(products_.shape.m, place[1], tiling_.m),
             piece_of(products_.shape.n, place[2], tiling_.n)});
    }
  }

  std::vector<Term> terms(const ResultTile& tile, Index part) const {
    std::vector<Term> cut = products_.terms(tile.member, part);
    for (Term& term : cut) {
      term.a = term.a.row_block(tile.rows.begin, tile.rows.size);
      term.b = term.b.col_block(tile.cols.begin, tile.cols.size);
    }
    return cut;
  }

 private:
  const Products& products_;
  Tiling tiling_;
  Shape grid_;
  Index tiles_ = 0;
  Index blocks_ = 0;
};

/// A vector core's side of a launch with an epilogue.
class Finisher {
 public:
  /// `share` is the most elements that it gets of one tile.
  Finisher(Core& core, const Matrix& c, const Epilogue& epilogue, Index parts, Index share)
      : core_(core),
        c_(c),
        epilogue_(epilogue),
        parts_(parts),
        strips_(core.ring<Buffer::UB>(DType::f32, "strip", {kStripElements}, 3)),
        spares_(core.ring<Buffer::UB>(DType::f32, "spare", {kStripElements}, 3)) {
    if (parts > 1) totals_ = core.tensor<Buffer::UB>(DType::f32, "totals", {share});
  }

  /// Takes this core's rows of `sums`, one part of `tile` in GM.
  void finish(const ResultTile& tile, Index part, const Matrix& sums) {
    const Extent own = vector_share(core_, tile.rows.size, 1);
    const Index pitch = padded_pitch(DType::f32, tile.cols.size);
    const Index height = std::min(kMaxStripRows, kStripElements / pitch);
    for (Index done = 0; done < own.size; done += height) {
      const Matrix from = sums.row_block(own.begin + done, std::min(height, own.size - done));
      const Strip strip{tile.member,
                        part,
                        {tile.rows.begin + own.begin + done, from.rows()},
                        tile.cols,
                        load_as_floats(from),
                        spares_.next()};
      if (epilogue_.each_part) epilogue_.each_part(core_, strip);
      if (parts_ > 1) add_to_total(strip, totals_[done * pitch]);
      if (part < parts_ - 1) continue;
      if (epilogue_.total) epilogue_.total(core_, strip);
      copy(core_, c_.member(tile.member).block(strip.rows, strip.cols), strip.values);
    }
  }

 private:
  Matrix load_as_floats(const Matrix& sums) {
    const Ub<> space = strips_.next();
    const Matrix loaded = padded(space.reinterpret(sums.dtype()), sums.rows(), sums.cols());
    copy(core_, loaded, sums);
    if (sums.dtype() != DType::f32) convert(core_, space, loaded.ub(), padded_size(loaded));
    return padded(space, sums.rows(), sums.cols());
  }

  /// After the last part the total is in the strip.
  void add_to_total(const Strip& strip, Ub<> total) {
    const Ub<> values = strip.values.ub();
    const Index count = padded_size(strip.values);
    if (strip.part == 0) return copy_flat(core_, total, values, count);
    lanewise(core_, &Core::vadd, strip.part == parts_ - 1 ? values : total, values, total, count);
  }

  Core& core_;
  const Matrix& c_;
  const Epilogue& epilogue_;
  Index parts_;
  Ring<Buffer::UB> strips_;
  Ring<Buffer::UB> spares_;
  Tensor<Buffer::UB> totals_;
};

}  // namespace

Products products_of(const Matrix& c, const Matrix& a, const Matrix& b) {
  const Index summed = c.members == 1 ? std::max(a.members, b.members) : 1;
  const auto terms = [=](Index member, Index /*part*/) {
    std::vector<Term> all;
    for (Index i = member; i < member + summed; ++i) all.push_back({a.member(i), b.member(i)});
    return all;
  };
  return {{a.dtype(), c.rows(), c.cols(), a.cols(), c.members}, terms, summed};
}

void require_products(const Tik& tik, const Products& products) { const Deal tried(tik, products); }

void launch_products(Tik& tik, const Matrix& c, const Products& products, Atomic atomic,
                     Source at) {
  const Deal deal(tik, products);
  require_drain(tik, products.shape.dtype, c.dtype());
  const auto body = [&](Core& core) {
    const Scope frame = core.frame(at);
    BlockGemm gemm(core, products.shape.dtype, deal.tiling());
    core.set_atomic_add(atomic);
    deal.for_each_tile(core, [&](const ResultTile& tile) {
      gemm.multiply(c.member(tile.member).block(tile.rows, tile.cols), deal.terms(tile, 0));
    });
    core.set_atomic_add(Atomic::off);
  };
  tik.launch(Unit::cube, deal.blocks(), body, at);
}

void require_row_major_products(const Tik& tik, DType type) {
  tik.require(Op::data_move_nd2nz, type);
  tik.require(Op::mmad, accumulator_of(type), type);
  tik.require(Op::fixpipe, accumulator_of(type));
  tik.require(Op::data_move_pad, DType::f32);
  if (!tik.chip().split) tik.refuse("it needs separate cube and vector cores");
}

void launch_products(Tik& tik, const Matrix& c, const Products& products, const Epilogue& epilogue,
                     Source at) {
  const DType type = products.shape.dtype;
  require_row_major_products(tik, type);
  const Deal deal(tik, products);
  const Tiling& tiling = deal.tiling();
  const Index share = ceil_div(tiling.m, vectors_per_block(tik.chip())) * tiling.n;
  require_room(tik, Buffer::UB, 4 * (6 * kStripElements + (products.parts > 1 ? share : 0)),
               "the epilogue of a product", "Use a chip with more");
  const Channel channel(tik, c.start.tensor->name + "_sums", accumulator_of(type),
                        tiling.m * tiling.n, deal.blocks(), 0, at);

  // Both sides walk the same tiles and parts, through the same slots in GM.
  using Turn = std::function<void(const ResultTile&, Index part, const Matrix& slot)>;
  const auto for_each_turn = [&](const Core& core, const Turn& take) {
    Index turn = 0;
    deal.for_each_tile(core, [&](const ResultTile& tile) {
      for (Index part = 0; part < products.parts; ++part) {
        const Gm<> slot = channel.slot(core, turn++);
        take(tile, part, padded(slot, tile.rows.size, tile.cols.size));
      }
    });
  };
  const auto cube = [&](Core& core) {
    const Scope frame = core.frame(at);
    BlockGemm gemm(core, type, tiling);
    Turns turns(core, Unit::cube, Channel::kDepth, 0);
    for_each_turn(core, [&](const ResultTile& tile, Index part, const Matrix& slot) {
      turns.produce([&] { gemm.multiply(slot, deal.terms(tile, part)); });
    });
    turns.finish();
  };
  const auto vector = [&](Core& core) {
    const Scope frame = core.frame(at);
    Finisher finisher(core, c, epilogue, products.parts, share);
    Turns turns(core, Unit::cube, Channel::kDepth, 0);
    for_each_turn(core, [&](const ResultTile& tile, Index part, const Matrix& slot) {
      turns.consume([&] { finisher.finish(tile, part, slot); });
    });
  };
  tik.launch_mixed(deal.blocks(), cube, vector, at);
}

}  // namespace tiksim::tiles
