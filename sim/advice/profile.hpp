// Where the cycles of one launch went, summed as the timing model reports its steps.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "exec/clues.hpp"
#include "timing/observer.hpp"

namespace tiksim::advice {

using exec::Clues;
using timing::Cycle;

/// Summed over all cores.
struct LineProfile {
  Op op = Op::data_move;
  Pipe pipe = Pipe::S;
  CoreKind kind = CoreKind::unified;
  Cycle busy = 0;
  Cycle bank_conflicts = 0;

  // Transfers to and from GM
  Index transfers = 0;
  Index bytes = 0;
  Index requests = 0;
  Index hbm_bytes = 0;
  Index unasked_bytes = 0;  ///< What HBM read beyond the bytes that missed.
  double unhindered = 0;    ///< Cycles that the bytes alone would take, from L2.
  Span example = {};
};

struct CoreProfile {
  Cycle begin = 0;
  Cycle end = 0;
  Index blocks = 0;
  PerPipe<Cycle> busy;
};

/// A wait that carries no data: a barrier on all pipes, or the reuse of a buffer.
struct FalseWait {
  SiteId waiter = 0;
  SiteId awaited = 0;  ///< 0 for a barrier.
  Pipe waiting_pipe = Pipe::S;
  Pipe awaited_pipe = Pipe::S;

  auto operator<=>(const FalseWait&) const = default;
};

class Profile {
 public:
  /// `first_program` is the number of the launch's first. `gm_starts` are the tensors' addresses.
  Profile(const timing::Launch& launch, std::uint32_t first_program, const Clues& clues,
          std::span<const Index> gm_starts);

  void see(const timing::StepTiming& step);

  std::vector<LineProfile> lines;  ///< By site.
  std::map<CoreId, CoreProfile> cores;
  /// The cycles for which each pipe stood idle in the wake of a false wait.
  std::map<FalseWait, EnumArray<CoreKind, PerPipe<Cycle>, 3>> false_waits;
  /// By GM tensor: bytes that missed L2, by line.
  std::vector<std::map<SiteId, Index>> fetched;
  Index gm_bytes = 0;
  MemoryTraffic memory;

 private:
  /// One occurrence of a false wait. It cannot have cost more than its own pipe waited.
  struct Blame {
    FalseWait false_wait;
    Cycle left = 0;
  };

  /// A running block. Each step points to the latest blame on the chain that decided its end.
  struct Running {
    CoreProfile* core = nullptr;
    std::vector<std::uint32_t> blame_of;
    std::vector<Blame> blames{Blame{}};
    std::uint32_t scalar_blame = 0;
    std::size_t steps_seen = 0;
  };

  void see_transfer(const timing::StepTiming& step, const timing::Transfer& transfer,
                    LineProfile& line);
  std::uint32_t blame_for_start(const timing::StepTiming& step, const timing::Program& program,
                                Running& block) const;

  const timing::Launch& launch_;
  std::uint32_t first_program_;
  const Clues& clues_;
  std::span<const Index> gm_starts_;
  std::vector<Running> running_;
};

}  // namespace tiksim::advice
