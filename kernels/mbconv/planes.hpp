// The cube has no 16-bit integers, so it takes such an operand as planes of i8.
#pragma once

#include "mbconv/arithmetic.hpp"

namespace tiksim::mbconv {

/// The i8 planes in which the cube takes an operand of this format, by their weights. A 16-bit
/// value is 256 p0 - p1 - p2, since two signed bytes alone cannot reach 32,767.
std::vector<Index> plane_weights(Format format);

/// Stores `stack[0]` as planes, through `rows(plane, staged)`. Needs three tiles.
void store_planes(Core& core, Format format, const Stack& stack,
                  const std::function<void(Index, const Matrix&)>& rows,
                  Source at = Source::current());

inline DType plane_type(Format format) { return format.bits == 16 ? DType::i8 : format.dtype(); }

/// `matrix` in GM as a batch of planes. A 16-bit one is split by a launch of its own.
Matrix planes_of(Tik& tik, const Matrix& matrix, Format format);

}  // namespace tiksim::mbconv
