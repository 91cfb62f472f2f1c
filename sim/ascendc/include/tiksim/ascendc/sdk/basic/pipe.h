// TPipe, its queues and its buffers. Their state lies in the library.
#pragma once

#include <exception>

#include "tensors.h"

namespace tiksim::ascendc {

/// The event that says that data on its way from one position to another is ready. It follows from
/// the positions alone, never from the calls that touch the data.
constexpr Event ready_event(AscendC::TPosition from, AscendC::TPosition to) {
  using enum Buffer;
  const Buffer source = buffer_at(from);
  const Buffer target = buffer_at(to);
  if (target == FB) return {Pipe::MTE1, Pipe::FIX};
  if (target == L0A || target == L0B || target == BT) return {Pipe::MTE1, Pipe::M};
  if (source == L0C) return {Pipe::M, Pipe::FIX};
  if (target == L1) return {source == UB ? Pipe::MTE3 : Pipe::MTE2, Pipe::MTE1};
  if (source == GM) return {Pipe::MTE2, Pipe::V};
  return {source == UB && target == GM ? Pipe::V : Pipe::MTE2, Pipe::MTE3};
}

/// Where the data of a `TQue` comes from, and where it goes.
constexpr std::array<AscendC::TPosition, 2> ends_of(AscendC::TPosition position) {
  using enum AscendC::TPosition;
  if (position == VECOUT || position == CO1 || position == CO2) return {position, GM};
  return {position == VECCALC ? position : GM, position};
}

}  // namespace tiksim::ascendc

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
namespace AscendC {

using TBufHandle = uint8_t*;

/// What queues and TBufs have in common. A pool of the kernel's own making calls the public part.
class BufferOwner {
 public:
  void InitStartBufHandle(TBufHandle /*first*/, uint8_t copies, uint32_t /*bytes*/) {
    copies_ = copies;
  }

 protected:
  void place(sim::Pool* pool, const sim::QueueKind& kind, uint32_t copy, uint32_t address,
             uint32_t bytes, const sim::Call& at) {
    if (copy == 0) {
      const tiksim::Index cursor = sim::cursor_of(pool, kind.buffer, at);
      queue_ = sim::init_buffer(pool, kind, copies_, bytes, at);
      sim::cursor_of(pool, kind.buffer, at) = cursor;
    }
    sim::move_buffer(queue_, copy, address, at);
  }

  sim::Queue* queue_ = nullptr;
  uint8_t copies_ = 1;
};

struct TQueConfig {
  bool nd2nz = false;
  bool nz2nd = false;
  bool scmBlockGroup = false;
  uint32_t bufferLen = 0;
  uint32_t bufferNumber = 0;
  uint32_t consumerSize = 0;
  TPosition consumer[8] = {};
  bool enableStaticEvtId = false;
  bool enableLoopQueue = false;
};

template <TPosition kFrom, TPosition kTo, int32_t kDepth, auto = 0>
class TQueBind : public BufferOwner {
 public:
  template <class T>
  LocalTensor<T> AllocTensor(TIKSIM_HERE) {
    return whole<T>(sim::alloc_tensor(queue_, sim::dtype_for<T>(), at("AllocTensor")));
  }
  template <class T>
  void AllocTensor(LocalTensor<T>& tensor, TIKSIM_HERE) {
    tensor = AllocTensor<T>(at);
  }
  template <class T>
  void FreeTensor(const LocalTensor<T>& tensor, TIKSIM_HERE) {
    sim::free_tensor(queue_, tensor, at("FreeTensor"));
  }

  template <TPosition kSource, TPosition kTarget, class T>
  bool EnQue(const LocalTensor<T>& tensor, TIKSIM_HERE) {
    sim::enqueue(queue_, tensor, sim::ready_event(kSource, kTarget), at("EnQue"));
    return true;
  }
  template <class T>
  bool EnQue(const LocalTensor<T>& tensor, TIKSIM_HERE) {
    return EnQue<kFrom, kTo>(tensor, at);
  }

  template <TPosition kSource, TPosition kTarget, class T>
  LocalTensor<T> DeQue(TIKSIM_HERE) {
    return whole<T>(sim::dequeue(queue_, {}, sim::dtype_for<T>(),
                                 sim::ready_event(kSource, kTarget), at("DeQue")));
  }
  template <class T>
  LocalTensor<T> DeQue(TIKSIM_HERE) {
    return DeQue<kFrom, kTo, T>(at);
  }
  template <class T>
  void DeQue(LocalTensor<T>& tensor, TIKSIM_HERE) {
    tensor = whole<T>(sim::dequeue(queue_, tensor, sim::dtype_for<T>(), kKind.ready, at("DeQue")));
  }

