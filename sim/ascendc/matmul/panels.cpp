#include "ascendc/matmul/panels.hpp"

namespace tiksim::ascendc::matmul {
namespace {

Side side_of(const Matrix& matrix, bool k_is_rows, Index base, Index step, Index step_k,
             Index depth, const CubeTiling& tiling) {
  const DType dtype = matrix.start.local.dtype;
  step = std::max<Index>(step, 1);
  step_k = std::max<Index>(step_k, 1);
  // A tile can be found inside a panel only if it starts at a whole fractal.
  if (matrix.copy_in != nullptr || base % outer_unit(dtype, k_is_rows) != 0) step = 1;
  if (matrix.copy_in != nullptr || tiling.baseK % k_unit(dtype, k_is_rows) != 0) step_k = 1;
  const Index panels = !matrix.start.in_gm ? 0 : depth >= 2 * step * step_k ? 2 : 1;
  return {dtype, k_is_rows, base, tiling.baseK, step, step_k, panels};
}

}  // namespace

Side Side::of_a(const Product& product) {
  const CubeTiling& tiling = product.tiling;
  return side_of(product.a, product.a.transposed, tiling.baseM, tiling.stepM, tiling.stepKa,
                 tiling.depthA1, tiling);
}

Side Side::of_b(const Product& product) {
  const CubeTiling& tiling = product.tiling;
  return side_of(product.b, !product.b.transposed, tiling.baseN, tiling.stepN, tiling.stepKb,
                 tiling.depthB1, tiling);
}

Index Side::padded_outer(Index tiles) const {
  return round_up(tiles * base, outer_unit(dtype, k_is_rows));
}

Index Side::padded_k(Index tiles) const {
  return round_up(tiles * base_k, k_unit(dtype, k_is_rows));
}

Index Side::bytes(Index tiles, Index k_tiles) const {
  return padded_outer(tiles) * padded_k(k_tiles) * kBlockBytes / isa::elements_per_block(dtype);
}

void Panels::place(const Side& side, Index address, const Call& at) {
  side_ = side;
  ring_.resize(side.panels);
  panels_.clear();
  for (Index i = 0; i < side.panels; ++i) {
    panels_.push_back({core_.name({Buffer::L1, address + i * side.panel_bytes(), side.panel_bytes(),
                                   side.dtype, is_a_ ? "Matmul's A1" : "Matmul's B1"},
                                  at)});
  }
}

Stored Panels::source(const Product& product, const Call& at) const {
  const Matrix& matrix = is_a_ ? product.a : product.b;
  const CubeTiling& tiling = product.tiling;
  const Index outers = matrix.dense ? (is_a_ ? tiling.singleCoreM : tiling.singleCoreN)
                                    : (is_a_ ? tiling.M : tiling.N);
  const Index ks = matrix.dense ? tiling.singleCoreK : is_a_ ? tiling.Ka : tiling.Kb;
  const bool is_nz = matrix.format == Matrix::Format::nz || !matrix.start.in_gm;
  const Index unit = is_nz ? kFractalRows : matrix.dense ? isa::elements_per_block(side_.dtype) : 1;
  return {core_.resolve(matrix.start, at), side_.k_is_rows, is_nz,
          round_up(is_nz == side_.k_is_rows ? ks : outers, unit)};
}

bool Panels::fetch(const Product& product, Index outer, Index k, const Call& at) {
  const Matrix& matrix = is_a_ ? product.a : product.b;
  const auto part = [&](Index first, Index tiles, Index first_k, Index k_tiles) -> Contents {
    const Index all = is_a_ ? product.tiling.singleCoreM : product.tiling.singleCoreN;
    first *= side_.base;
    first_k *= side_.base_k;
    return {matrix.start.pointer,
            matrix.version,
            first,
            first_k,
            std::min(tiles * side_.base, all - first),
            std::min(k_tiles * side_.base_k, product.tiling.singleCoreK - first_k)};
  };
  const Contents& tile = tile_ = part(outer, 1, k, 1);
  if (side_.panels == 0) {
    tile_in_l1_ = source(product, at).from(tile.outer, tile.k);
    return false;
  }

  const Contents wanted =
      part(round_down(outer, side_.step), side_.step, round_down(k, side_.step_k), side_.step_k);
  slot_ = std::ranges::find(panels_, wanted, &Panel::contents) - panels_.begin();
  if (slot_ == side_.panels) {
    slot_ = ring_.take(at);
    panels_[slot_] = {panels_[slot_].start, wanted};
  }
  Panel& panel = panels_[slot_];
  const Index rows = side_.k_is_rows ? wanted.ks : wanted.outers;
  const Stored held{panel.start, side_.k_is_rows, true,
                    round_up(rows, outer_unit(side_.dtype, side_.k_is_rows))};
  const auto place_of = [&](const Contents& piece) {
    return held.from(piece.outer - wanted.outer, piece.k - wanted.k);
  };
  tile_in_l1_ = place_of(tile);

  const Contents& piece = product.loads_panels ? wanted : tile;
  if (!panel.loaded.insert({piece.outer, piece.k}).second) return false;
  if (matrix.copy_in == nullptr) {
    copy_to_l1(core_, place_of(piece), source(product, at).from(piece.outer, piece.k), piece.outers,
               piece.ks, at);
  } else {
    matrix.copy_in(
        panel.start, matrix.start.pointer, static_cast<int>(is_a_ ? outer : k),
        static_cast<int>(is_a_ ? k : outer), static_cast<int>(is_a_ ? tile.outers : tile.ks),
        static_cast<int>(is_a_ ? tile.ks : tile.outers), product.user_info, product.user_data);
  }
  return true;
}

void Panels::load(const Operand& dst, const Call& at) {
  load_l0(core_, dst, tile_in_l1_, tile_.outers, tile_.ks, at);
}

void Panels::release(Index k, bool is_last, const Call& at) {
  if (side_.panels > 0 && (is_last || (k + 1) % side_.step_k == 0)) ring_.release(slot_, at);
}

}  // namespace tiksim::ascendc::matmul
