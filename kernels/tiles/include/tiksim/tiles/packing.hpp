// Unified cores cannot load or store a row-major matrix as fractals, so there the host converts,
// in steps that the report lists. On other chips these hand the matrix back as it is.
#pragma once

#include "tiksim/tiles/cube.hpp"

namespace tiksim::tiles {

/// `matrix`, or a batch, in GM in a form that the chip can load for that side of a product. The
/// result for a 16-bit type serves either side, in either transposition.
Matrix cube_input(Tik& tik, const Matrix& matrix, Side side, Source at = Source::current());

/// Where the cube stores a row-major result.
class CubeOutput {
 public:
  /// `matrix` covers its whole tensor.
  CubeOutput(Tik& tik, const Matrix& matrix, Source at = Source::current());

  const Matrix& matrix() const { return device_; }
  /// Call after the last launch that writes it.
  void finish(Source at = Source::current()) const;

 private:
  Tik& tik_;
  Matrix wanted_;
  Matrix device_;
};

}  // namespace tiksim::tiles
