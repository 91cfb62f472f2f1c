// What a kernel refuses before its first launch.
#pragma once

#include "tiksim/tik.hpp"

namespace tiksim::tiles {

/// The most blocks of one launch.
inline constexpr Index kMaxBlocks = 65535;

/// Refuses an element type that the chip lacks.
void require_type(const Tik& tik, DType type);

/// Refuses unless `bytes` fit in `buffer`. `mend` says what to change.
void require_room(const Tik& tik, Buffer buffer, Index bytes, std::string_view what,
                  std::string_view mend);

/// The most mmads, or vector tiles, that a library kernel takes on.
inline constexpr Index kMaxSteps = 8'000'000;
/// The same for a plain matrix product, whose steps have few instructions.
inline constexpr Index kMaxProductSteps = 40'000'000;

/// Refuses more than `most` steps, given as the factors of their count. What it accepts does not
/// end at the run's limit of instructions.
void require_steps(const Tik& tik, const Shape& factors, std::string_view mend,
                   Index most = kMaxSteps);

/// For a refusal: the first element of an f32 tensor that is not finite, as "x[3, 1] is nan".
std::optional<std::string> first_non_finite(Tik& tik, const Gm<>& tensor);

}  // namespace tiksim::tiles
