// The tensors that are alive on one core, and whether they fit.
#pragma once

#include <optional>
#include <vector>

#include "check/finding_log.hpp"
#include "exec/machine.hpp"
#include "tiksim/memory/allocator.hpp"

namespace tiksim::exec {

struct TensorRequest {
  Buffer buffer;
  DType dtype;
  std::string_view name;
  const Shape& shape;
  std::optional<Index> address = {};
};

class Allocations {
 public:
  /// `owner` tells this core's tensors from those of the launch's other cores.
  Allocations(Machine& machine, CoreKind kind, std::uint64_t owner, check::FindingLog& log);

  /// A tensor that does not fit is a finding, and gets its space all the same.
  Operand allocate(const TensorRequest& request, const check::Where& where);
  void release(const Operand& tensor);
  bool is_live(const Operand& operand) const {
    const std::size_t slot = operand.allocation & kSlotMask;
    return slot < live_.size() && live_[slot].operand.allocation == operand.allocation;
  }

  /// The next `copies` allocations are one ring.
  void expect_ring(Index copies) { ring_left_ = copies; }
  void open_loop(Index copies);
  void begin_iteration(Index iteration);
  void close_loop();

  /// The highest address that was ever in use.
  Index peak(Buffer buffer) const { return allocators_[buffer].peak(); }

 private:
  static constexpr std::uint64_t kSlotMask = (1U << 20U) - 1;

  struct Live {
    Operand operand;  ///< Empty in a free slot.
    Index copies = 1;

    ByteRange bytes() const { return {operand.base, operand.base + operand.tensor->bytes}; }
  };

  const TensorInfo& declare(const TensorRequest& request, const check::Where& where);
  void check_placement(const Live& tensor, const check::Where& where);
  void report_overflow(const Live& tensor, const check::Where& where);

  Machine& machine_;
  CoreKind kind_;
  std::uint64_t owner_;
  check::FindingLog& log_;

  PerBuffer<Allocator> allocators_;
  PerBuffer<bool> overflowed_;
  std::vector<Live> live_;
  std::vector<std::size_t> free_slots_;
  std::uint64_t serial_ = 0;
  std::vector<Index> loop_copies_{1};  // Of what the body of each open loop allocates.
  Index ring_left_ = 0;
  std::multimap<SiteId, const TensorInfo*> declared_;  // Spares the run's table, and its lock.
};

}  // namespace tiksim::exec
