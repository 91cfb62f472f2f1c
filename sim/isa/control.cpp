// Definitions of the scalar and the synchronising instructions.
#include <fmt/format.h>

#include "isa/describer.hpp"

namespace tiksim::isa {
namespace {

void scalar_access(Named element, Use use, Describer& d) {
  const Operand& operand = element.operand;
  d.operand(element, operand.element_bytes());
  const bool reads_register = use == Use::read && operand.buffer() == Buffer::CMP;
  if (operand.buffer() != Buffer::UB && operand.buffer() != Buffer::GM && !reads_register) {
    d.reject(Kind::unsupported,
             fmt::format("{} is in {}, but the scalar unit reaches only UB and GM",
                         operand.tensor->name, name_of(operand.buffer())));
  }
  d.access(element, use, {operand.address(), operand.element_bytes()});
}

void check_flag(const Flag& flag, Describer& d) {
  if (flag.from == flag.to || flag.from == Pipe::ALL || flag.to == Pipe::ALL) {
    d.reject(Kind::unsupported,
             fmt::format("a flag joins two different pipes. Inside one pipe, or for all, use {}",
                         d.words()("pipe_barrier")));
  }
  d.field("event_id", flag.id, 0, d.chip().event_ids - 1);
}

}  // namespace

void define(const ScalarRead& read, Describer& d) {
  d.begin(Op::scalar_read);
  scalar_access({"element", read.src}, Use::read, d);
}

void define(const ScalarWrite& write, Describer& d) {
  d.begin(Op::scalar_write);
  scalar_access({"element", write.dst}, Use::write, d);
  d.footprint().unknown = write.value && !write.value->known;
  if (!write.src) return;
  scalar_access({"src", write.src}, Use::read, d);
  const Index bytes = write.dst.element_bytes();
  d.flow({Flow::Form::each,
          write.dst,
          {write.dst.address(), bytes},
          write.src,
          {write.src.address(), bytes}});
}

void define(const ScalarWork& work, Describer& d) {
  d.begin(Op::scalar_work);
  d.field("cycles", work.cycles, 0, 1'000'000'000);
}

void define(const CacheClean& clean, Describer& d) {
  d.begin(Op::data_cache_clean);
  if (clean.element && clean.element.buffer() != Buffer::GM) {
    d.reject(Kind::unsupported,
             fmt::format("{} is in {}, but only GM is cached", clean.element.tensor->name,
                         name_of(clean.element.buffer())));
  }
}

void define(const DataBarrier& /*barrier*/, Describer& d) { d.begin(Op::data_barrier); }

void define(const SetFlag& set, Describer& d) {
  d.begin(Op::set_flag, set.flag.from);
  check_flag(set.flag, d);
}

void define(const WaitFlag& wait, Describer& d) {
  d.begin(Op::wait_flag, wait.flag.to);
  check_flag(wait.flag, d);
}

void define(const PipeBarrier& barrier, Describer& d) {
  d.begin(Op::pipe_barrier, barrier.pipe == Pipe::ALL ? Pipe::S : barrier.pipe);
  if (barrier.pipe == Pipe::S && d.chip().split) {
    d.reject(Kind::unsupported, "there is no barrier on S, which keeps its own order. Remove it");
  }
}

void define(const BlockBarrier& /*barrier*/, Describer& d) { d.begin(Op::block_barrier); }

void define(const CrossCoreSet& set, Describer& d) {
  d.begin(Op::cross_core_set, set.pipe);
  if (set.pipe == Pipe::S || set.pipe == Pipe::ALL) {
    d.reject(Kind::unsupported, "name the pipe whose work the flag follows; it cannot be S or ALL");
  }
  if (!set.receiver) d.field("flag_id", set.id, 0, kCrossCoreFlags - 1);
}

void define(const CrossCoreWait& wait, Describer& d) {
  d.begin(Op::cross_core_wait);
  if (!wait.is_for_message) d.field("flag_id", wait.id, 0, kCrossCoreFlags - 1);
}

}  // namespace tiksim::isa
