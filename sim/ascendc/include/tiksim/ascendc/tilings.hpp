// The tiling structs of the high-level library, as a kernel sees them. The lists of fields also
// make the host's classes. Apart from TCubeTiling they hold little more than shapes, since each
// function here finds its own pieces.
#pragma once

#include <cstdint>

// clang-format off
#define TIKSIM_CUBE_FIELDS(X) \
  X(usedCoreNum) X(M) X(N) X(Ka) X(Kb) X(singleCoreM) X(singleCoreN) X(singleCoreK) X(baseM) \
  X(baseN) X(baseK) X(depthA1) X(depthB1) X(stepM) X(stepN) X(isBias) X(transLength) \
  X(iterateOrder) X(shareMode) X(shareL1Size) X(shareL0CSize) X(shareUbSize) X(batchM) X(batchN) \
  X(singleBatchM) X(singleBatchN) X(stepKa) X(stepKb) X(depthAL1CacheUB) X(depthBL1CacheUB) \
  X(dbL0A) X(dbL0B) X(dbL0C) X(ALayoutInfoB) X(ALayoutInfoS) X(ALayoutInfoN) X(ALayoutInfoG) \
  X(ALayoutInfoD) X(BLayoutInfoB) X(BLayoutInfoS) X(BLayoutInfoN) X(BLayoutInfoG) \
  X(BLayoutInfoD) X(CLayoutInfoB) X(CLayoutInfoS1) X(CLayoutInfoN) X(CLayoutInfoG) \
  X(CLayoutInfoS2) X(BatchNum) X(mxTypePara)
#define TIKSIM_SOFTMAX_FIELDS(X) \
  X(srcM) X(srcK) X(srcSize) X(outMaxM) X(outMaxK) X(outMaxSize) X(splitM) X(splitK) \
  X(splitSize) X(reduceM) X(reduceK) X(reduceSize) X(rangeM) X(tailM) X(tailSplitSize) \
  X(tailReduceSize)
#define TIKSIM_NORM_FIELDS(X) \
  X(bLength) X(sLength) X(hLength) X(originalHLength) X(inputXSize) X(meanVarSize)
#define TIKSIM_RMS_NORM_FIELDS(X) \
  X(bLength) X(sLength) X(hLength) X(originalHLength) X(mainBshLength) X(mainBsLength) \
  X(mainBsLengthAlign) X(loopRound) X(inputTailPos) X(tailBshLength) X(tailBsLength) \
  X(reciprocalOfHLength)
#define TIKSIM_SEPARATE_NORM_FIELDS(X) \
  X(aLength) X(rLength)
#define TIKSIM_PAD_FIELDS(X) \
  X(srcHeight) X(srcWidth) X(srcOriWidth) X(widthWithoutLastBlock)
#define TIKSIM_TOPK_FIELDS(X) \
  X(tmpLocalSize) X(allDataSize)

#define TIKSIM_TILINGS(X) \
  X(TCubeTiling, TIKSIM_CUBE_FIELDS) \
  X(SoftMaxTiling, TIKSIM_SOFTMAX_FIELDS) \
  X(LogSoftMaxTiling, TIKSIM_SOFTMAX_FIELDS) \
  X(LayerNormTiling, TIKSIM_NORM_FIELDS) \
  X(DeepNormTiling, TIKSIM_NORM_FIELDS) \
  X(RmsNormTiling, TIKSIM_RMS_NORM_FIELDS) \
  X(LayerNormSeparateTiling, TIKSIM_SEPARATE_NORM_FIELDS) \
  X(PadTiling, TIKSIM_PAD_FIELDS) \
  X(UnPadTiling, TIKSIM_PAD_FIELDS) \
  X(TopkTiling, TIKSIM_TOPK_FIELDS)
// clang-format on

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are Ascend C's
namespace AscendC::tiling {

#define TIKSIM_FIELD(name) std::int32_t name = 0;
#define TIKSIM_STRUCT(Name, FIELDS) \
  struct alignas(8) Name {          \
    FIELDS(TIKSIM_FIELD)            \
  };
TIKSIM_TILINGS(TIKSIM_STRUCT)
#undef TIKSIM_STRUCT
#undef TIKSIM_FIELD

}  // namespace AscendC::tiling
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
