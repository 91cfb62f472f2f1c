// The part of quant_matmul that the chip does.
#pragma once

#include "quant/encoding.hpp"
#include "quant/parameters.hpp"

namespace tiksim::quant {

/// The operands as GM holds them.
struct Packed {
  /// A host step, from the quantized values. Without `xq`, the codes of x are left to the device.
  Packed(Tik& tik, const Shapes& shapes, const Encoding& encoding, const Gm<>& xq, const Gm<>& yq);

  Index bytes() const;

  Gm<> x;
  Gm<> y;  ///< [..., n, k], which loads in long bursts and needs no transposing on the way.
  /// Unless the encoding is uniform: for each run of k, a scale for every row of x, and for every
  /// column of y.
  Gm<> row_scales;
  Gm<> column_scales;
};

/// Refuses a chip that lacks an instruction for operands of `type`.
void require_instructions(const Tik& tik, DType type);

/// Quantizes x to an integer format on the vector cores: its values go to `xq`, and its codes to
/// `packed`.
void launch_quantize(Tik& tik, const Gm<>& xq, const Packed& packed, const Gm<>& x,
                     const Format& format, const Encoding& encoding, Source at = Source::current());

/// The cube multiplies the codes, run by run. The vector cores scale the sums, add them up and
/// round them to `out_format`, where there is any of that to do.
void launch_quantized_product(Tik& tik, const Gm<>& out, const Format& out_format,
                              const Shapes& shapes, const Encoding& encoding, const Packed& packed,
                              Source at = Source::current());

}  // namespace tiksim::quant