  void FreeAllEvent(TIKSIM_HERE) { sim::free_all_events(queue_, at("FreeAllEvent")); }
  int32_t GetTensorCountInQue() const { return sim::queued_tensors(queue_); }
  bool HasTensorInQue() const { return GetTensorCountInQue() > 0; }
  bool VacantInQue() const { return GetTensorCountInQue() < kDepth; }
  bool HasIdleBuffer() const { return sim::has_idle_buffer(queue_); }
  void InitBufHandle(auto* pool, uint32_t copy, TBufHandle /*first*/, uint32_t address,
                     uint32_t bytes, TIKSIM_HERE) {
    place(pool->pool_, kKind, copy, address, bytes, at("InitBufHandle"));
  }

 private:
  friend class BufferPool;

  static constexpr TPosition kPosition =
      kTo == TPosition::GM || kFrom == TPosition::CO1 ? kFrom : kTo;
  static constexpr sim::QueueKind kKind{sim::buffer_at(kPosition), sim::ready_event(kFrom, kTo),
                                        kDepth};

  template <class T>
  static LocalTensor<T> whole(const tiksim::Operand& buffer) {
    return {kPosition, buffer, buffer.tensor->bytes};
  }
};

template <TPosition kPosition, int32_t kDepth, auto kMask = 0>
class TQue
    : public TQueBind<sim::ends_of(kPosition)[0], sim::ends_of(kPosition)[1], kDepth, kMask> {};

template <TPosition kPosition = TPosition::LCM>
class TBuf : public BufferOwner {
 public:
  template <class T>
  LocalTensor<T> Get(TIKSIM_HERE) const {
    const tiksim::Operand buffer = sim::buffer_of(queue_, sim::dtype_for<T>(), at("Get"));
    return {kPosition, buffer, buffer.tensor->bytes};
  }
  template <class T>
  LocalTensor<T> Get(uint32_t count, TIKSIM_HERE) const {
    return GetWithOffset<T>(count, 0, at);
  }
  template <class T>
  LocalTensor<T> GetWithOffset(uint32_t count, uint32_t byte_offset, TIKSIM_HERE) const {
    tiksim::Operand part = Get<T>(at);
    part.offset = byte_offset;
    return {kPosition, part, sim::bytes_of<T>(count)};
  }

  // A TBuf has one buffer and no events, so the calls of a queue have nothing to order.
  template <class T>
  LocalTensor<T> AllocTensor(TIKSIM_HERE) const {
    return Get<T>(at);
  }
  template <class T>
  LocalTensor<T> DeQue(TIKSIM_HERE) const {
    return Get<T>(at);
  }
  template <class T>
  void EnQue(const LocalTensor<T>& /*tensor*/) const {}
  template <class T>
  void FreeTensor(const LocalTensor<T>& /*tensor*/) const {}
  void InitBufHandle(auto* pool, uint32_t copy, TBufHandle /*first*/, uint32_t address,
                     uint32_t bytes, TIKSIM_HERE) {
    place(pool->pool_, kKind, copy, address, bytes, at("InitBufHandle"));
  }

 private:
  friend class BufferPool;

  static constexpr sim::QueueKind kKind{sim::buffer_at(kPosition), {}, sim::QueueKind::kNoQueue};
};

/// What TPipe and TBufPool have in common.
class BufferPool {
 public:
  template <TPosition kFrom, TPosition kTo, int32_t kDepth, auto kMask>
  bool InitBuffer(TQueBind<kFrom, kTo, kDepth, kMask>& queue, uint8_t copies, uint32_t bytes,
                  TIKSIM_HERE) {
    queue.queue_ = sim::init_buffer(pool_, queue.kKind, copies, bytes, at("InitBuffer"));
    return true;
  }
  template <TPosition kPosition>
  bool InitBuffer(TBuf<kPosition>& buffer, uint32_t bytes, TIKSIM_HERE) {
    return InitBuffer(buffer, 1, bytes, at);
  }
  template <TPosition kPosition>
  bool InitBuffer(TBuf<kPosition>& buffer, uint8_t copies, uint32_t bytes, TIKSIM_HERE) {
    buffer.queue_ = sim::init_buffer(pool_, buffer.kKind, copies, bytes, at("InitBuffer"));
    return true;
  }
  template <class Pool>
  bool InitBufPool(Pool& pool, uint32_t bytes, TIKSIM_HERE) {
    pool.pool_ =
        sim::init_pool(pool_, sim::buffer_at(Pool::poolPos), bytes, nullptr, at("InitBufPool"));
    return true;
  }
  template <class Pool>
  bool InitBufPool(Pool& pool, uint32_t bytes, const BufferPool& shared, TIKSIM_HERE) {
    pool.pool_ = sim::init_pool(pool_, sim::buffer_at(Pool::poolPos), bytes, shared.pool_,
                                at("InitBufPool"));
    return true;
  }
  void Reset(TIKSIM_HERE) { sim::reset_pool(pool_, at("Reset")); }

