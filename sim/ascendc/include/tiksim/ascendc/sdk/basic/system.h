// Where a kernel runs, its workspace, scalar helpers, and debugging.
#pragma once

#include <bit>
#include <cassert>

#include "vector.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
inline uint8_t* GetSysWorkSpacePtr() { return tiksim::ascendc::system_workspace(); }

namespace AscendC {

using ::GetSysWorkSpacePtr;

inline int64_t GetBlockNum() { return block_num; }
inline int64_t GetSubBlockIdx() { return sim::sub_block_index(); }
inline int64_t GetSubBlockNum() { return sim::sub_blocks(); }
inline int64_t GetTaskRatio() { return sim::sub_blocks(); }
inline int64_t GetTaskRation() { return sim::sub_blocks(); }
/// The vector cores of a mixed launch are numbered through all blocks.
inline int64_t GetBlockIdx() { return block_idx * GetSubBlockNum() + GetSubBlockIdx(); }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
inline void GetArchVersion(uint32_t& version) { version = __CCE_AICORE__; }
inline void InitSocState() { sim::reset_registers(); }

inline int64_t GetSystemCycle(TIKSIM_HERE) {
  sim::note("it gives 0, since a launch is timed after it has run", at("GetSystemCycle"));
  return 0;
}
inline void ICachePreLoad(int64_t /*length*/, TIKSIM_HERE) {
  sim::note("the instruction cache is not modelled", at("ICachePreLoad"));
}

inline void SetSysWorkspace(uint8_t* start) {
  if (sim::system_workspace() == nullptr) sim::system_workspace() = start;
}
inline void SetSysWorkSpace(uint8_t* start) { SetSysWorkspace(start); }
inline void SetSysWorkspaceForce(uint8_t* start) { sim::system_workspace() = start; }
/// As on the chip, the argument is not used.
inline uint8_t* GetUserWorkspace(uint8_t* /*workspace*/) {
  return sim::system_workspace() + sim::kSystemWorkspaceBytes;
}

// Scalars

template <class T, class U>
constexpr T CeilDivision(T value, U divisor) {
  return divisor == 0 ? 0 : (value + divisor - 1) / divisor;
}
template <std::integral T, std::integral U>
constexpr T Ceil(T value, U divisor) {
  return CeilDivision(value, divisor);
}
constexpr uint32_t DivCeil(uint32_t value, uint32_t divisor) {
  return CeilDivision(value, divisor);
}
constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return DivCeil(value, unit) * unit; }

template <sim::Number T>
float ToFloat(const T& value) {
  return value;
}
inline bfloat16_t ToBfloat16(float value) { return value; }
inline bfloat16_t Cast(float value) { return value; }
inline float Cast(bfloat16_t value) { return value; }

template <class From, class To, RoundMode kMode>
To ScalarCast(From value) {
  To result;
  sim::round_scalar(value, static_cast<tiksim::Round>(kMode), sim::dtype_for<To>(), &result);
  return result;
}
template <class From, class To, RoundMode kMode>
To Cast(From value) {
  return ScalarCast<From, To, kMode>(value);
}

template <class T, class U>
U GetScalarBitcodeValue(T value) {
  U bits{};
  std::memcpy(static_cast<void*>(&bits), &value, std::min(sizeof(T), sizeof(U)));
  return bits;
}

template <int kBit>
int64_t GetBitCount(uint64_t bits) {
  return std::popcount(kBit != 0 ? bits : ~bits);
}
template <int kBit>
int64_t ScalarGetCountOfValue(uint64_t bits) {
  return GetBitCount<kBit>(bits);
}
inline int64_t CountLeadingZero(uint64_t bits) { return std::countl_zero(bits); }
inline int64_t ScalarCountLeadingZero(uint64_t bits) { return std::countl_zero(bits); }
/// The lowest bit that equals `kBit`, or -1.
template <int kBit>
int64_t GetSFFValue(uint64_t bits) {
  return __builtin_ffsll(static_cast<int64_t>(kBit != 0 ? bits : ~bits)) - 1;
}
template <int kBit>
int64_t ScalarGetSFFValue(uint64_t bits) {
  return GetSFFValue<kBit>(bits);
}

// Debugging

/// The vendor's `printf` takes any integer for `%d` or `%ld`, and a half for `%f`.
template <class T>
auto printable(const T& value) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return static_cast<int64_t>(value);
  } else if constexpr (sim::Number<T>) {
    return static_cast<double>(value);
  } else {
    return value;
  }
}

template <class... Values>
void printf(const char* format, const Values&... values) {
  std::printf(format, printable(values)..., 0);
}
template <class... Values>
void PRINTF(const char* format, const Values&... values) {
  AscendC::printf(format, values...);
}

template <template <class> class Tensor, class T>
void DumpTensor(const Tensor<T>& tensor, uint32_t label, uint32_t count,
                const ShapeInfo& /*shape*/ = {}, TIKSIM_HERE) {
  sim::dump(tensor, label, count, at("DumpTensor"));
}
template <template <class> class Tensor, class T>
void DumpAccChkPoint(const Tensor<T>& tensor, uint32_t label, uint32_t offset, uint32_t count,
                     TIKSIM_HERE) {
  sim::dump(tensor[offset], label, count, at("DumpAccChkPoint"));
}

inline void Trap(TIKSIM_HERE) { sim::fail_assertion("the kernel gave up", at("Trap")); }

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)

inline void icache_preload(int64_t length, TIKSIM_HERE) { AscendC::ICachePreLoad(length, at); }

template <class T>
void asc_dump_gm(T* start, uint32_t label, uint32_t count, TIKSIM_HERE) {
  tiksim::ascendc::dump({{.dtype = tiksim::ascendc::dtype_for<T>()}, start, true}, label, count,
                        at("asc_dump_gm"));
}

// In these buffers a pointer is only an address.
#define TIKSIM_DUMP(name, buffer)                                                                 \
  template <class T>                                                                              \
  void name(T* start, uint32_t label, uint32_t count, TIKSIM_HERE) {                              \
    using namespace tiksim::ascendc;                                                              \
    dump({operand_at(tiksim::Buffer::buffer, std::bit_cast<tiksim::Index>(start), dtype_for<T>(), \
                     at(#name))},                                                                 \
         label, count, at(#name));                                                                \
  }
TIKSIM_DUMP(asc_dump_l1buf, L1)
TIKSIM_DUMP(asc_dump_cbuf, L0C)
#undef TIKSIM_DUMP

// As in a build for the board, these are not even compiled.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(...)
#define DEBUG_CODE(...)

#define ascendc_assert(condition, ...)                                                           \
  ((condition) ? void()                                                                          \
               : (__VA_OPT__(::AscendC::printf(__VA_ARGS__), )::tiksim::ascendc::fail_assertion( \
                     #condition " is false", {__FILE__, __LINE__, "assert"})))
#define ASCENDC_REPORT_NOT_SUPPORT(condition, ...) ascendc_assert(condition)

// A kernel's `assert` may have a message. The `assert.h` beside kernel_operator.h keeps it so.
#undef assert
#define assert ascendc_assert
