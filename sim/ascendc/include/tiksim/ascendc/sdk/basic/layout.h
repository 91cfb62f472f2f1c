// Shapes, strides and coordinates as tuples, which may nest.
#pragma once

#include <cstdint>
#include <tuple>

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
namespace AscendC {

template <class... T>
using Shape = std::tuple<T...>;
template <class... T>
using Stride = std::tuple<T...>;
template <class... T>
using Coord = std::tuple<T...>;

template <class... T>
constexpr Shape<T...> MakeShape(const T&... extents) {
  return {extents...};
}
template <class... T>
constexpr Stride<T...> MakeStride(const T&... steps) {
  return {steps...};
}
template <class... T>
constexpr Coord<T...> MakeCoord(const T&... places) {
  return {places...};
}

template <class Extents, class Steps>
class Layout {
 public:
  constexpr Layout(const Extents& extents = {}, const Steps& steps = {})
      : extents_(extents), steps_(steps) {}

  constexpr const Extents& GetShape() const { return extents_; }
  constexpr const Steps& GetStride() const { return steps_; }
  template <class... T>
  constexpr int64_t operator()(const Coord<T...>& place) const {
    return offset_of(place, extents_, steps_);
  }

 private:
  /// One number for a nested axis counts through it, the first part fastest.
  template <class Place, class E, class S>
  static constexpr int64_t offset_of(Place place, const E& extents, const S& steps) {
    if constexpr (std::is_convertible_v<S, int64_t>) {
      return static_cast<int64_t>(steps) * place;
    } else {
      return [&]<size_t... kAxes>(std::index_sequence<kAxes...>) {
        int64_t offset = 0;
        if constexpr (std::is_integral_v<Place>) {
          ((offset += place % std::get<kAxes>(extents) * std::get<kAxes>(steps),
            place /= std::get<kAxes>(extents)),
           ...);
        } else {
          ((offset +=
            offset_of(std::get<kAxes>(place), std::get<kAxes>(extents), std::get<kAxes>(steps))),
           ...);
        }
        return offset;
      }(std::make_index_sequence<std::tuple_size_v<S>>());
    }
  }

  Extents extents_;
  Steps steps_;
};

template <class Extents, class Steps>
constexpr Layout<Extents, Steps> MakeLayout(const Extents& extents, const Steps& steps) {
  return {extents, steps};
}

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
