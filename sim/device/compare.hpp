#pragma once

#include <functional>
#include <span>

#include "tiksim/report.hpp"
#include "tiksim/tensor_options.hpp"

namespace tiksim {

/// For a file. It allows all that the kernel's `declared` tolerance does, and all that PyTorch's
/// assert_close does. Where the values are of the order of 1, it is the usual allclose(1e-3, 1e-3)
/// for f16. Integers must be equal.
Tolerance file_tolerance(DType type, const Tolerance& declared);

/// Expected values, a part at a time, since all of them as doubles would dwarf the tensor.
struct ExpectedParts {
  std::function<std::vector<double>(Index first, Index count)> part;
  Index unit = 1;  ///< Parts are whole multiples of so many elements.
};

/// A NaN or an infinity matches only its like.
Comparison compare(const std::string& tensor, const Array& got, const ExpectedParts& expected,
                   Tolerance tolerance, std::string against);
Comparison compare(const std::string& tensor, const Array& got, std::span<const double> expected,
                   Tolerance tolerance, std::string against);

}  // namespace tiksim
