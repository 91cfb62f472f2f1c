// A core's tensors, loops, scalar unit and synchronisation.
#include "tiksim/dsl/core.hpp"

#include <fmt/format.h>

#include <cstring>

#include "exec/print.hpp"
#include "tiksim/error.hpp"

namespace tiksim {
namespace {

constexpr Index kMaxCopies = 4096;

Scope sync_scope(exec::CoreRun& run, check::Sync sync) {
  const check::Sync before = std::exchange(run.modes().sync, sync);
  return Scope([&run, before] { run.modes().sync = before; });
}

}  // namespace

void detail::release(exec::CoreRun& core, const Operand& tensor) noexcept { core.release(tensor); }

void detail::refuse_skipped_value(Source read_at) {
  throw SkippedValueError(fmt::format(
      "{}:{}: the kernel uses the value read here in C++, but --timing-only did not compute it. "
      "Run with values; or pass the Scalar on to an instruction, using map() for any arithmetic",
      read_at.file_name(), read_at.line()));
}

const Chip& Core::chip() const { return run_.chip(); }
Index Core::block_idx() const { return run_.placement().block; }
Index Core::block_num() const { return run_.placement().blocks; }
Index Core::sub_block_idx() const { return run_.placement().sub_block; }
bool Core::has_cube() const { return run_.placement().core.kind != CoreKind::vector; }
bool Core::has_vector() const { return run_.placement().core.kind != CoreKind::cube; }

Operand Core::allocate(Buffer buffer, DType dtype, std::string_view name, const Shape& shape,
                       Placement place, Source at) {
  return run_.allocate({buffer, dtype, name, shape, place.address}, at);
}

Index Core::checked_copies(Index copies, Source at) {
  if (copies < 1 || copies > kMaxCopies) {
    run_.reject(Kind::field_range,
                fmt::format("ring: copies is {}, but must be 1 to {}", copies, kMaxCopies), at);
    copies = 1;
  }
  run_.allocations().expect_ring(copies);
  return copies;
}

void Core::for_range(Index begin, Index end, LoopOptions options,
                     const std::function<void(Index)>& body, Source at) {
  constexpr Index kMaxThreads = 4;
  Index copies = options.thread_num;
  if (copies < 0 || copies > kMaxThreads) {
    run_.reject(
        Kind::field_range,
        fmt::format("for_range: thread_num is {}, but must be 1 to {}. A ring can have more "
                    "copies",
                    copies, kMaxThreads),
        at);
    copies = 1;
  }
  if (copies < 2) return for_range(begin, end, body, at);

  exec::Allocations& allocations = run_.allocations();
  allocations.open_loop(copies);
  const Scope loop([&allocations] { allocations.close_loop(); });
  for (Index i = begin; i < end; ++i) {
    allocations.begin_iteration(i - begin);
    body(i);
  }
}

void Core::for_range(Index begin, Index end, const std::function<void(Index)>& body,
                     Source /*at*/) {
  for (Index i = begin; i < end; ++i) body(i);
}

bool Core::read_into(void* value, const Operand& element, Source at) {
  if (!run_.issue(isa::ScalarRead{element}, at)) return true;
  exec::CoreMemory& memory = run_.memory();
  if (memory.any_skipped(element, {element.address(), element.element_bytes()})) return false;
  std::memcpy(value, memory.data(element), element.element_bytes());
  return true;
}

void Core::write(const Operand& element, Immediate value, Source at) {
  run_.issue(isa::ScalarWrite{element, value}, at);
}

void Core::data_cache_clean(const Operand& element, Source at) {
  run_.issue(isa::CacheClean{element}, at);
}

void Core::scalar_work(Index cycles, Source at) { run_.issue(isa::ScalarWork{cycles}, at); }

Scope Core::manual_sync() {
  return sync_scope(run_,
                    run_.machine().auto_sync == true ? check::Sync::compiler : check::Sync::manual);
}

Scope Core::compiler_sync() {
  return sync_scope(
      run_, run_.machine().auto_sync == false ? check::Sync::manual : check::Sync::compiler);
}

void Core::set_flag(Pipe pipe, Pipe trigger_pipe, Index event_id, Source at) {
  run_.issue(isa::SetFlag{{pipe, trigger_pipe, event_id}}, at);
}

void Core::wait_flag(Pipe pipe, Pipe trigger_pipe, Index event_id, Source at) {
  run_.issue(isa::WaitFlag{{pipe, trigger_pipe, event_id}}, at);
}

void Core::pipe_barrier(Pipe pipe, Source at) { run_.issue(isa::PipeBarrier{pipe}, at); }

void Core::block_barrier(Source at) { run_.issue(isa::BlockBarrier{}, at); }

void Core::cross_core_set(CrossCore mode, Pipe pipe, Index flag_id, Source at) {
  run_.issue(isa::CrossCoreSet{mode, pipe, flag_id}, at);
}

void Core::cross_core_wait(Index flag_id, Source at) {
  run_.issue(isa::CrossCoreWait{flag_id}, at);
}

Scope Core::frame(Source caller) {
  run_.calls().push(caller);
  return Scope([this] { run_.calls().pop(); });
}

void Core::print(const Operand& from, std::optional<Index> count, Source at) {
  exec::print(run_, from, count, at);
}

Scope Core::suppress(Kind kind) {
  const check::KindSet before = run_.modes().muted;
  if (!check::stops_the_run(kind)) {
    run_.modes().muted |= check::kind_bit(kind);
    run_.tally().log.note_suppressed(kind);
  }
  return Scope([this, before] { run_.modes().muted = before; });
}

}  // namespace tiksim
