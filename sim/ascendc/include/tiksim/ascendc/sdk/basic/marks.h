// The scalar cache, and the calls by which cores meet through marks in GM.
#pragma once

#include "sync.h"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
namespace AscendC {

enum class CacheLine : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

template <class T, CacheLine kLines, DcciDst kTarget = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& element, TIKSIM_HERE) {
  if (kTarget == DcciDst::CACHELINE_UB) return;
  sim::clean_cache(kLines == CacheLine::SINGLE_CACHE_LINE ? sim::Address(element) : sim::Address{},
                   at("DataCacheCleanAndInvalid"));
}

/// UB is not cached, but the whole cache may be asked for through any tensor.
template <class T, CacheLine kLines, DcciDst kTarget>
void DataCacheCleanAndInvalid(const LocalTensor<T>& /*element*/, TIKSIM_HERE) {
  if (kLines == CacheLine::ENTIRE_DATA_CACHE && kTarget != DcciDst::CACHELINE_UB)
    sim::clean_cache({}, at("DataCacheCleanAndInvalid"));
}

template <class T>
void DataCachePreload(const GlobalTensor<uint64_t>& /*tensor*/, T /*offset*/, TIKSIM_HERE) {
  sim::note("it is left out, so the first read of the line takes its full time",
            at("DataCachePreload"));
}

template <MemDsbT>
void DataSyncBarrier(TIKSIM_HERE) {
  sim::data_barrier(at("DataSyncBarrier"));
}

template <class T>
T ReadGmByPassDCache(T* element, TIKSIM_HERE) {
  std::remove_cv_t<T> value{};
  sim::read_element({{.dtype = sim::dtype_for<decltype(value)>()},
                     const_cast<decltype(value)*>(element),
                     true,
                     true},
                    &value, sizeof value, at("ReadGmByPassDCache"));
  return value;
}

template <class T>
void WriteGmByPassDCache(T* element, std::type_identity_t<T> value, TIKSIM_HERE) {
  sim::write_element({{.dtype = sim::dtype_for<T>()}, element, true, true}, &value, sizeof value,
                     at("WriteGmByPassDCache"));
}

/// Waits until the last signal was taken, and gives the next.
template <bool = true>
void IBSet(const GlobalTensor<int32_t>& marks, const LocalTensor<int32_t>& copy, int32_t core,
           int32_t event, TIKSIM_HERE) {
  sim::flip_mark(marks, sim::Address(copy).local, core, event, 0, at("IBSet"));
}

template <bool = true>
void IBWait(const GlobalTensor<int32_t>& marks, const LocalTensor<int32_t>& copy, int32_t core,
            int32_t event, TIKSIM_HERE) {
  sim::flip_mark(marks, sim::Address(copy).local, core, event, 1, at("IBWait"));
}

/// A meeting of all vector cores is run as the form with no workspace, which leaves these
/// untouched.
template <bool = true>
void SyncAll(const GlobalTensor<int32_t>& marks, const LocalTensor<int32_t>& copy,
             int32_t cores = 0, TIKSIM_HERE) {
  if (cores != 0 && cores != block_num * sim::sub_blocks())
    return sim::meet_by_marks(marks, sim::Address(copy).local, cores, at("SyncAll"));
  sim::note("it is timed as the form with no workspace, which is faster", at("SyncAll"));
  sim::sync_all(true, at("SyncAll"));
}

inline void InitDetermineComputeWorkspace(const GlobalTensor<int32_t>& marks,
                                          const LocalTensor<int32_t>& copy, TIKSIM_HERE) {
  sim::start_turns(marks, copy, at("InitDetermineComputeWorkspace"));
}
inline void WaitPreBlock(const GlobalTensor<int32_t>& marks, const LocalTensor<int32_t>& copy,
                         TIKSIM_HERE) {
  sim::wait_for_turn(marks, copy, at("WaitPreBlock"));
}
inline void NotifyNextBlock(const GlobalTensor<int32_t>& marks, const LocalTensor<int32_t>& copy,
                            TIKSIM_HERE) {
  sim::end_turn(marks, copy, at("NotifyNextBlock"));
}

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE };

/// Some vector cores wait for some others. Each of those counts its arrivals in a line of its own.
template <PipeMode>
class GroupBarrier {
 public:
  GroupBarrier(uint8_t* workspace, uint32_t arriving, uint32_t waiting, TIKSIM_HERE)
      : workspace_(workspace), arriving_(arriving), waiting_(waiting) {
    const int64_t own = block_idx * sim::sub_blocks() + sim::sub_block_index();
    sim::declare_marks({{.dtype = tiksim::DType::i32}, workspace, true}, at("GroupBarrier"));
    if (sim::on_vector_core() && own < arriving) WriteGmByPassDCache(mark(own), 0, at);
    SyncAll(at);
  }

  void Arrive(uint32_t index, TIKSIM_HERE) {
    PipeBarrier<PIPE_ALL>(at);
    WriteGmByPassDCache(mark(index), ++arrivals_, at);
  }
  void Wait(uint32_t /*index*/, TIKSIM_HERE) {
    ++waits_;
    for (uint32_t other = 0; other < arriving_; ++other) {
      while (ReadGmByPassDCache(mark(other), at) < waits_) {
      }
    }
  }
  uint64_t GetWorkspaceLen() const { return kLineBytes * std::max(arriving_, waiting_); }

 private:
  static constexpr uint64_t kLineBytes = 512;

  int32_t* mark(uint64_t index) const {
    return reinterpret_cast<int32_t*>(workspace_ + index * kLineBytes);
  }

  uint8_t* workspace_;
  uint32_t arriving_, waiting_;
  int32_t arrivals_ = 0;
  int32_t waits_ = 0;
};

}  // namespace AscendC
// NOLINTEND(readability-identifier-naming)
