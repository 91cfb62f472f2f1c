#include "ascendc/queues.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ascendc/core.hpp"
#include "isa/cores.hpp"
#include "tiksim/text.hpp"

namespace tiksim::ascendc {
namespace {

using State = Queue::Slot::State;

constexpr Index kMaxBuffers = 64;
/// On a cube core a TPipe keeps the first ids of this event set, for the vendor's Matmul.
constexpr Event kHeldOnCube{Pipe::M, Pipe::MTE1};
constexpr Index kIdsHeldOnCube = 3;

template <class Thing>
Thing& initialised(Thing* thing, const Call& at) {
  if (thing != nullptr) return *thing;
  Core::current().stop(Kind::capacity,
                       std::is_same_v<Thing, Pool>
                           ? "the pool has no memory. Call InitBufPool for it first"
                           : "the queue or TBuf has no memory. Call InitBuffer for it first",
                       at);
}

Queues& queues_for(Index CallFigures::* call) {
  Core& core = Core::current();
  core.spend(call);
  return core.queues;
}

}  // namespace

// Event ids

Index Queues::event_id(Event event, bool take, const Call& at) {
  auto& taken = taken_ids_[event.from][event.to];
  const Index ids = core_.run().chip().event_ids;
  for (Index id = 0; id < ids; ++id) {
    if (taken[id]) continue;
    taken[id] = take;
    return id;
  }
  core_.stop(Kind::capacity,
             fmt::format("all {} ids of the event {}_{} are in use. Each buffer of a queue holds "
                         "one while it is queued or free. Use fewer buffers at this position, or "
                         "call FreeAllEvent on the queues that are finished",
                         ids, name_of(event.from), name_of(event.to)),
             at);
}

void Queues::release_event_id(Event event, Index id) {
  if (id >= 0 && id < core_.run().chip().event_ids) taken_ids_[event.from][event.to][id] = false;
}

// Pools

void Queues::hold_cube_flags(const Call& at) {
  for (Index i = 0; core_.is_cube() && i < kIdsHeldOnCube; ++i)
    set_flag(kHeldOnCube, event_id(kHeldOnCube, true, at), at);
}

void Queues::release_cube_flags(const Call& at) {
  for (Index id = 0; core_.is_cube() && id < kIdsHeldOnCube; ++id) wait_flag(kHeldOnCube, id, at);
  taken_ids_ = {};
}

Pool* Queues::open_pipe(void* pipe, const Call& at) {
  if (pipe_ != nullptr && pipe_->open) {
    core_.reject(Kind::unsupported,
                 "another TPipe is still open on this core, and both place their buffers from "
                 "address 0. Keep one, or call Destroy on the first",
                 at, Severity::warning);
    close_pipe(*pipe_, at);
  }
  pipe_ = &pools_.emplace_back(Pool{.pipe = pipe, .name = ""});
  for (const Buffer buffer : kBuffers) pipe_->end[buffer] = core_.run().chip().limit(buffer);
  reset_registers();
  hold_cube_flags(at);
  return pipe_;
}

void Queues::close_pipe(Pool& pipe, const Call& at) {
  core_.matmul.wait_until_idle();
  for (Queue& queue : queues_) wait_until_free(queue, at);
  release_cube_flags(at);
  pipe.open = false;
}

void Queues::reset(Pool& pool, const Call& at) {
  for (Queue* queue : std::exchange(pool.queues, {})) wait_until_free(*queue, at);
  pool.cursor = pool.start;
  if (pool.pipe == nullptr) return;
  close_pipe(pool, at);
  pool.open = true;
  reset_registers();
  hold_cube_flags(at);
}

Index Queues::take_bytes(Pool& pool, Buffer buffer, Index bytes, const std::string& what,
                         const Call& at) {
  const Index start = pool.cursor[buffer];
  pool.cursor[buffer] += bytes;
  // Both kinds of core run a mixed kernel's InitBuffer, but only one of them has the memory.
  if (!isa::core_has(core_.run().placement().core.kind, buffer)) return start;
  Index& peak = core_.run().tally().peak_bytes[buffer];
  peak = std::max(peak, pool.cursor[buffer]);
  if (const Index end = pool.cursor[buffer]; end <= pool.end[buffer]) {
    if (end > core_.run().chip().usable(buffer))
      core_.run().check_reserve(buffer, what, end, core_.mention(at, "").where);
    return start;
  }

  std::vector<check::Mention> holders;
  for (const Queue* queue : pool.queues) {
    if (queue->kind.buffer != buffer) continue;
    holders.push_back(core_.mention(
        queue->declared, fmt::format("{} takes {} B", queue->name,
                                     with_commas(queue->bytes * std::ssize(queue->slots)))));
  }
  core_.stop(
      Kind::capacity,
      fmt::format(
          "{} needs {} B, but {} has only {} B left of {} B. Use smaller tiles or fewer buffers",
          what, with_commas(bytes), pool.pipe != nullptr ? name_of(buffer) : pool.name,
          with_commas(pool.end[buffer] - start),
          with_commas(pool.end[buffer] - pool.start[buffer])),
      at, std::move(holders));
}

Pool* Queues::init_pool(Pool& parent, Buffer buffer, Index bytes, const Pool* shared,
                        const Call& at) {
  const std::string& name = core_.runtime().variable_at(at);
  bytes = round_up(bytes, kBlockBytes);
  const Index start =
      shared != nullptr ? shared->start[buffer] : take_bytes(parent, buffer, bytes, name, at);
  Pool& pool = pools_.emplace_back(Pool{.name = name});
  pool.start[buffer] = pool.cursor[buffer] = start;
  pool.end[buffer] = start + bytes;
  return &pool;
}

Queue* Queues::init_buffer(Pool& pool, const QueueKind& kind, Index copies, Index bytes,
                           const Call& at) {
  const std::string& name = core_.runtime().variable_at(at);
  bytes = round_up(bytes, kBlockBytes);
  // CATLASS claims 7 KiB of FB, where the manual has 2 KiB, and runs on boards. So here only an
  // access past the end is an error.
  if (kind.buffer == Buffer::FB) bytes = std::min(bytes, pool.end[kind.buffer]);
  Index buffers = copies;
  for (const Queue* earlier : pool.queues) buffers += std::ssize(earlier->slots);
  if (copies < 1 || buffers > kMaxBuffers) {
    core_.stop(Kind::capacity,
               fmt::format("{} asks for {}, which makes {} in all. It needs at least 1, and a "
                           "TPipe has at most {}",
                           name, counted(copies, "buffer"), buffers, kMaxBuffers),
               at);
  }
  const Index start = take_bytes(
      pool, kind.buffer, copies * bytes,
      copies == 1 ? name : fmt::format("{} ({} x {} B)", name, copies, with_commas(bytes)), at);

  Queue& queue = queues_.emplace_back(Queue{kind, name, at, bytes});
  pool.queues.push_back(&queue);
  for (Index i = 0; i < copies; ++i) {
    Queue::Slot& slot = queue.slots.emplace_back(Queue::Slot{&queue, start + i * bytes});
    if (kind.depth != 0) continue;
    // In a queue of depth 0 each buffer owns its two ids.
    slot.ready_id = event_id(kind.ready, true, at);
    slot.free_id = event_id(queue.freed(), true, at);
    set_flag(queue.freed(), *slot.free_id, at);
  }
  return &queue;
}

// Queues

Operand Queues::tensor_of(Queue::Slot& slot, DType dtype) {
  const Queue& queue = *slot.owner;
  if (!slot.tensor || slot.tensor.dtype != dtype) {
    const bool has_memory = isa::core_has(core_.run().placement().core.kind, queue.kind.buffer);
    slot.tensor = core_.name({queue.kind.buffer, slot.address, queue.bytes, dtype, queue.name,
                              queue.kind.depth != QueueKind::kNoQueue, !has_memory},
                             queue.declared);
  }
  return slot.tensor;
}

/// A tensor knows its own buffer, so it may pass through another queue than the one that gave it.
Queue::Slot& Queues::slot_of(Queue& queue, const Operand& tensor, const Call& at) {
  const auto find_in = [&](Queue& owner) -> Queue::Slot* {
    const auto found = std::ranges::find(owner.slots, tensor.base, &Queue::Slot::address);
    return tensor && tensor.buffer() == owner.kind.buffer && found != owner.slots.end() ? &*found
                                                                                        : nullptr;
  };
  Queue::Slot* slot = find_in(queue);
  for (auto other = queues_.rbegin(); slot == nullptr && other != queues_.rend(); ++other)
    slot = find_in(*other);
  if (slot != nullptr) return *slot;
  core_.stop(Kind::out_of_bounds,
             fmt::format("{} does not come from a TPipe. Give {} only what AllocTensor gave",
                         tensor ? tensor.tensor->name : "a tensor with no memory", queue.name),
             at);
}

void Queues::report_no_buffer(const Queue& queue, const Call& at) {
  std::vector<check::Mention> holders;
  for (std::size_t i = 0; i < queue.slots.size(); ++i) {
    const Queue::Slot& slot = queue.slots[i];
    holders.push_back(core_.mention(
        slot.last_call,
        fmt::format("buffer {} is {} since this {}", i,
                    slot.state == State::queued ? "queued" : "held", slot.last_call.name)));
  }
  holders.push_back(core_.mention(
      queue.declared,
      fmt::format("gives {} {}", queue.name, counted(std::ssize(queue.slots), "buffer"))));
  core_.stop(Kind::deadlock,
             fmt::format("{} has no free buffer, so the core would wait for ever. Call FreeTensor "
                         "on every path, or give InitBuffer more buffers",
                         queue.name),
             at, std::move(holders));
}

Operand Queues::alloc(Queue& queue, DType dtype, const Call& at) {
  for (std::size_t tried = 0; tried < queue.slots.size(); ++tried) {
    Queue::Slot& slot = queue.slots[queue.next];
    queue.next = (queue.next + 1) % queue.slots.size();
    if (slot.state != State::free) continue;
    slot.state = State::held;
    slot.last_call = at;
    if (slot.free_id) {
      wait_flag(queue.freed(), *slot.free_id, at);
      if (queue.kind.depth != 0) release_event_id(queue.freed(), *std::exchange(slot.free_id, {}));
    }
    return tensor_of(slot, dtype);
  }
  report_no_buffer(queue, at);
}

void Queues::enqueue(Queue& queue, const Operand& tensor, Event ready, const Call& at) {
  Queue::Slot& slot = slot_of(queue, tensor, at);
  if (queue.kind.depth != 0) {
    if (std::ssize(queue.entries) >= queue.kind.depth) {
      core_.reject(Kind::capacity,
                   fmt::format("{} already holds {}, which is its depth. Call DeQue first, or "
                               "declare the queue with a larger depth",
                               queue.name, counted(queue.kind.depth, "tensor")),
                   at);
    }
    slot.ready_id = event_id(ready, true, at);
    queue.entries.push_back(&slot);
  }
  slot.state = State::queued;
  slot.last_call = at;
  set_flag(ready, slot.ready_id, at);
}

Operand Queues::dequeue(Queue& queue, const Operand& wanted, DType dtype, Event ready,
                        const Call& at) {
  const bool in_place = queue.kind.depth == 0;
  if (!in_place && queue.entries.empty()) {
    core_.stop(
        Kind::deadlock,
        fmt::format(
            "{} is empty, so the core would wait for ever. Every DeQue needs an EnQue before it",
            queue.name),
        at);
  }
  Queue::Slot& slot = in_place ? slot_of(queue, wanted, at) : *queue.entries.front();
  wait_flag(ready, slot.ready_id, at);
  if (!in_place) {
    queue.entries.pop_front();
    release_event_id(ready, slot.ready_id);
  }
  slot.state = State::held;
  slot.last_call = at;
  return tensor_of(slot, dtype);
}

void Queues::free(Queue& queue, const Operand& tensor, const Call& at) {
  Queue::Slot& slot = slot_of(queue, tensor, at);
  if (slot.owner->kind.depth == QueueKind::kNoQueue) return;
  if (slot.state == State::free) {
    return core_.reject(
        Kind::flag_overflow,
        fmt::format(
            "this buffer of {} is already free, so its flag is set twice. Free each tensor once",
            queue.name),
        at);
  }
  if (!slot.free_id) slot.free_id = event_id(queue.freed(), true, at);
  set_flag(queue.freed(), *slot.free_id, at);
  slot.state = State::free;
}

void Queues::wait_until_free(Queue& queue, const Call& at) {
  for (Queue::Slot& slot : queue.slots) {
    if (slot.state != State::free || !slot.free_id) continue;
    wait_flag(queue.freed(), *slot.free_id, at);
    release_event_id(queue.freed(), *std::exchange(slot.free_id, {}));
  }
}

// The calls of the headers

Index event_id(Event event, bool take, const Call& at) {
  return Core::current().queues.event_id(event, take, at);
}
void release_event_id(Event event, Index id) { Core::current().queues.release_event_id(event, id); }

Pool* open_pipe(void* pipe, const Call& at) { return Core::current().queues.open_pipe(pipe, at); }

void* current_pipe() {
  const Pool* pipe = Core::current().queues.pipe();
  return pipe != nullptr ? pipe->pipe : nullptr;
}

void close_pipe(Pool* pipe, bool barrier, const Call& at) {
  if (pipe == nullptr || !pipe->open) return;
  Core::current().queues.close_pipe(*pipe, at);
  if (barrier) pipe_barrier(Pipe::ALL, at);
}

void reset_pool(Pool* pool, const Call& at) {
  Core::current().queues.reset(initialised(pool, at), at);
}

Pool* init_pool(Pool* parent, Buffer buffer, Index bytes, const Pool* shared, const Call& at) {
  return Core::current().queues.init_pool(initialised(parent, at), buffer, bytes, shared, at);
}

Queue* init_buffer(Pool* pool, const QueueKind& kind, Index copies, Index bytes, const Call& at) {
  return queues_for(&CallFigures::init_buffer)
      .init_buffer(initialised(pool, at), kind, copies, bytes, at);
}

Index& cursor_of(Pool* pool, Buffer buffer, const Call& at) {
  return initialised(pool, at).cursor[buffer];
}

void move_buffer(Queue* queue, Index copy, Index address, const Call& at) {
  initialised(queue, at).slots.at(copy).address = address;
}

Operand spare_space(Buffer buffer, DType dtype, const Call& at) {
  Core& core = Core::current();
  const Pool* pipe = core.queues.pipe();
  const Index start = pipe != nullptr ? pipe->cursor[buffer] : 0;
  const Index end = buffer == Buffer::UB && start < Core::kScratchAddress
                        ? Core::kScratchAddress
                        : core.run().chip().capacity[buffer];
  return core.name({buffer, start, end - start, dtype, "the stack buffer", false, true}, at);
}

Operand buffer_of(Queue* buffer, DType dtype, const Call& at) {
  Queue& only = initialised(buffer, at);
  return Core::current().queues.tensor_of(only.slots[0], dtype);
}

Operand alloc_tensor(Queue* queue, DType dtype, const Call& at) {
  return queues_for(&CallFigures::queue).alloc(initialised(queue, at), dtype, at);
}

void enqueue(Queue* queue, const Operand& tensor, Event ready, const Call& at) {
  queues_for(&CallFigures::queue).enqueue(initialised(queue, at), tensor, ready, at);
}

Operand dequeue(Queue* queue, const Operand& wanted, DType dtype, Event ready, const Call& at) {
  return queues_for(&CallFigures::queue).dequeue(initialised(queue, at), wanted, dtype, ready, at);
}

void free_tensor(Queue* queue, const Operand& tensor, const Call& at) {
  queues_for(&CallFigures::queue).free(initialised(queue, at), tensor, at);
}

void free_all_events(Queue* queue, const Call& at) {
  Core::current().queues.wait_until_free(initialised(queue, at), at);
}

Index queued_tensors(const Queue* queue) {
  return queue != nullptr ? std::ssize(queue->entries) : 0;
}

bool has_idle_buffer(const Queue* queue) {
  return queue != nullptr && std::ranges::count(queue->slots, State::free, &Queue::Slot::state) > 0;
}

}  // namespace tiksim::ascendc
