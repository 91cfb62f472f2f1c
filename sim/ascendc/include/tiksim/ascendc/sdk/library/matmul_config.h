// The template arguments of the Matmul class.
#pragma once

#include "../basic/tensors.h"
#include "tiksim/ascendc/matmul.hpp"

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are Ascend C's
enum class LayoutMode : uint8_t { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode : uint8_t {
  NONE,
  BATCH_LESS_THAN_L1,
  BATCH_LARGE_THAN_L1,
  SINGLE_LARGE_THAN_L1
};
enum BatchOutMode : uint8_t { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder : uint8_t { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType : uint8_t { INNER_PRODUCT, OUTER_PRODUCT };
enum IterateMode : uint8_t {
  ITERATE_MODE_NORMAL = 1,
  ITERATE_MODE_ALL = 2,
  ITERATE_MODE_BATCH = 4,
  ITERATE_MODE_N_BATCH = 8,
  ITERATE_MODE_DEFAULT = 255
};
enum class MatmulConfigMode : uint8_t {
  CONFIG_NORM,
  CONFIG_MDL,
  CONFIG_SPECIALMDL,
  CONFIG_IBSHARE
};

/// Kernels fill this in by position. Most fields tune the vendor's own code, and do nothing here.
struct MatmulConfig {  // NOLINT(clang-analyzer-optin.performance.Padding)
  bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
  uint32_t basicM = 0, basicN = 0, basicK = 0;
  bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
  uint32_t doMTE2Preload = 0;
  uint32_t singleCoreM = 0, singleCoreN = 0, singleCoreK = 0;
  uint32_t stepM = 0, stepN = 0, baseMN = 0, singleCoreMN = 0;
  bool enUnitFlag = true;
  bool isPerTensor = false, hasAntiQuantOffset = false;
  bool doIBShareNorm = false, doSpecialMDL = false, enableInit = true;
  BatchMode batchMode = BatchMode::NONE;
  bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true;
  bool enableSetTail = true, enableQuantVector = true, enableSetDefineData = true;
  uint8_t iterateMode = ITERATE_MODE_DEFAULT;
  bool enableReuse = true, enableUBReuse = false, enableL1CacheUB = false;
  bool intraBlockPartSum = false;
  IterateOrder iterateOrder = IterateOrder::UNDEF;
  ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
  bool enableDoubleCache = false, isBiasBatch = true, enableStaticPadZeros = false;
  bool isPartialOutput = false, enableMixDualMaster = false, isA2B2Shared = false;
  bool isEnableChannelSplit = false, enableKdimReorderLoad = false, isCO1Shared = false;
  uint32_t sharedCO1BufferSize = 0;
  BatchOutMode bmmOutMode = SINGLE_BATCH;
  bool enableL1BankConflictOptimise = false;
};

struct MatmulShapeParams {
  uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;

  constexpr void put_into(MatmulConfig& config) const {
    config.singleCoreM = singleCoreM;
    config.singleCoreN = singleCoreN;
    config.singleCoreK = singleCoreK;
    config.basicM = basicM;
    config.basicN = basicN;
    config.basicK = basicK;
  }
};

struct MatmulQuantParams {
  bool isPerTensor, hasAntiQuantOffset;

  constexpr void put_into(MatmulConfig& config) const {
    config.isPerTensor = isPerTensor;
    config.hasAntiQuantOffset = hasAntiQuantOffset;
  }
};

struct MatmulBatchParams {
  bool isNBatch;
  BatchMode batchMode;
  bool isBiasBatch = true;
  BatchOutMode bmmOutMode = SINGLE_BATCH;

  constexpr void put_into(MatmulConfig& config) const {
    config.isNBatch = isNBatch;
    config.batchMode = batchMode;
    config.isBiasBatch = isBiasBatch;
  }
};

struct MatmulFuncParams {
  bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
  uint32_t doMTE2Preload;
  IterateOrder iterateOrder;
  ScheduleType scheduleType;
  bool enableReuse = true, enableUBReuse = false, isPartialOutput = false, isA2B2Shared = false;
  bool isEnableChannelSplit = false, enableKdimReorderLoad = false;

  constexpr void put_into(MatmulConfig& config) const {
    config.iterateOrder = iterateOrder;
    config.isPartialOutput = isPartialOutput;
    config.isEnableChannelSplit = isEnableChannelSplit;
  }
};

struct MatmulBiasParams {
  bool enableSetBias = true;

