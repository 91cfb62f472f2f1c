// Names for on-chip bytes that a kernel places itself, as Ascend C does.
#pragma once

#include <map>

#include "exec/core_memory.hpp"

namespace tiksim::exec {

struct RawRequest {
  Buffer buffer;
  Index address;
  Index bytes;
  DType dtype;
  std::string_view name;
  bool queued = false;
  bool borrowed = false;  ///< Scratch space or the like, which does not count towards the peak.
};

/// A raw tensor is no allocation. Its bytes keep what they held, it may share them with others, and
/// it lasts as long as the block.
class RawTensors {
 public:
  /// `owner` tells this core's buffers from those of every other block and launch.
  RawTensors(Machine& machine, CoreMemory& memory, std::uint64_t owner)
      : machine_(machine), memory_(memory), owner_(owner) {}

  /// The tensor, and whether this core has not named it before.
  std::pair<Operand, bool> name(const RawRequest& request, const check::Where& where);
  bool owns(const Operand& operand) const { return operand.allocation == owner_; }

 private:
  void open(Buffer buffer, const check::Where& where);

  Machine& machine_;
  CoreMemory& memory_;
  std::uint64_t owner_;
  PerBuffer<Tag> unnamed_;  // The tag of bytes that nothing has named or written.
  std::map<std::tuple<SiteId, Buffer, Index, Index, DType>, Operand> named_;
};

}  // namespace tiksim::exec
