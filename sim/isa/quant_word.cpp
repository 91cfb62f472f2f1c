// Bits 13..31 hold the scale, 32..35 the pre-shift less one, 36 enables that shift, 37..45 hold the
// offset, and 46 asks for a signed result.
#include <fmt/format.h>

#include <bit>

#include "tiksim/error.hpp"
#include "tiksim/isa/move_args.hpp"

namespace tiksim {
namespace {
constexpr std::uint32_t kScaleBits = 0xFFFFE000;
}

std::uint64_t quant_word(const Quantisation& quantisation) {
  const auto require = [](std::string_view name, int value, int min, int max) {
    if (value >= min && value <= max) return;
    throw RequestError(
        fmt::format("quant_word: {} is {}, but the field holds {} to {}", name, value, min, max));
  };
  require("offset", quantisation.offset, -256, 255);
  require("pre_shift", quantisation.pre_shift, 0, 16);
  const auto field = [](int value, unsigned width, unsigned position) {
    return (static_cast<std::uint64_t>(value) & ((1U << width) - 1)) << position;
  };
  const bool shifts = quantisation.pre_shift > 0;
  return (std::bit_cast<std::uint32_t>(quantisation.scale) & kScaleBits) |
         field(shifts ? quantisation.pre_shift - 1 : 0, 4, 32) | field(shifts ? 1 : 0, 1, 36) |
         field(quantisation.offset, 9, 37) | field(quantisation.is_signed ? 1 : 0, 1, 46);
}

Quantisation unpack_quant_word(std::uint64_t word) {
  const auto field = [&](unsigned width, unsigned position) {
    return static_cast<int>(word >> position & ((1U << width) - 1));
  };
  return {.scale = std::bit_cast<float>(static_cast<std::uint32_t>(word) & kScaleBits),
          .offset = (field(9, 37) ^ 256) - 256,
          .pre_shift = field(1, 36) != 0 ? field(4, 32) + 1 : 0,
          .is_signed = field(1, 46) != 0};
}

}  // namespace tiksim
