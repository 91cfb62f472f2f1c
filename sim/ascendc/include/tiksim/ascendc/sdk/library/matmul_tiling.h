// The host's classes that choose a tiling for Matmul.
#pragma once

#include "../tiling/platform/platform_ascendc.h"
#include "host_tilings.h"
#include "tiksim/ascendc/matmul.hpp"

// NOLINTBEGIN(readability-identifier-naming, performance-enum-size): these are Ascend C's
namespace matmul_tiling {

#ifndef __CCE_AICORE__
using half = double;  // As in the vendor's header for the host, although the size is wrong.
#endif

/// The numbers are those of `ge::DataType`, since projects cast one to the other.
enum class DataType : int32_t {
  DT_FLOAT = 0,
  DT_FLOAT16 = 1,
  DT_INT8 = 2,
  DT_INT32 = 3,
  DT_UINT8 = 4,
  DT_INT16 = 6,
  DT_UINT16 = 7,
  DT_UINT32 = 8,
  DT_INT64 = 9,
  DT_UINT64 = 10,
  DT_BF16 = 27,
  DT_UNDEFINED = 28,
  DT_INT4 = 29,
  DT_BFLOAT16 = 33,
  DT_MAX = 40
};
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
  MAX
};
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, ROW_MAJOR = ND };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32 };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

struct PlatformInfo {
  platform_ascendc::SocVersion socVersion = {};
  uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
  MatmulConfigParams(int32_t type = 1, bool caches_ub = false, ScheduleType schedule = {},
                     MatrixTraverse order = {}, bool by_vector = false)
      : mmConfigType(type),
        enableL1CacheUB(caches_ub),
        scheduleType(schedule),
        traverse(order),
        enVecND2NZ(by_vector) {}

  int32_t mmConfigType;
  bool enableL1CacheUB;
  ScheduleType scheduleType;
  MatrixTraverse traverse;
  bool enVecND2NZ;
};

