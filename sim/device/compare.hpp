#pragma once

#include <span>

#include "tiksim/report.hpp"
#include "tiksim/tensor_options.hpp"

namespace tiksim {

/// For a file, where the kernel declares no tolerance: about two roundings, and none for integers.
Tolerance default_tolerance(DType type);

/// A NaN or an infinity matches only its like.
Comparison compare(const std::string& tensor, const Array& got, std::span<const double> expected,
                   Tolerance tolerance, std::string against);

}  // namespace tiksim