 protected:
  sim::Pool* pool_ = nullptr;
};

template <TPosition kPosition, uint32_t = 4>
class TBufPool : public BufferPool {
 public:
  static constexpr TPosition poolPos = kPosition;
};

class TPipe : public BufferPool {
 public:
  TPipe(TIKSIM_HERE) : declared_(at) { Init(at); }
  /// Hosts pass objects that hold one by value. The copy has no buffers.
  // NOLINTNEXTLINE(bugprone-copy-constructor-init)
  TPipe(const TPipe& other) : BufferPool(), declared_(other.declared_) {}
  TPipe& operator=(const TPipe&) = delete;
  /// Its last waits can find a deadlock, which ends the run by an exception.
  ~TPipe() noexcept(false) {  // NOLINT(performance-noexcept-destructor, bugprone-exception-escape)
    if (std::uncaught_exceptions() == 0) sim::close_pipe(pool_, true, declared_("~TPipe"));
  }

  void Init(TIKSIM_HERE) {
    sim::close_pipe(pool_, false, at("TPipe"));
    pool_ = sim::open_pipe(this, at("TPipe"));
  }
  void Destroy(TIKSIM_HERE) { sim::close_pipe(pool_, true, at("Destroy")); }
  void DestroyWithoutPipeAll(TIKSIM_HERE) {
    sim::close_pipe(pool_, false, at("DestroyWithoutPipeAll"));
  }

  TEventID FetchEventID(HardEvent event, TIKSIM_HERE) {
    return sim::event_id(sim::event_of(event), false, at("FetchEventID"));
  }
  template <HardEvent kEvent>
  TEventID FetchEventID(TIKSIM_HERE) {
    return FetchEventID(kEvent, at);
  }
  template <HardEvent kEvent>
  TEventID AllocEventID(TIKSIM_HERE) {
    return sim::event_id(sim::event_of(kEvent), true, at("AllocEventID"));
  }
  template <HardEvent kEvent>
  void ReleaseEventID(TEventID id) {
    sim::release_event_id(sim::event_of(kEvent), id);
  }

 private:
  sim::Line declared_;
};

template <class T, TPosition kPosition>
bool PopStackBuffer(LocalTensor<T>& tensor, TIKSIM_HERE) {
  const tiksim::Operand rest =
      sim::spare_space(sim::buffer_at(kPosition), sim::dtype_for<T>(), at("PopStackBuffer"));
  tensor = {kPosition, rest, rest.tensor->bytes};
  return tensor.GetSize() > 0;
}

}  // namespace AscendC

#define EXTERN_IMPL_BUFPOOL(Name, position, buffers)                                               \
 public:                                                                                           \
  static constexpr ::AscendC::TPosition poolPos = position;                                        \
  ::tiksim::ascendc::Pool* pool_ = nullptr;                                                        \
  uint8_t buffers_made_ = 0;                                                                       \
  void Init() { buffers_made_ = 0; }                                                               \
  void Reset(TIKSIM_HERE) {                                                                        \
    Init();                                                                                        \
    ::tiksim::ascendc::reset_pool(pool_, at("Reset"));                                             \
  }                                                                                                \
  ::AscendC::TBufHandle GetBufHandle(uint8_t /*index*/) { return nullptr; }                        \
  uint32_t GetCurAddr(TIKSIM_HERE) {                                                               \
    return ::tiksim::ascendc::cursor_of(pool_, ::tiksim::ascendc::buffer_at(poolPos),              \
                                        at("GetCurAddr"));                                         \
  }                                                                                                \
  void SetCurAddr(uint32_t address, TIKSIM_HERE) {                                                 \
    ::tiksim::ascendc::cursor_of(pool_, ::tiksim::ascendc::buffer_at(poolPos), at("SetCurAddr")) = \
        address;                                                                                   \
  }                                                                                                \
  uint8_t GetCurBufSize() const { return buffers_made_; }                                          \
  void SetCurBufSize(uint8_t count) { buffers_made_ = count; }

inline AscendC::TPipe* GetTPipePtr() {
  return static_cast<AscendC::TPipe*>(tiksim::ascendc::current_pipe());
}
// NOLINTEND(readability-identifier-naming)
