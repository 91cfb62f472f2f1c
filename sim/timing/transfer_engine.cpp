#include "timing/transfer_engine.hpp"

#include <algorithm>
#include <cmath>

namespace tiksim::timing {
namespace {

constexpr Index kChunkRequests = 64;
constexpr Index kChunkBytes = kChunkRequests * L2Cache::kLineBytes;

Cycle nearest_cycle(double time) { return static_cast<Cycle>(std::lrint(time)); }

}  // namespace

TransferEngine::TransferEngine(const Transfer& transfer, Cycle start, Cycle latency,
                               const ChipFigures& figures)
    : transfer_(transfer),
      figures_(&figures),
      start_(start),
      latency_(latency),
      free_at_(static_cast<double>(start)),
      unhindered_at_(free_at_) {}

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
  const auto cycles = [&](Index requests, Index bytes, bool from_hbm) {
    const double rate = from_hbm ? std::min(transfer_.rate, limits.miss_rate) : transfer_.rate;
    return std::max(requests * (from_hbm ? limits.miss_request : limits.hit_request), bytes / rate);
  };
  const double own = cycles(traffic.hit_requests, traffic.hit_bytes, served.follows) +
                     cycles(traffic.miss_requests, traffic.miss_bytes, true);
  const bool reaches_hbm = served.follows || traffic.miss_requests > 0;
  const auto latency =
      static_cast<double>(latency_ + (reaches_hbm ? figures_->shared.hbm_latency : 0));

  // Requests stay in flight for one latency, so the engine may be that far ahead of their service.
  const double sent = free_at_ + own + held;
  free_at_ = std::max(sent, served.served - latency);
  landed_at_ = std::max(landed_at_, std::max(sent, served.served) + latency);
  unhindered_at_ += own;
  unhindered_landing_ = std::max(unhindered_landing_, unhindered_at_ + latency);

  if (served.kind == L2Cache::Kind::read) {
    traffic_.read_bytes += traffic.hit_bytes + traffic.miss_bytes;
    traffic_.l2_hit_bytes += traffic.hit_bytes;
  }
  traffic_.hbm_read_bytes += traffic.hbm_read_bytes;
  traffic_.hbm_write_bytes += traffic.hbm_write_bytes;
}

}  // namespace tiksim::timing
