#include "store/block_writer.hpp"

#include <bit>

namespace tiksim::trace {
namespace {

constexpr Index kZoneSteps = 256;

}  // namespace

BlockWriter::BlockWriter(const Database& database, const std::vector<Placement>& placements,
                         CycleRange window)
    : placements_(placements),
      window_(window),
      steps_(database, "steps", std::tuple_size_v<StepColumns>),
      zones_(database, "zones", 5),
      lifetimes_(database, "lifetimes", 5),
      lives_(placements.size()) {}

void BlockWriter::begin_block(Index id) {
  block_ = id;
  issued_ = -1;
}

void BlockWriter::allocate(Index placement) {
  if (lives_[placement].holders++ > 0) return;
  lives_[placement] = {.holders = 1, .declared = issued_};
  alive_.insert(placement);
}

void BlockWriter::add(const StepRow& row, const std::array<Index, kOperandSlots>& placements) {
  if (issued_ < 0) {
    for (const Index placement : alive_) lives_[placement].declared = row.issue - row.issuing;
  }
  issued_ = row.issue;
  for (const Index placement : placements) {
    if (placement != kNoPlacement) lives_[placement].used.cover(row.start, row.end);
  }

  if (!window_.meets(row.issue - row.issuing, row.end)) return;
  steps_.add(std::bit_cast<StepColumns>(row));
  zone_steps_.cover(row.id, row.id);
  zone_cycles_.cover(row.issue - row.issuing, row.end);
  if (row.id - zone_steps_.first + 1 >= kZoneSteps) close_zone();
}

/// A tensor counts from its first use to its last, since the scalar unit runs far ahead of both.
void BlockWriter::release(Index placement) {
  Life& life = lives_[placement];
  if (--life.holders > 0) return;
  alive_.erase(placement);
  const auto [first, last] =
      life.used.first == kLastCycle ? Extent{life.declared, issued_} : life.used;
  if (!window_.meets(first, last)) return;
  const auto [tensor, address] = placements_[placement];
  lifetimes_.add(std::array{block_, tensor, address, first, last});
}

void BlockWriter::end_block() {
  while (!alive_.empty()) release(*alive_.begin());
  close_zone();
}

void BlockWriter::close_zone() {
  if (zone_steps_.first == kLastCycle) return;
  zones_.add(std::array{zone_steps_.first, zone_steps_.last, block_, zone_cycles_.first,
                        zone_cycles_.last});
  zone_steps_ = zone_cycles_ = {};
}

void BlockWriter::flush() {
  for (Appender* table : {&steps_, &zones_, &lifetimes_}) table->flush();
}

}  // namespace tiksim::trace
