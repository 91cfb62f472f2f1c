// Products on the host, in doubles: to verify the chip's, and to tell what quantization lost.
#pragma once

#include "quant/encoding.hpp"
#include "quant/parameters.hpp"

namespace tiksim::quant {

/// Declares that `quantized` holds exactly what the format's definition makes of `given`.
void expect_quantized(Tik& tik, const Gm<>& quantized, const Format& format, const Gm<>& given,
                      const Gm<>& draws);

/// Declares that `out` is the product of the quantized values.
void expect_product(Tik& tik, const Gm<>& out, const Formats& formats, const Shapes& shapes,
                    const Encoding& encoding, const Array& xq, const Array& yq);

/// Reports how far `out` lies from the product of the unquantized values.
void report_error(Tik& tik, const Shapes& shapes, const Array& out, const Array& x, const Array& y);

}  // namespace tiksim::quant
