// Most calls of the library come with a temporary tensor and without one.
#pragma once

#include "../basic/copy.h"
#include "../basic/vector.h"
#include "tiksim/ascendc/library.hpp"

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are Ascend C's
namespace AscendC {

/// Expands `Call(PARAMETER, WORK, ...)` twice. `PARAMETER()` is the temporary tensor with its
/// comma, or nothing, and `WORK` is the space that the call then has.
#define TIKSIM_BOTH_FORMS(Call, ...)                          \
  Call(TIKSIM_WORK_PARAMETER, TIKSIM_GIVEN_WORK, __VA_ARGS__) \
      Call(TIKSIM_NO_PARAMETER, sim::Work{}, __VA_ARGS__)
#define TIKSIM_WORK_PARAMETER() const LocalTensor<uint8_t>&work,
#define TIKSIM_NO_PARAMETER()
#define TIKSIM_GIVEN_WORK (sim::Work{work, work.GetLength()})

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

namespace tiksim::ascendc {

template <class T>
Input input_of(const T& source) {
  if constexpr (Number<T>) {
    return static_cast<double>(source);
  } else {
    return source;
  }
}

/// The chip converts no unsigned type but u8, and a mask's sign does not matter.
template <class T>
using SignedLike = std::make_signed_t<std::conditional_t<sizeof(T) == 1, char, T>>;

inline void broadcast_rows(const Operand& dst, const Operand& src, Index rows, Index cols,
                           Index src_rows, Index src_cols, const Work& work, const Call& at) {
  // Where the source is the whole result or a single element, the rows can be taken as one.
  if (src_rows * src_cols == 1 || (src_rows == rows && src_cols == cols)) {
    src_cols *= src_rows;
    cols *= std::exchange(rows, 1);
  }
  run_function(src_cols == 1 ? "copy of a column" : "copy of rows",
               {.dst = dst, .src = src, .rows = rows, .cols = cols, .pitch = 0, .dst_pitch = cols},
               work, at);
}

inline void run_by_channel(std::string_view name, LibraryArgs args, Index channels, Index count,
                           const Work& work, const Call& at) {
  args.rows = channels == 0 ? 0 : count / channels;
  args.cols = args.pitch = args.dst_pitch = channels;
  run_function(name, args, work, at);
}

template <class T, class First, class Second>
void run_on_two(const Operand& dst, const First& src0, const Second& src1, Index count,
                const Work& work, const Call& at) {
  if (std::is_same_v<T, std::int32_t>) not_provided("this call for 32-bit integers", at);
  run_function(at.name, {.dst = dst, .src = input_of(src0), .other = input_of(src1), .cols = count},
               work, at);
}

}  // namespace tiksim::ascendc