  constexpr void put_into(MatmulConfig& config) const { config.enableSetBias = enableSetBias; }
};

constexpr MatmulConfig GetNormalConfig(bool /*checks*/ = false, bool batch_loop = false,
                                       bool /*by_vector*/ = false,
                                       BatchMode mode = BatchMode::BATCH_LESS_THAN_L1,
                                       bool /*reuses*/ = true,
                                       IterateOrder order = IterateOrder::UNDEF,
                                       ScheduleType /*schedule*/ = {}, bool unit_flag = true,
                                       bool dual_master = false, BatchOutMode /*out*/ = {}) {
  return {.doNorm = true,
          .isNBatch = batch_loop,
          .enUnitFlag = unit_flag,
          .batchMode = mode,
          .iterateOrder = order,
          .enableMixDualMaster = dual_master};
}

constexpr MatmulConfig GetMDLConfig(bool /*checks*/ = false, bool batch_loop = false,
                                    uint32_t preload = 0, bool /*by_vector*/ = false,
                                    bool /*per_tensor*/ = false, bool /*has_offset*/ = false,
                                    bool unit_flag = false, bool /*reuses*/ = true,
                                    bool /*reuses_ub*/ = true, bool /*caches_ub*/ = false,
                                    bool dual_master = false, bool /*reorders_k*/ = false,
                                    bool /*avoids_conflicts*/ = false) {
  return {.doMultiDataLoad = true,
          .isNBatch = batch_loop,
          .doMTE2Preload = preload,
          .enUnitFlag = unit_flag,
          .enableMixDualMaster = dual_master};
}

constexpr MatmulConfig GetSpecialMDLConfig(auto... /*tuning*/) {
  return {.enUnitFlag = false, .doSpecialMDL = true};
}

constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, auto... /*tuning*/) {
  return {.doBasicBlock = true, .basicM = m, .basicN = n, .basicK = k, .enUnitFlag = false};
}

constexpr MatmulConfig GetSpecialBasicConfig(uint32_t m, uint32_t n, uint32_t k, uint32_t single_m,
                                             uint32_t single_n, uint32_t single_k,
                                             auto... /*tuning*/) {
  MatmulConfig config{.doSpecialBasicBlock = true, .enUnitFlag = false};
  MatmulShapeParams{single_m, single_n, single_k, m, n, k}.put_into(config);
  return config;
}

constexpr MatmulConfig GetIBShareNormConfig(auto... /*tuning*/) { return {.doIBShareNorm = true}; }

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig();
inline constexpr MatmulConfig CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128);
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();

template <MatmulConfigMode kMode>
constexpr MatmulConfig GetMMConfig(const auto&... groups) {
  MatmulConfig config = std::array{CFG_NORM, CFG_MDL, GetSpecialMDLConfig(),
                                   CFG_IBSHARE_NORM}[static_cast<size_t>(kMode)];
  (groups.put_into(config), ...);
  return config;
}

/// A tiling that is known when the kernel is compiled. -1 leaves a field to the run.
struct MatmulApiStaticTiling {
#define TIKSIM_FIELD(name) int32_t name = -1;
  TIKSIM_CUBE_FIELDS(TIKSIM_FIELD)
#undef TIKSIM_FIELD
  MatmulConfig cfg = CFG_NORM;
};

namespace AscendC {

using ::CubeFormat;
using ::LayoutMode;

template <TPosition kPosition, CubeFormat kFormat, class Element, bool kTransposable = false,
          LayoutMode kLayout = LayoutMode::NONE, bool kShared = false,
          TPosition kSource = TPosition::GM>
struct MatmulType {
  using T = Element;
  static constexpr TPosition pos = kPosition;
  static constexpr CubeFormat format = kFormat;
  static constexpr bool isTrans = kTransposable;
  static constexpr LayoutMode layout = kLayout;
  static constexpr bool ibShare = kShared;
  static constexpr TPosition srcPos = kSource;
};

template <class T>
struct GetMmDstType {
  using Type = std::conditional_t<sizeof(T) == 1, int32_t, float>;
};
template <class T>
using GetDstType = GetMmDstType<T>;

using MatmulCopyIn = void (*)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t,
                              uint64_t);

template <auto kCopyOut = nullptr, MatmulCopyIn kCopyA = nullptr, MatmulCopyIn kCopyB = nullptr>
struct MatmulCallBackFunc {
  static_assert(kCopyOut == nullptr, "tiksim does not provide a callback that copies C out");
  static constexpr MatmulCopyIn CopyA1Ptr = kCopyA;
  static constexpr MatmulCopyIn CopyB1Ptr = kCopyB;
};

namespace Impl {
inline constexpr int32_t QUEUE_DEPTH = 1;
}  // namespace Impl

namespace Impl::Detail {

#define TIKSIM_POLICY(Name, which)                                            \
  template <const auto&, class, class, class, class, class>                   \
  struct Name {                                                               \
    static constexpr sim::Product::Tiles kTiles = sim::Product::Tiles::which; \
  };
TIKSIM_POLICY(MatmulPolicy, all)
TIKSIM_POLICY(NBuffer33MatmulPolicy, all)
TIKSIM_POLICY(TrianUpperMatmulPolicy, upper)
TIKSIM_POLICY(TrianLowerMatmulPolicy, lower)
#undef TIKSIM_POLICY

}  // namespace Impl::Detail

constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config,
                                                   int32_t l1_bytes = TOTAL_L1_SIZE) {
  MatmulApiStaticTiling tiling{.cfg = config};
  if (config.basicM == 0 || config.basicN == 0 || config.basicK == 0) return tiling;
  const auto known = [](uint32_t size) { return size > 0 ? static_cast<int32_t>(size) : -1; };
  tiling.singleCoreM = known(config.singleCoreM);
  tiling.singleCoreN = known(config.singleCoreN);
  tiling.singleCoreK = known(config.singleCoreK);
  tiling.baseM = known(config.basicM);
  tiling.baseN = known(config.basicN);
  tiling.baseK = known(config.basicK);
  const tiksim::Index a_bits = sim::bytes_of<typename A::T>(8);
  const tiksim::Index b_bits = sim::bytes_of<typename B::T>(8);
  tiling.dbL0A = a_bits * tiling.baseM * tiling.baseK / 4 <= TOTAL_L0A_SIZE ? 2 : 1;
  tiling.dbL0B = b_bits * tiling.baseN * tiling.baseK / 4 <= TOTAL_L0B_SIZE ? 2 : 1;
  tiling.dbL0C = 2 * sizeof(float) * config.basicM * config.basicN <= TOTAL_L0C_SIZE ? 2 : 1;
  tiling.isBias = config.enableSetBias ? 1 : 0;
  tiling.iterateOrder = config.iterateOrder == IterateOrder::ORDER_N ? 1 : 0;
  const int32_t bias_and_words = tiling.baseN * int32_t{sizeof(float) + sizeof(uint64_t)};
  sim::choose_steps(tiling, a_bits, b_bits, l1_bytes - bias_and_words);
  return tiling;
}

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
