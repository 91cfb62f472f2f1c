#pragma once

#include <map>
#include <optional>
#include <vector>

#include "tiksim/isa/units.hpp"

namespace tiksim {

enum class L2Start : std::uint8_t { cold, warm };

constexpr std::string_view name_of(L2Start start) {
  return start == L2Start::cold ? "cold" : "warm";
}

/// Why a pipe is not busy. The first seven say which pipe it waits for, in the order of `Pipe`.
enum class Stall : std::uint8_t {
  s,
  v,
  m,
  mte1,
  mte2,
  mte3,
  fix,
  issue,        ///< The scalar unit has not reached its next instruction.
  queue_full,   ///< The scalar unit waits for room in a pipe's queue.
  other_cores,  ///< At a cross-core flag or a block barrier.
  launch,       ///< The task or the block is starting.
  finished,     ///< It has no more work in this block, or its core none in this launch.
};

inline constexpr std::array kStalls{Stall::s,           Stall::v,      Stall::m,
                                    Stall::mte1,        Stall::mte2,   Stall::mte3,
                                    Stall::fix,         Stall::issue,  Stall::queue_full,
                                    Stall::other_cores, Stall::launch, Stall::finished};

template <class T>
using PerStall = EnumArray<Stall, T, kStalls.size()>;

constexpr Stall waiting_for(Pipe pipe) { return static_cast<Stall>(pipe); }

/// "mte2" or "queue_full", as in reports.
std::string_view key_of(Stall stall);

/// Means over the cores in use that have this pipe. Busy time and stalls add up to the task's time.
struct PipeTime {
  double busy_us = 0;
  double contended_us = 0;  ///< The part of the busy time lost to other users of L2, HBM or L1.
  PerStall<double> stall_us = {};
};

struct CoreTime {
  CoreId core;
  Index finish_cycle = 0;
};

/// Summed over all cores.
struct MemoryTraffic {
  Index read_bytes = 0;  ///< What transfers read from GM.
  Index l2_hit_bytes = 0;
  Index hbm_read_bytes = 0;
  Index hbm_write_bytes = 0;  ///< Lines that are still dirty at the end do not count.

  /// Empty where nothing was read.
  std::optional<double> l2_hit_rate() const {
    if (read_bytes == 0) return std::nullopt;
    return static_cast<double>(l2_hit_bytes) / static_cast<double>(read_bytes);
  }
};

struct TimingReport {
  Index cycles = 0;  ///< The whole task, launch included.
  double time_us = 0;
  PerPipe<PipeTime> pipes;
  Pipe limiting_pipe = Pipe::S;  ///< The busiest.
  std::vector<CoreTime> cores;   ///< Those in use.
  MemoryTraffic memory = {};
  Index bank_conflict_cycles = 0;  ///< Summed over all cores.
  /// `pipes` for cube and vector cores apart, where the run uses both.
  std::map<CoreKind, PerPipe<PipeTime>> pipes_by_kind = {};
};

}  // namespace tiksim
