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
using Lane = std::pair<CoreKind, Pipe>;

inline constexpr std::array kCoreKinds{CoreKind::unified, CoreKind::cube, CoreKind::vector};

/// Whether the scalar unit waits there for a value. With flags by hand, the flag does the waiting.
inline bool waits_to_read(const timing::Record& record) {
  return record.pipe == Pipe::S && (record.op == Op::scalar_read || record.op == Op::wait_flag);
}

/// Whether a wait is for a buffer to be free again, and not for data.
bool hands_back(const Clues& clues, const timing::Record& waiter, const timing::Record& awaited);

/// Summed over all cores. A line that calls a helper may have instructions of several kinds.
struct LineProfile {
  CoreKind kind = CoreKind::unified;
  Index count = 0;
  Cycle busy = 0;
  Cycle scalar_busy = 0;  ///< With the issue of its other instructions.
  Cycle cube_busy = 0;
  Cycle bank_conflicts = 0;

  // Waits of the scalar unit, which issues nothing meanwhile
  Cycle waited_for_cores = 0;
  Cycle waited_at_barriers = 0;
  Cycle waited_to_read = 0;
  Index waits_to_read = 0;
  Pipe awaited_pipe = Pipe::S;

  // Transfers to and from GM
  Pipe pipe = Pipe::S;
  Cycle transferring = 0;
  Index transfers = 0;
  Index bytes = 0;
  Index requests = 0;
  Index runs = 0;
  double unhindered = 0;  ///< Cycles that the bytes alone would take, from L2.
  Span example = {};
};

struct CoreProfile {
  Cycle begin = 0;
  Cycle end = 0;
  PerPipe<Cycle> busy;
};

/// A wait that carries no data: the reuse of a buffer, or a barrier on all pipes.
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
  /// No more steps follow. The means below are known from then on.
  void close();

  Index count_of(CoreKind kind) const { return counts_[kind]; }
  double per_core(Cycle total, CoreKind kind) const;
  /// The cycles for which a mean core has work.
  double mean_span() const { return mean_span_; }
  double busy(Lane lane) const { return busy_[lane.first][lane.second]; }
  Lane busiest() const;
  Lane busiest(CoreKind kind) const;

  /// The number of the GM tensor that holds an address.
  Index tensor_at(Index address) const;
  Index start_of_tensor(Index address) const { return gm_starts_[tensor_at(address)]; }

  std::vector<LineProfile> lines;  ///< By site.
  std::map<CoreId, CoreProfile> cores;
  /// The cycles for which each pipe stood idle in the wake of a false wait.
  using Idleness = EnumArray<CoreKind, PerPipe<Cycle>, 3>;
  std::map<FalseWait, Idleness> false_waits;
  struct TensorUse {
    Index moved = 0;
    std::map<SiteId, Index> fetched;  ///< Bytes that missed L2, by line.
  };
  std::map<Index, TensorUse> tensors;  ///< By the GM tensor's number.
  MemoryTraffic memory;

 private:
  /// One occurrence of a false wait. It cannot have cost more than its own pipe waited.
  struct Blame {
    Idleness* account = nullptr;  ///< In `false_waits`.
    std::uint32_t most = 0;
    timing::Step step = ~timing::Step{0};  ///< That carries it.
  };

  /// A running block. Each step carries the latest blame on the chain that decided its end. A step
  /// that is waited for long after it was issued has ended by then, so only the latest are kept.
  struct Running {
    static constexpr std::size_t kRemembered = 512;

    CoreProfile* core = nullptr;
    std::vector<Blame> latest;
    PerPipe<Blame> of_pipe;  ///< Of each pipe's last step.
    Blame of_scalar;
    std::size_t steps_seen = 0;

    Blame blame_of(timing::Step step, Pipe pipe) const;
  };

  static void see_scalar_wait(const timing::StepTiming& step, const timing::Program& program,
                              LineProfile& line);
  void see_transfer(const timing::StepTiming& step, const timing::Transfer& transfer,
                    LineProfile& line);
  Blame blame_for_start(const timing::StepTiming& step, const timing::Program& program,
                        const Running& block);

  const timing::Launch& launch_;
  std::uint32_t first_program_;
  const Clues& clues_;
  std::span<const Index> gm_starts_;
  std::vector<Running> running_;
  EnumArray<CoreKind, Index, 3> counts_;
  EnumArray<CoreKind, PerPipe<double>, 3> busy_;
  double mean_span_ = 0;
};

}  // namespace tiksim::advice
