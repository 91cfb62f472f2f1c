// The library's functions, each a formula on one piece of its tensors.
#pragma once

#include "ascendc/library/workbench.hpp"

namespace tiksim::ascendc::library {

struct Function {
  /// What a piece is, where the temporary space does not hold all at once.
  enum class Pieces : std::uint8_t {
    rows,          ///< Some whole rows.
    aligned_rows,  ///< The same, but starting at a block of a tensor that has an element a row.
    columns,       ///< Some whole columns.
    parts_of_a_row,
    single_rows,
  };

  Pieces pieces;
  std::function<void(Workbench&, const LibraryArgs&)> formula;
  /// Of its arrays. Without one it only moves elements, in the type that they have.
  std::optional<DType> type = DType::f32;
  bool takes_bytes = false;  ///< A tensor of it may hold 8-bit integers.
  Index least_columns = 1;   ///< A part of a row is a multiple of these.
};

using Functions = std::map<std::string_view, Function>;

Functions math_functions();
Functions row_functions();
Functions conversions();

/// The temporary space of a call, which stops the run unless it has `least` bytes.
Work require_space(const Work& given, Index least, const Call& at);

}  // namespace tiksim::ascendc::library
