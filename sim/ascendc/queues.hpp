// TPipe, TBufPool, TQue and TBuf. None of them exists on the chip: they only hand out addresses and
// event ids, and set and wait for flags.
#pragma once

#include <bitset>
#include <deque>

#include "tiksim/ascendc/bridge.hpp"

namespace tiksim::ascendc {

class Core;

struct Queue {
  struct Slot {
    enum class State : std::uint8_t { free, held, queued };

    const Queue* owner;
    Index address;
    State state = State::free;
    std::optional<Index> free_id = {};  ///< The flag that says that its last user is done.
    Index ready_id = 0;
    Call last_call = {};
    Operand tensor = {};  ///< In the type that it was last used with.
  };

  QueueKind kind;
  std::string_view name;
  Call declared;
  Index bytes;
  std::vector<Slot> slots = {};
  std::size_t next = 0;  ///< Where `AllocTensor` looks first.
  std::deque<Slot*> entries = {};

  Event freed() const { return {kind.ready.to, kind.ready.from}; }
};

/// A TPipe, or a TBufPool.
struct Pool {
  void* pipe = nullptr;  ///< Null for a TBufPool.
  std::string_view name;
  PerBuffer<Index> start = {};
  PerBuffer<Index> end = {};
  PerBuffer<Index> cursor = {};
  std::vector<Queue*> queues = {};
  bool open = true;
};

/// Those of one core.
class Queues {
 public:
  explicit Queues(Core& core) : core_(core) {}

  Index event_id(Event event, bool take, const Call& at);
  void release_event_id(Event event, Index id);

  Pool* open_pipe(void* pipe, const Call& at);
  void close_pipe(Pool& pipe, const Call& at);
  Pool* pipe() const { return pipe_; }
  void reset(Pool& pool, const Call& at);
  Pool* init_pool(Pool& parent, Buffer buffer, Index bytes, const Pool* shared, const Call& at);
  Queue* init_buffer(Pool& pool, const QueueKind& kind, Index copies, Index bytes, const Call& at);

  Operand tensor_of(Queue::Slot& slot, DType dtype);
  Operand alloc(Queue& queue, DType dtype, const Call& at);
  void enqueue(Queue& queue, const Operand& tensor, Event ready, const Call& at);
  Operand dequeue(Queue& queue, const Operand& wanted, DType dtype, Event ready, const Call& at);
  void free(Queue& queue, const Operand& tensor, const Call& at);
  void wait_until_free(Queue& queue, const Call& at);

 private:
  /// Moves the pool's cursor on, and gives where it stood.
  Index take_bytes(Pool& pool, Buffer buffer, Index bytes, const std::string& what, const Call& at);
  Queue::Slot& slot_of(Queue& queue, const Operand& tensor, const Call& at);
  [[noreturn]] void report_no_buffer(const Queue& queue, const Call& at);
  void hold_cube_flags(const Call& at);
  void release_cube_flags(const Call& at);

  Core& core_;
  PerPipe<PerPipe<std::bitset<32>>> taken_ids_;
  Pool* pipe_ = nullptr;
  std::deque<Pool> pools_;
  std::deque<Queue> queues_;
};

}  // namespace tiksim::ascendc
