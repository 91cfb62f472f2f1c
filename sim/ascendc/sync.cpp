// Flags and barriers. One between pipes that the core lacks does nothing, as on the chip.
#include <fmt/format.h>

#include "ascendc/core.hpp"
#include "isa/cores.hpp"

namespace tiksim::ascendc {
namespace {

/// The cross-core flag that the vendor's library keeps for a meeting of all vector cores.
constexpr Index kVectorCoresMeet = 14;

bool has_pipe(Pipe pipe) {
  return isa::core_has(Core::current().run().placement().core.kind, pipe);
}

}  // namespace

void set_flag(Event event, Index id, const Call& at) {
  if (event.from == event.to) return pipe_barrier(event.from, at);
  if (has_pipe(event.from) && has_pipe(event.to))
    Core::current().issue(isa::SetFlag{{event.from, event.to, id}}, at);
}

void wait_flag(Event event, Index id, const Call& at) {
  if (event.from != event.to && has_pipe(event.from) && has_pipe(event.to)) {
    Core::current().issue(isa::WaitFlag{{event.from, event.to, id}}, at);
  }
}

void order(Event event, const Call& at) {
  if (has_pipe(event.from) && has_pipe(event.to)) Core::current().order(event.from, event.to, at);
}

void pipe_barrier(Pipe pipe, const Call& at) {
  if (has_pipe(pipe)) Core::current().issue(isa::PipeBarrier{pipe}, at);
}

void sync_all(bool vector_cores_only, const Call& at) {
  Core& core = Core::current();
  if (core.is_mixed() && vector_cores_only) {
    if (core.is_cube()) return;
    pipe_barrier(Pipe::ALL, at);
    core.issue(isa::CrossCoreSet{CrossCore::all, Pipe::MTE3, kVectorCoresMeet, true}, at);
    core.issue(isa::CrossCoreWait{kVectorCoresMeet}, at);
  } else {
    core.issue(isa::BlockBarrier{}, at);
  }
}

void clean_cache(const Address& element, const Call& at) {
  Core& core = Core::current();
  // The chip takes any address, also one that lies in no tensor.
  const Operand line = element.in_gm ? core.runtime().session().find(element.pointer) : Operand{};
  if (line || !element.in_gm) core.issue(isa::CacheClean{line}, at);
}

void data_barrier(const Call& at) { Core::current().issue(isa::DataBarrier{}, at); }

void cross_core_set(Index mode, Pipe pipe, Index id, const Call& at) {
  Core& core = Core::current();
  if (mode > static_cast<Index>(CrossCore::cube_vector)) {
    core.stop(Kind::field_range, fmt::format("the mode is {}, but must be 0, 1 or 2", mode), at);
  }
  if (has_pipe(pipe)) core.issue(isa::CrossCoreSet{static_cast<CrossCore>(mode), pipe, id}, at);
}

void cross_core_wait(Index id, const Call& at) {
  Core::current().issue(isa::CrossCoreWait{id}, at);
}

}  // namespace tiksim::ascendc
