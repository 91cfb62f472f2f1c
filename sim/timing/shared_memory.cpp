#include "timing/shared_memory.hpp"

#include <algorithm>

namespace tiksim::timing {
namespace {

constexpr unsigned kFetchBits = 11;

}  // namespace

double SharedMemory::Channel::carry(double cycles, Cycle now) {
  if (cycles == 0) return 0;
  free_at_ = std::max(free_at_, static_cast<double>(now)) + cycles;
  return free_at_;
}

SharedMemory::SharedMemory(const SharedFigures& figures, L2Cache& cache)
    : figures_(figures),
      cache_(cache),
      fetches_(std::size_t{1} << kFetchBits),
      atomics_(fetches_) {}

SharedMemory::Fetch& SharedMemory::entry_of(std::vector<Fetch>& table, Index line) {
  return table[static_cast<std::uint64_t>(line) * 0x9E37'79B9'7F4A'7C15ULL >> (64 - kFetchBits)];
}

/// Two vector cores share one, for their reads and their writes.
SharedMemory::Port& SharedMemory::port_of(CoreId core) {
  const std::size_t number = core.kind == CoreKind::vector ? core.index | 1 : 2 * core.index;
  if (number >= ports_.size()) ports_.resize(number + 1);
  return ports_[number];
}

/// L2 moves whole sectors, and an atomic add moves them twice.
double SharedMemory::l2_cycles(const Chunk& chunk) const {
  const Index requests = chunk.traffic.hit_requests + chunk.traffic.miss_requests;
  const Index bytes = std::max(chunk.span.total_bytes(), requests * L2Cache::kSectorBytes);
  return (chunk.kind == L2Cache::Kind::add ? 2 : 1) * bytes / figures_.l2_rate;
}

double SharedMemory::fetch_cycles(const Chunk& chunk) const {
  const L2Cache::Traffic& traffic = chunk.traffic;
  double read = 0;
  if (traffic.hbm_read_bytes > 0) {
    const double least = chunk.bypass ? figures_.short_bypass_bytes : figures_.short_request_bytes;
    read = std::max<double>(traffic.hbm_read_bytes, least * traffic.miss_requests);
  }
  if (chunk.follows)
    read += figures_.same_line_bytes * (traffic.hit_requests + traffic.miss_requests);
  return read / figures_.hbm_read_rate;
}

void SharedMemory::serve(Chunk& chunk, Cycle now) {
  const L2Cache::Traffic& traffic = chunk.traffic =
      cache_.access(chunk.span, chunk.kind, chunk.bypass);
  const Index line = chunk.span.start / L2Cache::kLineBytes;
  Fetch& fetch = entry_of(fetches_, line);
  const bool reads = chunk.kind == L2Cache::Kind::read;
  chunk.follows = reads && fetch.line == line && fetch.core != chunk.core &&
                  fetch.served + figures_.hbm_latency > chunk.start;

  const double fetching = fetch_cycles(chunk);
  const double writing_back = traffic.hbm_write_bytes / figures_.hbm_write_rate;
  // A miss holds up the reads behind it, hits included. Writes have a path of their own.
  const double from_l2 = reads ? l2_reads_.carry(std::max(l2_cycles(chunk), fetching), now)
                               : l2_writes_.carry(l2_cycles(chunk), now);
  chunk.served = std::max(from_l2, hbm_.carry(fetching + writing_back, now));
  Port& port = port_of(chunk.core);
  chunk.served = std::max(chunk.served,
                          port.channel.carry(chunk.span.total_bytes() / figures_.port_rate, now));
  if (reads && chunk.bypass) port.held_until = chunk.served;
  if (!reads && figures_.bypass_holds_stores)
    chunk.served = std::max(chunk.served, port.held_until);
  if (chunk.kind == L2Cache::Kind::add) {  // Atomics on one line take turns.
    Fetch& last = entry_of(atomics_, line);
    if (last.line == line)
      chunk.served = std::max(chunk.served, last.served + figures_.atomic_turn);
    last = {line, chunk.core, chunk.served};
  }
  if (chunk.follows) {
    chunk.served = std::max(chunk.served, fetch.served);
    chunk.traffic.absent_lines = std::max(traffic.absent_lines, fetch.absent_lines);
  }
  if (reads && traffic.miss_requests > 0)
    fetch = {line, chunk.core, chunk.served, traffic.absent_lines};
}

}  // namespace tiksim::timing
