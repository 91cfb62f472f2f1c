#include "batch/tune/reason.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tiksim/text.hpp"

namespace tiksim {
namespace {

/// " (GM to L1 +33.3%)" for the path whose traffic grew by the most bytes, if any did.
std::string extra_traffic(const Report& loser, const Report& winner, Pipe pipe) {
  const auto on_pipe = [&](Path path) {
    return pipe == Pipe::MTE2   ? path.from == Buffer::GM
           : pipe == Pipe::MTE1 ? path.from == Buffer::L1
           : pipe == Pipe::MTE3 ? path.to == Buffer::GM
                                : pipe == Pipe::FIX && path.from == Buffer::L0C;
  };
  std::string text;
  Index most = 0;
  for (const auto& [path, bytes] : loser.bytes) {
    const Index before = winner.bytes.contains(path) ? winner.bytes.at(path) : 0;
    if (!on_pipe(path) || bytes - before <= most) continue;
    most = bytes - before;
    text = fmt::format(" ({} to {} {})", name_of(path.from), name_of(path.to),
                       percent_change(static_cast<double>(before), static_cast<double>(bytes)));
  }
  return text;
}

}  // namespace

std::string why_slower(const Report& loser, const Report& winner) {
  const TimingReport& slow = *loser.timing;
  const TimingReport& fast = *winner.timing;
  if (slow.cycles == fast.cycles) return "ties";
  if (slow.cores.size() < fast.cores.size()) {
    return fmt::format("uses {} cores, not {}", slow.cores.size(), fast.cores.size());
  }

  // The gap is the limiting pipe's extra work plus its extra waiting; name the larger.
  const Pipe pipe = slow.limiting_pipe;
  const double gap = slow.time_us - fast.time_us;
  const double extra_work = slow.pipes[pipe].busy_us - fast.pipes[pipe].busy_us;
  if (extra_work >= gap / 2) {
    return fmt::format("{} works {:.2f} us longer{}", name_of(pipe), extra_work,
                       extra_traffic(loser, winner, pipe));
  }
  return fmt::format("{} idles {:.2f} us longer", name_of(pipe), gap - extra_work);
}

}  // namespace tiksim
