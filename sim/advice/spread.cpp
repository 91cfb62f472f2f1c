// Advice on how the work is spread over the cores. The experiment deals the same work out evenly.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <unordered_map>

#include "advice/inquiry.hpp"

namespace tiksim::advice {
namespace {

using timing::Program;
using timing::Step;

/// A block with fewer turns than this is divided by making its tiles smaller.
constexpr std::size_t kFewestTurns = 4;
constexpr Index kPartsOfATile = 240;

/// Where each turn of the outermost loop begins. The loop is known by its first line, which is the
/// first that comes again in the program's far half.
std::vector<Step> turns_of(const Program& program) {
  std::unordered_map<SiteId, std::size_t> last_use;
  for (Step step = 0; step < program.size(); ++step) last_use[program.record(step).site] = step;
  std::vector<Step> turns;
  for (Step step = 0; step < program.size(); ++step) {
    const SiteId site = program.record(step).site;
    if (turns.empty() ? 2 * (last_use[site] - step) > program.size() - step
                      : site == program.record(turns[0]).site) {
      turns.push_back(step);
    }
  }
  return turns;
}

double work_of(const Program& program) {
  double work = 1;
  for (Step step = 0; step < program.size(); ++step) {
    const auto& pattern = program.steps().pattern(step);
    work +=
        static_cast<double>(program.unhindered_work(step) + pattern.record.latency + pattern.delay);
  }
  return work;
}

/// The programs of one block: one, or those of a cube core and its vector cores.
struct Block {
  std::span<const timing::BlockProgram> programs;
  double work = 0;
  Index parts = kPartsOfATile;  ///< Into which it may be cut.
};

std::vector<Block> blocks_of(const timing::Launch& launch) {
  std::vector<Block> blocks;
  for (auto first = launch.programs.begin(); first != launch.programs.end();) {
    const auto last = std::find_if(first, launch.programs.end(),
                                   [&](const auto& each) { return each.block != first->block; });
    Block& block = blocks.emplace_back(Block{{first, last}});
    for (; first != last; ++first) {
      const double work = work_of(first->program);
      if (work < block.work) continue;
      const std::size_t turns = turns_of(first->program).size();
      block.work = work;
      block.parts = turns < kFewestTurns ? kPartsOfATile : static_cast<Index>(turns);
    }
  }
  return blocks;
}

/// The share of the program's work from `from` to `to`, with what it does before its loop.
Program share_of(const Program& program, double from, double to) {
  if (from == 0 && to == 1) return program;
  std::vector<Step> turns = turns_of(program);
  if (turns.size() < kFewestTurns) {
    Program smaller = program;
    timing::Editor(smaller).resize(from, to);
    return smaller;
  }
  const auto count = static_cast<double>(turns.size());
  turns.push_back(program.size());
  return timing::Editor::part_of(program, turns[0], turns[std::lround(from * count)],
                                 turns[std::lround(to * count)]);
}

/// Lays the blocks end to end, and cuts that length into one equal stretch for each core.
timing::Launch dealt_evenly(const timing::Launch& launch, const Chip& chip) {
  const std::vector<Block> blocks = blocks_of(launch);
  const Index cores = chip.cores(launch.unit);
  double stretch = 0;
  for (const Block& block : blocks) stretch += block.work / static_cast<double>(cores);

  timing::Launch even{launch.unit, {}};
  double dealt = 0;
  for (const Block& block : blocks) {
    const auto share = [&](double parts) { return parts / static_cast<double>(block.parts); };
    const auto core_of = [&](Index part) {
      const double middle = dealt + block.work * share(static_cast<double>(part) + 0.5);
      return std::min(cores - 1, static_cast<Index>(middle / stretch));
    };
    for (Index first = 0, last = 0; first < block.parts; first = last) {
      const Index slot = core_of(first);
      while (last < block.parts && core_of(last) == slot) ++last;
      const std::size_t piece = even.programs.size();
      for (const auto& [number, core, program] : block.programs) {
        const bool serves_cube = launch.unit == Unit::mixed && core.kind == CoreKind::vector;
        const Index together = serves_cube ? chip.vector_cores / chip.cube_cores : 1;
        even.programs.push_back(
            {slot,
             {core.kind, static_cast<int>(slot * together + core.index % together)},
             share_of(program, share(static_cast<double>(first)),
                      share(static_cast<double>(last)))});
        timing::Editor(even.programs.back().program).renumber_signals(piece);
      }
    }
    dealt += block.work;
  }
  return even;
}

/// Makes each core's tiles larger or smaller until all have the same work. Where a core has only a
/// few long turns, that is nearer to a real fix than cutting them, which drains the pipes.
timing::Launch levelled(const timing::Launch& launch) {
  constexpr double kMostGrowth = 2;
  const std::vector<Block> blocks = blocks_of(launch);
  std::map<CoreId, double> loads;
  double total = 0;
  for (const Block& block : blocks) {
    loads[block.programs[0].core] += block.work;
    total += block.work;
  }
  const double mean = total / static_cast<double>(loads.size());
  timing::Launch level{launch.unit, {}};
  for (const Block& block : blocks) {
    const double scale = mean / loads[block.programs[0].core];
    if (scale > kMostGrowth) return launch;
    for (const timing::BlockProgram& each : block.programs)
      timing::Editor(level.programs.emplace_back(each).program).resize(0, scale);
  }
  return level;
}

/// Blocks that signal each other cannot be cut apart.
bool blocks_meet(const timing::Launch& launch) {
  std::unordered_map<timing::SignalId, Index> sender;
  for (const timing::BlockProgram& each : launch.programs) {
    for (const timing::SignalUse& use : each.program.signals()) {
      if (sender.try_emplace(use.signal, each.block).first->second != each.block) return true;
    }
  }
  return std::ranges::any_of(launch.programs, [&](const timing::BlockProgram& each) {
    return std::ranges::any_of(each.program.awaits(), [&](const timing::SignalUse& use) {
      return sender.contains(use.signal) && sender[use.signal] != each.block;
    });
  });
}

}  // namespace

void examine_spread(Inquiry& inquiry) {
  const Chip& chip = inquiry.chip();
  const auto span = [](const auto& entry) { return entry.second.end - entry.second.begin; };
  const auto& slowest = *std::ranges::max_element(inquiry.profile.cores, {}, span);

  // In a mixed launch, only cores of the slowest one's kind could take its work.
  const CoreKind kind = slowest.first.kind;
  const Index available = kind == CoreKind::vector ? chip.vector_cores : chip.cube_cores;
  const Index used = inquiry.profile.count_of(kind);
  auto peers = inquiry.profile.cores |
               std::views::filter([&](const auto& entry) { return entry.first.kind == kind; });
  const auto& quickest = *std::ranges::min_element(peers, {}, span);
  Cycle unused = 0;
  for (const auto& peer : peers) unused += span(slowest) - span(peer);
  const Cycle idle = span(slowest) * (available - used);
  if (!inquiry.matters(static_cast<double>(idle + unused) / static_cast<double>(available)) ||
      blocks_meet(inquiry.launch)) {
    return;
  }

  std::string now = fmt::format("{} works for {} cycles and {} for {}", to_string(slowest.first),
                                with_commas(span(slowest)), to_string(quickest.first),
                                with_commas(span(quickest)));
  if (span(slowest) == span(quickest))
    now = fmt::format("each works for {} cycles", with_commas(span(slowest)));
  if (used == 1) now = to_string(slowest.first) + " does it all";

  const Index blocks = chip.cores(inquiry.launch.unit);
  Proposal proposal{
      Topic::imbalance,
      "the cores finish unevenly",
      fmt::format("Now {}.", now),
      fmt::format("Use smaller tiles, or a number of them that {} cores divide.", blocks),
      {inquiry.at(inquiry.site, "launches them")}};
  if (idle > unused) {
    proposal.topic = Topic::idle_cores;
    proposal.title = fmt::format("{} of {} {}cores have work", used, available,
                                 chip.split ? std::string(name_of(kind)) + " " : "");
    proposal.fix = fmt::format(
        "Split the work into at least {} blocks, with smaller tiles if need be.", blocks);
  }
  if (proposal.topic == Topic::imbalance) inquiry.test(proposal, {.rearrange = levelled});
  inquiry.test(std::move(proposal), {.rearrange = [&](const timing::Launch& launch) {
                 return dealt_evenly(launch, chip);
               }});
}

}  // namespace tiksim::advice
