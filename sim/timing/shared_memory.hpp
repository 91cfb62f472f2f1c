// L2 and HBM, which all cores share.
#pragma once

#include "timing/observer.hpp"

namespace tiksim::timing {

/// A part of a transfer, of about as many requests as a core keeps in flight.
struct Chunk {
  Span span;
  L2Cache::Kind kind = L2Cache::Kind::read;
  bool bypass = false;
  CoreId core;
  double start = 0;

  // The answer

  L2Cache::Traffic traffic = {};
  bool follows = false;  ///< Its lines were still on their way from HBM, for another core.
  double served = 0;     ///< When its share of the bandwidth has carried it.
};

class SharedMemory {
 public:
  SharedMemory(const SharedFigures& figures, L2Cache& cache);

  /// A core that runs ahead may ask for a chunk that starts a little after `now`.
  void serve(Chunk& chunk, Cycle now);

 private:
  /// Bandwidth, first come first served.
  class Channel {
   public:
    double carry(double cycles, Cycle now);

   private:
    double free_at_ = 0;
  };

  struct Port {
    Channel channel;
    double held_until = 0;  ///< By a read that bypasses L2. Stores cannot overtake that.
  };

  struct Fetch {
    Index line = -1;
    CoreId core;
    double served = 0;
    Index absent_lines = 0;
  };

  static Fetch& entry_of(std::vector<Fetch>& table, Index line);
  Port& port_of(CoreId core);
  double l2_cycles(const Chunk& chunk) const;
  double fetch_cycles(const Chunk& chunk) const;

  const SharedFigures& figures_;
  L2Cache& cache_;
  Channel l2_reads_;
  Channel l2_writes_;
  Channel hbm_;
  std::vector<Port> ports_;
  std::vector<Fetch> fetches_;  ///< The latest chunks that missed, by a hash of their first line.
  std::vector<Fetch> atomics_;  ///< The latest chunks that added, in the same way.
};

}  // namespace tiksim::timing
