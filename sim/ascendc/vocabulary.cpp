// What findings and advice say to an author of Ascend C, in place of the DSL's words.
#include "ascendc/program.hpp"

namespace tiksim::ascendc {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const isa::Vocabulary kVocabulary({
    // Calls
    {"data_move", "DataCopy"},
    {"data_move_pad", "DataCopyPad"},
    {"vconv", "Cast"},
    {"pipe_barrier", "PipeBarrier"},
    {"pipe_barrier({})", "PipeBarrier<PIPE_{}>()"},
    {"set_flag({}, {}, id)", "SetFlag<HardEvent::{}_{}>(id)"},
    {"wait_flag({}, {}, id)", "WaitFlag<HardEvent::{}_{}>(id)"},
    {"block_barrier", "SyncAll"},
    {"cross_core_wait", "CrossCoreWaitFlag"},
    {"cross_core_set(CrossCore::vector_pair, {}, id)", "CrossCoreSetFlag<1, PIPE_{}>(id)"},
    {"cross_core_set(CrossCore::cube_vector, {}, id)", "CrossCoreSetFlag<2, PIPE_{}>(id)"},
    {"sub_block_idx", "GetSubBlockIdx"},

    // Fields and their values
    {"nburst", "blockCount"},
    {"burst", "blockLen"},
    {"src_stride", "srcStride"},
    {"dst_stride", "dstStride"},
    {"src_gap", "srcStride"},
    {"dst_gap", "dstGap"},
    {"left_padding", "leftPadding"},
    {"right_padding", "rightPadding"},
    {"repeat", "repeatTimes"},
    {"dst_blk", "dstBlkStride"},
    {"dst_rep", "dstRepStride"},
    {"src_rep", "srcRepStride"},
    {"event_id", "the event id"},
    {"flag_id", "the flag id"},
    {"nd_num", "ndNum"},
    {"nd_n", "nValue"},
    {"nd_d", "dValue"},
    {"src_n_stride", "srcDValue"},
    {"dst_c0_stride", "dstNzC0Stride"},
    {"dst_n_stride", "dstNzNStride"},
    {"dst_frac_gap", "dstFracGap"},
    {"m_size", "mSize"},
    {"n_size", "nSize"},
    {"unit_flag", "unitFlag"},
    {"UnitFlag::release", "unitFlag = 3"},
    {"UnitFlag::hold", "unitFlag = 2"},
    {"round_mode", "RoundMode"},
    {"none", "CAST_NONE"},
    {"round", "CAST_RINT"},
    {"floor", "CAST_FLOOR"},
    {"ceil", "CAST_CEIL"},
    {"away_zero", "CAST_ROUND"},
    {"to_zero", "CAST_TRUNC"},
    {"odd", "CAST_ODD"},

    // Fixes
    {"i32 to f16 needs a deqscale, and no other conversion takes one",
     "int32_t to half needs a scale. Call SetDeqScale first"},
    {"this mode joins the cores of one block, and needs launch_mixed",
     "this mode joins the cores of one block, and needs a mixed kernel, such as __mix__(1, 2)"},
    {"vector_pair is for the two vector cores. A cube core uses cube_vector",
     "mode 1 is for the two vector cores. A cube core uses mode 2"},
    {"The first mmad into an accumulator needs .accumulate = false",
     "The first Mmad into an accumulator needs cmatrixInitVal = true"},
    {"Before atomic adds, clear the tensor or declare it with .zeroed = true",
     "Before atomic adds, clear the memory with aclrtMemset or InitOutput"},
    {"Set it first, with vcmp or mov_tensor_to_cmpmask",
     "Set it first, with Compare or SetCmpMask"},
    {"Raise thread_num, or use a ring", "Give its queue more buffers in InitBuffer"},
    {"leave it to automatic synchronisation", "let a queue do it"},
    {"A tensor takes {.address = ...}",
     "The order and the sizes of InitBuffer decide the addresses"},
});

}  // namespace tiksim::ascendc
