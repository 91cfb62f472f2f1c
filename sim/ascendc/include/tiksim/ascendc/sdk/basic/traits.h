// The parts of the standard library that Ascend C has under its own names.
#pragma once

#include <algorithm>
#include <tuple>
#include <type_traits>
#include <utility>

#include "types.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
namespace AscendC {

/// A kernel on the host can have all of it.
namespace Std {
using namespace std;

}  // namespace Std

template <class T, class U>
struct IsSameType : std::is_same<T, U> {};

template <class T, class... Listed>
constexpr bool SupportType() {
  return (std::is_same_v<T, Listed> || ...);
}

template <bool kCondition, class T, class U>
struct Conditional : std::conditional<kCondition, T, U> {};

template <class T>
struct SizeOfBits {
  static constexpr uint32_t value = std::is_same_v<T, int4b_t> ? 4 : sizeof(T) * 8;
};

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
