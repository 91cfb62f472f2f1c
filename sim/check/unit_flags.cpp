#include "check/unit_flags.hpp"

#include <fmt/format.h>

namespace tiksim::check {

void UnitFlags::see(const isa::Instruction& instruction, const isa::Footprint& footprint,
                    const Where& where, FindingLog& log) {
  const auto* mmad = std::get_if<isa::Mmad>(&instruction);
  const auto* fix = std::get_if<isa::Fixpipe>(&instruction);
  const Operand& sum = mmad != nullptr ? mmad->dst : fix->src;
  const UnitFlag flag = mmad != nullptr ? mmad->args.unit_flag : fix->args.unit_flag;
  if (mmad != nullptr && flag == UnitFlag::hold && released_ == 0) return;
  const Index tile_bytes = kTileElements * sum.element_bytes();
  const auto tiles = static_cast<std::size_t>((sum.base + sum.tensor->bytes) / tile_bytes + 1);
  if (released_by_.size() < tiles) {
    released_by_.resize(tiles);
    first_released_by_.resize(tiles);
  }

  const auto for_each_tile = [&](const auto& visit) {
    for (const isa::Access& access : footprint.accesses) {
      if (access.operand.buffer() != Buffer::L0C) continue;
      access.span.for_each_run([&](ByteRange run) {
        for (Index tile = run.begin / tile_bytes; tile * tile_bytes < run.end; ++tile) visit(tile);
      });
    }
  };
  for_each_tile([&](Index tile) {
    const std::optional<Where>& releaser = released_by_[tile];
    if (releaser.has_value() == (fix != nullptr)) return;
    const std::string waits =
        fmt::format("{} waits for ever at the unit flag of tile {} of {}", log.call_of(where),
                    tile - sum.base / tile_bytes, sum.tensor->name);
    if (releaser) {
      log.stop(
          Kind::deadlock,
          fmt::format(
              "{}: an mmad has released it, and no fixpipe has handed it back. Pass {} only to the "
              "last mmad into an accumulator, and to the fixpipe, which must drain every tile",
              waits, log.words()("UnitFlag::release")),
          {{where, "waits here"}, {*releaser, "released the tile"}});
    }
    log.stop(
        Kind::deadlock,
        fmt::format("{}: no mmad has released it since it was last drained. Pass {} to the last "
                    "mmad into the accumulator, and {} to a fixpipe whose tiles are read again",
                    waits, log.words()("UnitFlag::release"), log.words()("UnitFlag::hold")),
        {{where, "waits here"}});
  });
  if (flag != UnitFlag::release) return;
  for_each_tile([&](Index tile) {
    released_ -= released_by_[tile] ? 1 : 0;
    released_ += mmad != nullptr ? 1 : 0;
    released_by_[tile] = mmad != nullptr ? std::optional(where) : std::nullopt;
    if (!first_released_by_[tile]) first_released_by_[tile] = where;
  });
}

void UnitFlags::describe(BlockState& state) const {
  for (std::size_t tile = 0; tile < released_by_.size(); ++tile) {
    if (const auto& first = first_released_by_[tile])
      state.tiles.push_back({tile, *first, released_by_[tile]});
  }
}

}  // namespace tiksim::check
