// Where each element that load3dv2 loads comes from, and where it lands.
#pragma once

#include "isa/instruction.hpp"

namespace tiksim::isa {

/// The window's rows and columns count from its corner, through all its repeats.
class Img2col {
 public:
  /// Part of a group of columns, in rows whose sources are evenly spaced. Padding has no piece.
  struct Piece {
    Index row, rows;
    Index col, cols;
    Index address;  ///< In L1.
    Index pitch;
  };

  /// The fields must be legal.
  explicit Img2col(const Load3dv2& load);

  bool transposes() const { return transposes_; }
  /// All of them are written, with the padding value where there is no piece.
  Index dst_bytes() const;
  /// Bytes from `dst`.
  Index place_of(Index row, Index col) const;
  std::vector<Piece> pieces() const;

 private:
  void add_pieces(Index row, Index col, Index pixel, Index k, Index cols,
                  std::vector<Piece>& pieces) const;

  Load3dv2Args args_;
  Index start_;
  Index c0_;
  bool to_l0b_;
  bool transposes_;
  Index out_w_, out_h_;
  Index rows_each_, cols_each_;  // Of one repeat, in whole fractals.
  Index rows_, cols_;
};

}  // namespace tiksim::isa