/// Each setter gives 0, and `GetTiling` gives -1 where no tiling fits.
class MatmulApiTilingBase {
 public:
  MatmulApiTilingBase()
      : MatmulApiTilingBase(*platform_ascendc::PlatformAscendCManager::GetInstance()) {}
  explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC& platform) {
    using enum platform_ascendc::CoreMemType;
    for (const auto& [memory, size] : {std::pair{L1, &wish_.l1},
                                       {L0_A, &wish_.l0a},
                                       {L0_B, &wish_.l0b},
                                       {L0_C, &wish_.l0c},
                                       {UB, &wish_.ub},
                                       {BT, &wish_.bias_table}}) {
      uint64_t bytes = 0;
      platform.GetCoreMemSize(memory, bytes);
      *size = static_cast<tiksim::Index>(bytes);
    }
  }
  explicit MatmulApiTilingBase(const PlatformInfo& platform) : MatmulApiTilingBase() {
    SetBufferSpace(static_cast<int32_t>(platform.l1Size), static_cast<int32_t>(platform.l0CSize),
                   static_cast<int32_t>(platform.ubSize));
  }

  int32_t SetAType(TPosition /*position*/, CubeFormat /*format*/, DataType type,
                   bool transposed = false) {
    wish_.a_transposed = transposed;
    return set(wish_.a_bits, bits_of(type));
  }
  int32_t SetBType(TPosition /*position*/, CubeFormat /*format*/, DataType type,
                   bool transposed = false) {
    wish_.b_transposed = transposed;
    return set(wish_.b_bits, bits_of(type));
  }
  int32_t SetCType(TPosition position, CubeFormat /*format*/, DataType type) {
    wish_.c_in_ub = position >= TPosition::VECIN && position <= TPosition::VECCALC;
    return set(wish_.c_bits, bits_of(type));
  }
  int32_t SetDequantType(DequantType type) {
    return set(wish_.has_quant_words, type == DequantType::TENSOR);
  }
  int32_t EnableBias(bool on = false) { return set(wish_.has_bias, on); }
  int32_t SetBias(bool on = false) { return EnableBias(on); }

  int32_t SetShape(int32_t m, int32_t n, int32_t k) { return set(wish_.shape, {m, n, k}); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
    return set_all({&plain_.M, &plain_.N, &plain_.Ka, &plain_.Kb}, {m, n, ka, kb});
  }
  int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    return set_all({&plain_.ALayoutInfoB, &plain_.ALayoutInfoS, &plain_.ALayoutInfoN,
                    &plain_.ALayoutInfoG, &plain_.ALayoutInfoD},
                   {b, s, n, g, d});
  }
  int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
    return set_all({&plain_.BLayoutInfoB, &plain_.BLayoutInfoS, &plain_.BLayoutInfoN,
                    &plain_.BLayoutInfoG, &plain_.BLayoutInfoD},
                   {b, s, n, g, d});
  }
  int32_t SetCLayout(int32_t b, int32_t s1, int32_t n, int32_t g, int32_t s2) {
    return set_all({&plain_.CLayoutInfoB, &plain_.CLayoutInfoS1, &plain_.CLayoutInfoN,
                    &plain_.CLayoutInfoG, &plain_.CLayoutInfoS2},
                   {b, s1, n, g, s2});
  }
  int32_t SetBatchInfoForNormal(int32_t of_a, int32_t of_b, int32_t m, int32_t n, int32_t k) {
    SetALayout(of_a, m, 1, 1, k);
    SetBLayout(of_b, n, 1, 1, k);
    SetCLayout(std::max(of_a, of_b), m, 1, 1, n);
    return SetBatchNum(std::max(of_a, of_b));
  }
  int32_t SetBatchNum(int32_t count) { return set(plain_.BatchNum, count); }

  int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
    return set(wish_.base, {m, n, k});
  }
  int32_t SetSplitRange(int32_t most_m = -1, int32_t most_n = -1, int32_t most_k = -1,
                        int32_t least_m = -1, int32_t least_n = -1, int32_t least_k = -1) {
    wish_.most_base = {most_m, most_n, most_k};
    return set(wish_.least_base, {least_m, least_n, least_k});
  }
  int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0c = -1, int32_t ub = -1, int32_t table = -1) {
    for (const auto& [given, size] : {std::pair{l1, &wish_.l1},
                                      {l0c, &wish_.l0c},
                                      {ub, &wish_.ub},
                                      {table, &wish_.bias_table}}) {
      if (given > 0) *size = std::min<tiksim::Index>(*size, given);
    }
    return 0;
  }
  int32_t SetTraverse(MatrixTraverse order) {
    if (order != MatrixTraverse::NOSET) wish_.order = order == MatrixTraverse::FIRSTN ? 1 : 0;
    return 0;
  }
  void SetMatmulConfigParams(const MatmulConfigParams& params) { SetTraverse(params.traverse); }
  void SetMatmulConfigParams(int32_t /*type*/ = 1, bool /*caches_ub*/ = false,
                             ScheduleType /*schedule*/ = {}, MatrixTraverse order = {},
                             bool /*by_vector*/ = false) {
    SetTraverse(order);
  }
  // These do not change which tiling is best here.
  int32_t SetBiasType(TPosition /*position*/, CubeFormat /*format*/, DataType /*type*/) {
    return 0;
  }
  int32_t SetMadType(MatrixMadType /*type*/) { return 0; }
  int32_t SetDoubleBuffer(auto... /*wishes*/) { return 0; }

  int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling) {
    tiksim::ascendc::TilingWish wish = wish_;
    // Either shape stands for the other, where that is not given.
    const std::array whole{&plain_.M, &plain_.N, &plain_.Ka};
    for (size_t axis = 0; axis < whole.size(); ++axis) {
      if (wish.shape[axis] <= 0) wish.shape[axis] = *whole[axis];
      if (wish.shape[axis] <= 0) wish.shape[axis] = wish.single[axis];
      if (*whole[axis] <= 0) *whole[axis] = static_cast<int32_t>(wish.shape[axis]);
    }
    if (plain_.Kb <= 0) plain_.Kb = plain_.Ka;
    if (!tiksim::ascendc::choose_tiling(wish, plain_)) return -1;
    tiling = plain_;
    return 0;
  }
  int64_t GetTiling(optiling::TCubeTiling& tiling) {
    if (GetTiling(plain_) == -1) return -1;
    tiling = plain_;
    return 0;
  }
  int32_t GetBaseM() const { return plain_.baseM; }
  int32_t GetBaseN() const { return plain_.baseN; }
  int32_t GetBaseK() const { return plain_.baseK; }

 protected:
  template <class T>
  static int32_t set(T& field, const std::type_identity_t<T>& value) {
    field = value;
    return 0;
  }

  tiksim::ascendc::TilingWish wish_;
  AscendC::tiling::TCubeTiling plain_;

 private:
  static int32_t set_all(std::initializer_list<int32_t*> fields,
                         std::initializer_list<int32_t> values) {
    for (const int32_t* value = values.begin(); int32_t* field : fields) *field = *value++;
    return 0;
  }
  static tiksim::Index bits_of(DataType type) {
    using enum DataType;
    if (type == DT_INT4) return 4;
    if (type == DT_INT8 || type == DT_UINT8) return 8;
    return type == DT_FLOAT16 || type == DT_BF16 || type == DT_BFLOAT16 ? 16 : 32;
  }
};

class MatmulApiTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

class BatchMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t SetDim(int32_t cores) { return set(wish_.cores, cores); }
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
    return set(wish_.single, {m, n, k});
  }
  int32_t SetSingleRange(int32_t most_m = -1, int32_t most_n = -1, int32_t most_k = -1,
                         int32_t least_m = -1, int32_t least_n = -1, int32_t least_k = -1) {
    wish_.most_single = {most_m, most_n, most_k};
    return set(wish_.least_single, {least_m, least_n, least_k});
  }
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) {
    return set(wish_.single_unit, {m, n, k});
  }
  void EnableMultiCoreSplitK(bool on) { wish_.splits_k = on; }
  void SetSplitK(bool on) { EnableMultiCoreSplitK(on); }

  int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) const {
    m = plain_.singleCoreM;
    n = plain_.singleCoreN;
    k = plain_.singleCoreK;
    return m > 0 ? 0 : -1;
  }
  int32_t GetCoreNum(int32_t& cores, int32_t& along_m, int32_t& along_n) const {
    if (plain_.singleCoreM == 0) return -1;
    cores = plain_.usedCoreNum;
    along_m = static_cast<int32_t>(tiksim::ceil_div(plain_.M, plain_.singleCoreM));
    along_n = static_cast<int32_t>(tiksim::ceil_div(plain_.N, plain_.singleCoreN));
    return 0;
  }
};

}  // namespace matmul_tiling
// NOLINTEND(readability-identifier-naming, performance-enum-size)
