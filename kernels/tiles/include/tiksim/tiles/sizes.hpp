// Parameters that follow the user's input files, so that no size is typed twice.
#pragma once

#include "tiksim/tik.hpp"

namespace tiksim::tiles {

/// Where a size shows in an input: at an axis counted from the end, so -1 is the last.
struct SizeIn {
  std::string input;
  Index axis = -1;
  Index times = 1;  ///< The size is that extent times this,
  Index over = 1;   ///< and divided by this.
};

/// The size in the first of those inputs that the user gave. An axis before the first is 1.
std::optional<Index> size_in_files(const Tik& tik, const std::vector<SizeIn>& places);

/// An integer parameter. Without -p it comes from `places`, and without those files from
/// `fallback`.
Index size_param(Tik& tik, std::string_view name, Index fallback, std::string_view help,
                 Range range, const std::vector<SizeIn>& places);

/// The same for an element type. Files whose type is not among `choices` are converted to
/// `fallback`. u16 stands for bf16.
DType type_param(Tik& tik, std::string_view name, DType fallback, std::string_view help,
                 const std::vector<DType>& choices, const std::vector<std::string>& inputs);

}  // namespace tiksim::tiles
