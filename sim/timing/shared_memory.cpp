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
    : figures_(figures), cache_(cache), fetches_(std::size_t{1} << kFetchBits) {}

SharedMemory::Fetch& SharedMemory::fetch_of(Index line) {
  return fetches_[static_cast<std::uint64_t>(line) * 0x9E37'79B9'7F4A'7C15ULL >> (64 - kFetchBits)];
}

double SharedMemory::hbm_cycles(const Chunk& chunk) const {
  const L2Cache::Traffic& traffic = chunk.traffic;
  double read = 0;
  if (traffic.hbm_read_bytes > 0) {
    const double least = chunk.bypass ? figures_.short_bypass_bytes : figures_.short_request_bytes;
    read = std::max<double>(traffic.hbm_read_bytes, least * traffic.miss_requests);
  }
  if (chunk.follows)
    read += figures_.same_line_bytes * (traffic.hit_requests + traffic.miss_requests);
  return read / figures_.hbm_read_rate + traffic.hbm_write_bytes / figures_.hbm_write_rate;
}

void SharedMemory::serve(Chunk& chunk, Cycle now) {
  const L2Cache::Traffic& traffic = chunk.traffic =
      cache_.access(chunk.span, chunk.kind, chunk.bypass);
  const Index line = chunk.span.start / L2Cache::kLineBytes;
  Fetch& fetch = fetch_of(line);
  const bool reads = chunk.kind == L2Cache::Kind::read;
  chunk.follows = reads && fetch.line == line && fetch.core != chunk.core &&
                  fetch.served + figures_.hbm_latency > chunk.start;

  // L2 moves whole sectors, and an atomic add moves them twice.
  const Index sectors = (traffic.hit_requests + traffic.miss_requests) * L2Cache::kSectorBytes;
  const Index l2_bytes =
      std::max(chunk.span.total_bytes(), sectors) * (chunk.kind == L2Cache::Kind::add ? 2 : 1);
  chunk.served =
      std::max(l2_.carry(l2_bytes / figures_.l2_rate, now), hbm_.carry(hbm_cycles(chunk), now));
  if (chunk.follows) chunk.served = std::max(chunk.served, fetch.served);
  if (reads && traffic.miss_requests > 0) fetch = {line, chunk.core, chunk.served};
}

}  // namespace tiksim::timing
