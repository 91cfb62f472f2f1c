// What host code can ask about the chip. The answers come from the simulated one.
#pragma once

#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
namespace fe {
enum class LocalMemType : uint8_t { L0_A, L0_B, L0_C, L1, L2, UB, HBM };

class PlatFormInfos {
 public:
  uint32_t GetCoreNum() const;
  void GetLocalMemSize(LocalMemType type, uint64_t& bytes) const;
};

}  // namespace fe

enum class NpuArch : uint16_t {
  DAV_1001 = 1001,
  DAV_2002 = 2002,
  DAV_2201 = 2201,
  DAV_3002 = 3002,
  DAV_3510 = 3510,
  DAV_3003 = 3003,
  DAV_3113 = 3113,
  DAV_5102 = 5102,
  DAV_RESV = 0xFFFF
};

namespace platform_ascendc {

enum class CoreMemType : uint8_t { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class SocVersion : int32_t {
  ASCEND910,
  ASCEND910B,
  ASCEND310P,
  ASCEND310B,
  ASCEND910_93,
  ASCEND910_95,
  ASCEND950 = ASCEND910_95,
  KIRINX90,
  KIRIN9030,
  RESERVED_VERSION = 99999
};

class PlatformAscendC {
 public:
  explicit PlatformAscendC(const fe::PlatFormInfos* /*platform*/) {}

  uint32_t GetCoreNumAic() const;
  uint32_t GetCoreNumAiv() const;
  uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
  void GetCoreMemSize(CoreMemType type, uint64_t& bytes) const;
  uint32_t GetLibApiWorkSpaceSize() const;
  SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }
  NpuArch GetCurNpuArch() const { return NpuArch::DAV_2201; }
  uint32_t GetCoreNumVector() const { return 0; }
  /// The blocks of a mixed launch whose vector cores take `slices` pieces of work.
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
    const uint32_t ratio = cubes == 0 || vectors < cubes ? 1 : vectors / cubes;
    return (slices + ratio - 1) / ratio;
  }
  uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
    return CalcTschBlockDim(slices, cubes, vectors);
  }
};

class PlatformAscendCManager {
 public:
  static PlatformAscendC* GetInstance(const char* /*soc*/ = nullptr) {
    static PlatformAscendC platform(nullptr);
    return &platform;
  }
};

}  // namespace platform_ascendc

inline uint32_t fe::PlatFormInfos::GetCoreNum() const {
  return platform_ascendc::PlatformAscendC(this).GetCoreNum();
}
inline void fe::PlatFormInfos::GetLocalMemSize(LocalMemType type, uint64_t& bytes) const {
  platform_ascendc::PlatformAscendC(this).GetCoreMemSize(
      static_cast<platform_ascendc::CoreMemType>(type), bytes);
}
// NOLINTEND(readability-identifier-naming)
