#include "timing/transfer_engine.hpp"

#include <algorithm>
#include <cmath>

namespace tiksim::timing {
namespace {

constexpr Index kChunkRequests = 64;
constexpr Index kChunkBytes = kChunkRequests * L2Cache::kLineBytes;

Cycle nearest_cycle(double time) { return static_cast<Cycle>(std::lrint(time)); }

bool has_gaps(const Span& span) { return span.count > 1 && span.stride != span.bytes; }

/// ND-to-NZ has to join the parts of a row that starts inside a line and goes on into the next.
double joining_cycles(const Span& rows, const TransferFigures& figures) {
  constexpr Index kLine = L2Cache::kLineBytes;
  if (!has_gaps(rows) || (rows.start % kLine == 0 && rows.stride % kLine == 0)) return 0;
  double cycles = 0;
  rows.for_each_run([&](ByteRange row) {
    if (row.begin % kLine == 0 || row.begin / kLine == (row.end - 1) / kLine) return;
    cycles += row.begin % L2Cache::kSectorBytes == 0 ? figures.split_row : figures.ragged_row;
  });
  return cycles;
}

}  // namespace

TransferEngine::TransferEngine(const Transfer& shape, Index address, Cycle start, Cycle latency,
                               const ChipFigures& figures)
    : transfer_(shape),
      figures_(&figures),
      start_(start),
      latency_(latency),
      free_at_(static_cast<double>(start)),
      unhindered_at_(free_at_) {
  transfer_.span.start = address;
}

Cycle TransferEngine::free_at() const {
  return std::max(nearest_cycle(free_at_), start_ + (done() ? transfer_.min_cycles : 0));
}

Cycle TransferEngine::landed_at() const { return std::max(nearest_cycle(landed_at_), free_at()); }

Cycle TransferEngine::contended() const { return nearest_cycle(landed_at_ - unhindered_landing_); }

Chunk TransferEngine::next_chunk(CoreId core) {
  const Span& whole = transfer_.span;
  Span part{whole.start + outer_ * whole.outer_stride + run_ * whole.stride + offset_,
            std::min(whole.bytes - offset_, kChunkBytes), 1, whole.stride};
  if (part.bytes == whole.bytes) {
    part.count =
        std::min(whole.count - run_, kChunkRequests / ceil_div(whole.bytes, L2Cache::kLineBytes));
  }
  offset_ += part.bytes;
  if (offset_ == whole.bytes) {
    offset_ = 0;
    run_ += part.count;
  }
  if (run_ == whole.count) {
    run_ = 0;
    ++outer_;
  }
  return {.span = part,
          .kind = transfer_.kind,
          .bypass = transfer_.bypass,
          .core = core,
          .start = free_at_};
}

void TransferEngine::account(const Chunk& served, Cycle held) {
  const TransferFigures& limits = figures_->transfer;
  const L2Cache::Traffic& traffic = served.traffic;
  // A core keeps only so many reads in flight, so the longer they take, the fewer it can send.
  const double miss_rate =
      transfer_.rate * (served.kind == L2Cache::Kind::read ? limits.miss_share : 1);
  const auto cycles = [&](Index requests, Index bytes, bool from_hbm) {
    return from_hbm ? std::max(requests * limits.miss_request, bytes / miss_rate)
                    : std::max(requests * limits.hit_request, bytes / transfer_.rate);
  };
  const double as_hits = cycles(traffic.hit_requests, traffic.hit_bytes, false) +
                         cycles(traffic.miss_requests, traffic.miss_bytes, false);
  double own = cycles(traffic.hit_requests, traffic.hit_bytes, served.follows) +
               cycles(traffic.miss_requests, traffic.miss_bytes, true);
  // Rows that lie apart cannot be streamed from HBM: each new line is a fetch of its own.
  if (served.kind == L2Cache::Kind::read && has_gaps(served.span)) {
    const Index others = traffic.hit_requests + traffic.miss_requests - traffic.absent_lines;
    own = std::max(own, traffic.absent_lines * limits.row_miss + others * limits.hit_request);
  }
  throttled_ += own - as_hits;
  if (transfer_.to_fractals) own = std::max(own, as_hits + joining_cycles(served.span, limits));

  // What the slower sending has cost was time spent waiting for HBM, and is not paid again.
  const bool reaches_hbm = served.follows || traffic.miss_requests > 0;
  const double hbm_latency = reaches_hbm ? static_cast<double>(figures_->shared.hbm_latency) : 0;
  const double latency = latency_ + hbm_latency;
  const double remaining = latency - std::clamp(throttled_, 0.0, hbm_latency);

  // Requests stay in flight for one latency, so the engine may be that far ahead of their service.
  const double sent = free_at_ + own + held;
  free_at_ = std::max(sent, served.served - latency);
  landed_at_ = std::max({landed_at_, sent + remaining, served.served + latency});
  unhindered_at_ += own;
  unhindered_landing_ = std::max(unhindered_landing_, unhindered_at_ + remaining);

  if (served.kind == L2Cache::Kind::read) {
    traffic_.read_bytes += traffic.hit_bytes + traffic.miss_bytes;
    traffic_.l2_hit_bytes += traffic.hit_bytes;
  }
  traffic_.hbm_read_bytes += traffic.hbm_read_bytes;
  traffic_.hbm_write_bytes += traffic.hbm_write_bytes;
}

}  // namespace tiksim::timing
