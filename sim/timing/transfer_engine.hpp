#pragma once

#include "timing/shared_memory.hpp"

namespace tiksim::timing {

/// One transfer on its way between a core and GM, chunk by chunk.
class TransferEngine {
 public:
  TransferEngine(const Transfer& shape, Index address, Cycle start, Cycle latency,
                 const ChipFigures& figures);

  const Transfer& transfer() const { return transfer_; }
  bool done() const { return outer_ == transfer_.span.outer_count; }
  bool into_l1() const { return transfer_.into_l1; }
  /// When the next chunk can go; once done, when the next transfer can.
  Cycle free_at() const;
  /// When all that was sent has landed.
  Cycle landed_at() const;
  Cycle contended() const;
  const MemoryTraffic& traffic() const { return traffic_; }

  Chunk next_chunk(CoreId core);
  /// `held` counts the cycles for which L1 was serving MTE1 instead.
  void account(const Chunk& served, Cycle held);

 private:
  Transfer transfer_;
  const ChipFigures* figures_;
  Cycle start_;
  Cycle latency_;
  double free_at_;
  double landed_at_ = 0;
  double unhindered_at_;  ///< What `free_at_` would be on an otherwise idle chip.
  double unhindered_landing_ = 0;
  double throttled_ = 0;  ///< How much longer sending has taken than it would with only hits.
  Index outer_ = 0;       ///< The position of the next chunk.
  Index run_ = 0;
  Index offset_ = 0;
  MemoryTraffic traffic_;
};

}  // namespace tiksim::timing
