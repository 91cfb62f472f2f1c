#pragma once

#include <cstdint>

#include "tiksim/memory/array.hpp"

namespace tiksim {

/// Random numbers that are the same on every host. Each input has its own stream, from the run's
/// seed and its name.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits();
  /// In [low, high).
  double uniform(double low = 0, double high = 1);
  /// In [low, high].
  Index integer(Index low, Index high);

  /// Floats in [low, high), or integers in [low, high].
  void fill(Array& array, double low, double high);
  /// What an input gets by default: floats in [-1, 1), and integers that fit 8 bits.
  void fill(Array& array);

 private:
  std::uint64_t state_;
};

}  // namespace tiksim
