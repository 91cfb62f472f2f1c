// Positions, events and constants.
#pragma once

#include "language.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
enum class CubeFormat {
  ND,
  NZ,
  ZN,
  ZZ,
  NN,
  ND_ALIGN,
  SCALAR,
  VECTOR,
  ROW_MAJOR = ND,
  COLUMN_MAJOR = 8
};

namespace AscendC {

namespace sim = tiksim::ascendc;
using ::int4b_t;

template <class T>
using PrimT = T;

inline constexpr int32_t MIX = 0;
inline constexpr int32_t AIC = 1;
inline constexpr int32_t AIV = 2;

inline constexpr int32_t BLOCK_CUBE = 16;
inline constexpr uint8_t BRCB_BROADCAST_NUMBER = 8;
inline constexpr int32_t DEFAULT_BLK_NUM = 8;
inline constexpr int32_t DEFAULT_BLK_STRIDE = 1;
inline constexpr int32_t DEFAULT_C0_SIZE = 32;
inline constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1;
inline constexpr uint8_t DEFAULT_DATA_COPY_STRIDE = 0;
inline constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
inline constexpr uint32_t F32_INF = 0x7F800000;
inline constexpr uint32_t F32_NEG_INF = 0xFF800000;
inline constexpr int32_t K_MAX_DIM = 8;
inline constexpr uint64_t MASK_PLACEHOLDER = 0;
inline constexpr uint8_t MAX_REPEAT_TIMES = 255;
inline constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;
inline constexpr int32_t ONE_BLK_FLOAT_NUM = 8;
inline constexpr uint16_t ONE_BLK_SIZE = 32;
inline constexpr uint16_t ONE_BLOCK_SIZE = 32;
inline constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
inline constexpr uint8_t PAD_SIZE = 4;
inline constexpr uint32_t TMP_UB_OFFSET = 184 * 1024;
inline constexpr uint32_t TOTAL_L0A_SIZE = 64 * 1024;
inline constexpr uint32_t TOTAL_L0B_SIZE = 64 * 1024;
inline constexpr uint32_t TOTAL_L0C_SIZE = 128 * 1024;
inline constexpr uint32_t TOTAL_L1_SIZE = 512 * 1024 - 128;
inline constexpr uint32_t TOTAL_UB_SIZE = 192 * 1024;
inline constexpr uint32_t TOTAL_VEC_LOCAL_SIZE = TMP_UB_OFFSET;

enum class TPosition : int32_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  SPM,
  SHM = SPM,
  TSCM,
  C2PIPE2GM,
  C2PIPE2LOCAL,
  MAX
};
using QuePosition = TPosition;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

constexpr Hardware GetPhyType(TPosition position) {
  using enum TPosition;
  // clang-format off
  switch (position) {
    case GM:                                     return Hardware::GM;
    case A1: case B1: case C1: case SPM: case TSCM: return Hardware::L1;
    case A2:                                     return Hardware::L0A;
    case B2:                                     return Hardware::L0B;
    case C2:                                     return Hardware::BIAS;
    case CO1:                                    return Hardware::L0C;
    case C2PIPE2GM: case C2PIPE2LOCAL:           return Hardware::FIXBUF;
    default:                                     return Hardware::UB;
  }
  // clang-format on
}

/// The high digit is the pipe that sets the flag, and the low digit the pipe that waits.
enum class HardEvent : uint8_t {
#define TIKSIM_EVENT(from, to) from##_##to = (PIPE_##from << 4 | PIPE_##to)
#define TIKSIM_BOTH_WAYS(one, other) TIKSIM_EVENT(one, other), TIKSIM_EVENT(other, one)
  TIKSIM_EVENT(V, V),
  TIKSIM_EVENT(FIX, FIX),
  TIKSIM_BOTH_WAYS(S, V),
  TIKSIM_BOTH_WAYS(S, MTE2),
  TIKSIM_BOTH_WAYS(S, MTE3),
  TIKSIM_EVENT(M, S),
  TIKSIM_EVENT(FIX, S),
  TIKSIM_BOTH_WAYS(V, M),
  TIKSIM_BOTH_WAYS(V, MTE1),
  TIKSIM_BOTH_WAYS(V, MTE2),
  TIKSIM_BOTH_WAYS(V, MTE3),
  TIKSIM_BOTH_WAYS(M, MTE1),
  TIKSIM_BOTH_WAYS(M, MTE2),
  TIKSIM_BOTH_WAYS(M, FIX),
  TIKSIM_BOTH_WAYS(MTE1, MTE2),
  TIKSIM_BOTH_WAYS(MTE1, MTE3),
  TIKSIM_BOTH_WAYS(MTE1, FIX),
  TIKSIM_BOTH_WAYS(MTE2, MTE3),
  TIKSIM_BOTH_WAYS(MTE2, FIX),
  TIKSIM_BOTH_WAYS(MTE3, FIX),
#undef TIKSIM_BOTH_WAYS
#undef TIKSIM_EVENT
};

using TEventID = int8_t;

enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };

}  // namespace AscendC

namespace matmul {
using namespace AscendC;
}  // namespace matmul
// NOLINTEND(readability-identifier-naming)

namespace tiksim::ascendc {

constexpr Buffer buffer_at(AscendC::TPosition position) {
  using enum Buffer;
  constexpr std::array kBuffersByHardware{GM, UB, L1, L0A, L0B, L0C, BT, FB};
  return kBuffersByHardware[static_cast<std::size_t>(AscendC::GetPhyType(position))];
}

constexpr Event event_of(AscendC::HardEvent event) {
  const auto digits = static_cast<unsigned>(event);
  return {static_cast<Pipe>(digits >> 4U), static_cast<Pipe>(digits & 15U)};
}

/// A scalar argument, which takes its type from the tensors.
template <class T>
using Scalar = std::type_identity_t<T>;

/// Some kernels pass a call as a function pointer of the vendor's exact type. The form that serves
/// them takes its `dst` as this, which no ordinary call deduces.
template <class Parameter, class Tensor>
concept ByPointer = std::is_same_v<Parameter, const Tensor&>;
#define TIKSIM_CALLER ::tiksim::ascendc::Line::before(__builtin_return_address(0))

/// The `mask` of a vector call: a count of lanes, or two words of bits with the low word first.
class Lanes {
 public:
  template <class T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T>
  Lanes(T count) : mask_(static_cast<Index>(count)) {}
  Lanes(const std::uint64_t* words) : mask_(words[1], words[0]) {}

  Mask operator()(bool sets_mask) const { return sets_mask ? mask_ : kKeepMask; }

 private:
  Mask mask_;
};

}  // namespace tiksim::ascendc
