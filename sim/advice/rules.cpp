#include "advice/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "chip/figures.hpp"
#include "tiksim/memory/l2_cache.hpp"

namespace tiksim::advice {
namespace {

using Topic = Advice::Topic;
using Lane = std::pair<CoreKind, Pipe>;

constexpr std::size_t kLinesNamed = 3;

/// Cycles of a mean core that the lines waste, and the lines by how much.
struct Waste {
  std::vector<std::pair<double, SiteId>> lines;

  void add(SiteId site, double cycles) {
    if (cycles >= 1)
      lines.insert(std::ranges::upper_bound(lines, std::pair{cycles, site}, std::greater{}),
                   {cycles, site});
  }
  double total() const {
    return std::accumulate(lines.begin(), lines.end(), 0.0,
                           [](double sum, const auto& line) { return sum + line.first; });
  }
  SiteId worst() const { return lines.front().second; }
};

class Rules {
 public:
  explicit Rules(const Evidence& evidence)
      : machine_(evidence.machine),
        words_(machine_.sites.words()),
        figures_(*machine_.chip.figures),
        profile_(evidence.profile),
        clues_(evidence.clues),
        unit_(evidence.unit),
        launch_(evidence.launch) {
    for (const auto& [id, core] : profile_.cores) {
      ++cores_[id.kind];
      longest_ = std::max(longest_, static_cast<double>(core.end - core.begin));
      mean_span_ +=
          static_cast<double>(core.end - core.begin) / static_cast<double>(profile_.cores.size());
    }
    for (const auto& [id, core] : profile_.cores) {
      for (const Pipe pipe : kPipes) busy_[{id.kind, pipe}] += per_core(core.busy[pipe], id.kind);
    }
    const SharedFigures& shared = figures_.shared;
    memory_floor_ =
        std::max(static_cast<double>(profile_.gm_bytes) / shared.l2_rate,
                 static_cast<double>(profile_.memory.hbm_read_bytes) / shared.hbm_read_rate +
                     static_cast<double>(profile_.memory.hbm_write_bytes) / shared.hbm_write_rate);
    const PathFigures& load = figures_.paths[Buffer::GM][Buffer::UB];
    const PathFigures& store = figures_.paths[Buffer::UB][Buffer::GM];
    round_trip_ = static_cast<double>(load.latency + shared.hbm_latency + store.latency);
  }

  std::vector<Advice> apply() {
    spread();
    false_waits(Topic::barriers);
    false_waits(Topic::buffering);
    bank_conflicts();
    short_bursts();
    refetch();
    cube_padding();
    small_transfers();
    return std::move(advice_);
  }

 private:
  double per_core(Cycle cycles, CoreKind kind) const {
    return static_cast<double>(cycles) / static_cast<double>(cores_[kind]);
  }

  const std::pair<const Lane, double>& busiest() const {
    return *std::ranges::max_element(busy_, {}, [](const auto& entry) { return entry.second; });
  }

  /// How much shorter the launch could get if `pipe` took no time.
  double room_without(Pipe pipe, bool moves_fewer_bytes = false) const {
    double floor = moves_fewer_bytes ? 0 : memory_floor_;
    for (const auto& [lane, busy] : busy_) {
      if (lane.second != pipe) floor = std::max(floor, busy);
    }
    return mean_span_ - floor;
  }

  Location at(SiteId site, std::string label) const {
    Location location = machine_.sites.locate(site);
    location.label = std::move(label);
    return location;
  }

  void give(Topic topic, double cycles, std::string title, std::string text,
            std::vector<Location> locations) {
    if (cycles < 1) return;
    advice_.push_back({topic, std::move(title), std::move(text), static_cast<Index>(cycles),
                       std::move(locations)});
  }

  std::vector<Location> lines_of(const Waste& waste) const {
    std::vector<Location> locations;
    for (const auto& [cycles, site] : waste.lines) {
      if (locations.size() == kLinesNamed || cycles < waste.lines.front().first / 5) break;
      locations.push_back(
          at(site, fmt::format("{} cycles a core", with_commas(static_cast<Index>(cycles)))));
    }
    return locations;
  }

  void spread() {
    const Chip& chip = machine_.chip;
    const auto span = [](const auto& entry) { return entry.second.end - entry.second.begin; };
    const auto& slowest = *std::ranges::max_element(profile_.cores, {}, span);

    // In a mixed launch, only cores of the slowest one's kind could take its work.
    const CoreKind kind = slowest.first.kind;
    const Index available = kind == CoreKind::vector ? chip.vector_cores : chip.cube_cores;
    const Index used = cores_[kind];
    auto peers = profile_.cores |
                 std::views::filter([&](const auto& entry) { return entry.first.kind == kind; });
    const auto& quickest = *std::ranges::min_element(peers, {}, span);
    double mean = 0;
    for (const auto& peer : peers) mean += per_core(span(peer), kind);

    const double shared_evenly =
        (mean - round_trip_) * static_cast<double>(used) / static_cast<double>(available);
    const auto starting = static_cast<double>((available - used) * figures_.control.dispatch);
    const double saving =
        longest_ - round_trip_ - starting - std::max(shared_evenly, memory_floor_);
    const std::string finishes =
        span(slowest) == span(quickest)
            ? fmt::format("each works for {} cycles", with_commas(span(slowest)))
            : fmt::format("{} works for {} cycles and {} for {}", to_string(slowest.first),
                          with_commas(span(slowest)), to_string(quickest.first),
                          with_commas(span(quickest)));
    // Whichever loses more: the cores that have no work, or those that finish early.
    if (longest_ * static_cast<double>(available - used) >
        (longest_ - mean) * static_cast<double>(used)) {
      const std::string which = chip.split ? std::string(name_of(kind)) + " " : "";
      give(Topic::idle_cores, saving,
           fmt::format("{} of {} {}cores have work", used, available, which),
           fmt::format(
               "Split the work into at least {} blocks, with smaller tiles if need be. Now {}.",
               chip.cores(unit_), used > 1 ? finishes : to_string(slowest.first) + " does it all"),
           {at(launch_, "launches them")});
    } else {
      give(Topic::imbalance, saving, "the cores finish unevenly",
           fmt::format("The work is uneven: {}. Use smaller tiles, or a number of them that {} "
                       "cores divide.",
                       finishes, chip.cores(unit_)),
           {at(launch_, "launches them")});
    }
  }

  std::string barrier_fix() const {
    std::vector<std::string> flags;
    std::vector<std::string> barriers;
    for (const auto& [from, to] : clues_.across_barriers) {
      if (from == to) {
        barriers.push_back(words_.format("pipe_barrier({})", name_of(from)));
      } else {
        flags.push_back(fmt::format("{}>{}", name_of(from), name_of(to)));
      }
    }
    if (flags.empty()) {
      return fmt::format("No data passes from one pipe to another across them. {}.",
                         barriers.empty()
                             ? "Remove them"
                             : fmt::format("Use {} instead", fmt::join(barriers, " and ")));
    }
    return fmt::format(
        "Only these orderings are needed: {}. Use a flag for each, with an event id for each "
        "buffer{}{}; or {}.",
        fmt::join(flags, ", "), barriers.empty() ? "" : ", and ", fmt::join(barriers, " and "),
        words_("leave it to automatic synchronisation"));
  }

  void false_waits(Topic topic) {
    const auto& [lane, busy] = busiest();
    Waste waste;
    FalseWait worst;
    for (const auto& [false_wait, idle] : profile_.false_waits) {
      if ((false_wait.awaited == 0) != (topic == Topic::barriers)) continue;
      waste.add(false_wait.waiter, per_core(idle[lane.first][lane.second], lane.first));
      if (!waste.lines.empty() && waste.worst() == false_wait.waiter) worst = false_wait;
    }
    if (waste.lines.empty()) return;
    const double saving = std::min(waste.total(), mean_span_ - std::max(busy, memory_floor_));
    std::vector<Location> locations = lines_of(waste);

    if (topic == Topic::barriers) {
      return give(topic, saving, "barriers on all pipes keep them from overlapping", barrier_fix(),
                  std::move(locations));
    }
    const auto reuse = clues_.reuses.find({worst.waiter, worst.awaited});
    const TensorInfo* tensor = reuse == clues_.reuses.end() ? nullptr : reuse->second;
    if (tensor != nullptr) locations.push_back(at(tensor->site, "declares " + tensor->name));
    give(topic, saving,
         fmt::format("{} needs another copy",
                     tensor != nullptr
                         ? fmt::format("{} in {}", tensor->name, name_of(tensor->buffer))
                         : "a buffer"),
         fmt::format("{} cannot refill it until {} has read it, and meanwhile {}, the busiest "
                     "pipe, stands idle. {}; halve the tile if the "
                     "copies do not fit.",
                     name_of(worst.waiting_pipe), name_of(worst.awaited_pipe), name_of(lane.second),
                     words_("Raise thread_num, or use a ring")),
         std::move(locations));
  }

  /// Empty where no placement would help.
  std::string bank_fix(const Clues::Banked& operands) const {
    if (operands.sources.empty() && !operands.dst) {
      return "Choose addresses so that the blocks of a repeat lie in different bank groups.";
    }
    const UbBanks& banks = figures_.vector.banks;
    const Index row = banks.groups * kBlockBytes;
    const auto name = [](const isa::VectorOperand& operand) { return operand.at.tensor->name; };
    std::vector<isa::VectorOperand> all = operands.sources;
    if (operands.dst) all.push_back(operands.dst);
    for (const isa::VectorOperand& operand : all) {
      const Index groups = banks.groups / std::gcd(operand.blk, banks.groups);
      if (operand.blk == 0 || groups >= 8) continue;
      return fmt::format(
          "A block stride of {} puts the 8 blocks of a repeat of {} into {} of the {} bank groups. "
          "Pad its rows by 32 B, so that the stride is odd.",
          operand.blk, name(operand), groups, banks.groups);
    }

    std::vector<std::string> fixes;
    if (operands.sources.size() == 2) {
      const isa::VectorOperand& first = operands.sources[0];
      const isa::VectorOperand& second = operands.sources[1];
      const Index apart = second.at.address() - first.at.address();
      // One operand read twice, or two that advance differently, meet wherever they lie.
      if (apart == 0 || first.blk != second.blk || (first.rep - second.rep) % banks.groups != 0) {
        return {};
      }
      const Index move = (row + row / 2 - apart % row) % row;
      if (move != 0 && first.at.tensor == second.at.tensor && first.at.base == second.at.base) {
        fixes.push_back(fmt::format(
            "Both sources in {} are read from the same bank groups: pad it, so that they lie {} B "
            "further apart",
            name(first), apart > 0 ? move : row - move));
      } else if (move != 0) {
        fixes.push_back(
            fmt::format("{} and {} are read from the same bank groups: move {} up by {} B",
                        name(first), name(second), name(second), move));
      }
    }
    const auto bank = [&](const isa::VectorOperand& operand) {
      return operand.at.address() / banks.bank_bytes;
    };
    for (const isa::VectorOperand& source : operands.sources) {
      if (!operands.dst || bank(source) != bank(operands.dst) ||
          source.at.address() == operands.dst.at.address())
        continue;
      fixes.push_back(
          fmt::format("{} is written to the banks that {} is read from: place the results in "
                      "another {} KiB of UB",
                      name(operands.dst), name(source), banks.bank_bytes / 1024));
      break;
    }
    if (fixes.empty()) return {};
    return fmt::format("{}. {}.", fmt::join(fixes, "; "),
                       words_("A tensor takes {.address = ...}"));
  }

  void bank_conflicts() {
    Waste waste;
    for (const auto& [site, operands] : clues_.bank_conflicts) {
      if (site >= profile_.lines.size() || bank_fix(operands).empty()) continue;
      const LineProfile& line = profile_.lines[site];
      if (line.bank_conflicts > 0) waste.add(site, per_core(line.bank_conflicts, line.kind));
    }
    if (waste.lines.empty()) return;
    give(Topic::bank_conflicts, std::min(waste.total(), room_without(Pipe::V)),
         "vector operands collide in the banks of UB",
         bank_fix(clues_.bank_conflicts.at(waste.worst())), lines_of(waste));
  }

  void short_bursts() {
    const TransferFigures& transfer = figures_.transfer;
    Waste waste;
    double overfetch = 0;  // Cycles of HBM that better bursts would free.
    for (SiteId site = 0; site < profile_.lines.size(); ++site) {
      const LineProfile& line = profile_.lines[site];
      const double filled = static_cast<double>(line.bytes) /
                            static_cast<double>(line.requests * L2Cache::kLineBytes);
      if (line.transfers == 0 || filled > 0.7) continue;
      const double missed =
          std::min(1.0, static_cast<double>(line.hbm_bytes) / static_cast<double>(line.bytes));
      const double each = missed * transfer.miss_request + (1 - missed) * transfer.hit_request;
      const double now = std::max(each * static_cast<double>(line.requests),
                                  static_cast<double>(line.transfers * transfer.min_cycles));
      const double at_best = line.unhindered * std::max(1.0, missed / transfer.miss_share);
      const double in_hbm = static_cast<double>(line.unasked_bytes) / figures_.shared.hbm_read_rate;
      overfetch += in_hbm;
      waste.add(site,
                std::max(in_hbm, per_core(std::min(line.busy, static_cast<Cycle>(now - at_best)),
                                          line.kind)));
    }
    if (waste.lines.empty()) return;
    const LineProfile& line = profile_.lines[waste.worst()];
    const Span& span = line.example;
    const bool is_short = span.bytes < L2Cache::kLineBytes;
    const double room =
        std::min(room_without(line.pipe) + overfetch, room_without(line.pipe, true));
    give(Topic::short_bursts, std::min(waste.total(), room),
         is_short ? fmt::format("bursts of {} B are too short", span.bytes)
                  : "bursts straddle the lines of L2",
         fmt::format(
             "Each request carries {} B on average, and costs about as much as a whole {} B line. "
             "{}",
             line.bytes / line.requests, L2Cache::kLineBytes,
             is_short
                 ? "Make the tile wider along the contiguous axis, or copy more rows as one burst."
                 : fmt::format("Pad the pitch, now {} B, and the start to multiples of that.",
                               with_commas(span.stride))),
         lines_of(waste));
  }

  /// A pipe that is always busy, but mostly with the latency of its transfers. Any large fault
  /// hides this one, since fixing that may be enough.
  void small_transfers() {
    const auto is_large = [&](const Advice& advice) {
      return static_cast<double>(advice.cycles) > mean_span_ / 4;
    };
    const auto& [lane, busy] = busiest();
    if (busy < 0.9 * mean_span_ || std::ranges::any_of(advice_, is_large)) return;

    Waste waste;
    for (SiteId site = 0; site < profile_.lines.size(); ++site) {
      const LineProfile& line = profile_.lines[site];
      if (line.transfers == 0 || Lane{line.kind, line.pipe} != lane) continue;
      if (line.unhindered > round_trip_ / 16 * static_cast<double>(line.transfers)) continue;
      waste.add(site, per_core(line.busy - static_cast<Cycle>(line.unhindered), line.kind));
    }
    if (waste.lines.empty()) return;
    const LineProfile& line = profile_.lines[waste.worst()];
    std::erase_if(advice_,
                  [](const Advice& advice) { return advice.topic == Topic::short_bursts; });
    give(Topic::short_bursts, std::min(waste.total(), room_without(line.pipe)),
         fmt::format("transfers of {} B are too small", with_commas(line.bytes / line.transfers)),
         fmt::format("Each holds {} for {} cycles, of which its bytes need {:.0f}; the rest is "
                     "latency. Use larger tiles, or issue several transfers before one wait.",
                     name_of(line.pipe), with_commas(line.busy / line.transfers),
                     line.unhindered / static_cast<double>(line.transfers)),
         lines_of(waste));
  }

  void refetch() {
    const double saved_per_byte = 1 / figures_.shared.hbm_read_rate - 1 / figures_.shared.l2_rate;
    Waste waste;
    std::string worst;
    for (std::size_t index = 0; index < profile_.fetched.size(); ++index) {
      const TensorInfo& tensor = machine_.gm[index].info();
      double fetched = 0;
      for (const auto& [site, bytes] : profile_.fetched[index])
        fetched += static_cast<double>(bytes);
      const double times =
          fetched / static_cast<double>(round_up(tensor.bytes, L2Cache::kLineBytes));
      if (fetched == 0 || times < 1.1) continue;
      for (const auto& [site, bytes] : profile_.fetched[index]) {
        waste.add(site, static_cast<double>(bytes) * (1 - 1 / times) * saved_per_byte);
        if (waste.lines.empty() || waste.worst() != site) continue;
        worst = fmt::format("{} is fetched from HBM {:.1f} times{}", tensor.name, times,
                            tensor.l2_bypass ? ", as it bypasses L2" : "");
      }
    }
    if (waste.lines.empty()) return;
    give(Topic::refetch, std::min(waste.total(), room_without(Pipe::MTE2, true)), worst,
         fmt::format("L2 serves {:.0f}% of the bytes read. Order the tiles so that what the cores "
                     "use at one time fits its {} MiB: "
                     "go in narrow bands (a swizzle), or finish one slice before the next. Let "
                     "only data that is read once bypass L2.",
                     100 * profile_.memory.l2_hit_rate().value_or(0), machine_.chip.l2_bytes >> 20),
         lines_of(waste));
  }

  void cube_padding() {
    Waste waste;
    for (const auto& [site, products] : clues_.products) {
      if (site >= profile_.lines.size() || profile_.lines[site].busy == 0) continue;
      const LineProfile& line = profile_.lines[site];
      waste.add(site, per_core(line.busy, line.kind) *
                          (1 - static_cast<double>(products.macs) /
                                   static_cast<double>(products.padded_macs)));
    }
    if (waste.lines.empty()) return;
    const auto& [macs, padded, args, k_unit] = clues_.products.at(waste.worst());
    give(Topic::cube_padding, std::min(waste.total(), room_without(Pipe::M)),
         fmt::format("{}% of the cube's work is padding", 100 - 100 * macs / padded),
         fmt::format("An mmad of m = {}, k = {}, n = {} costs as much as one of {}, {}, {}. Choose "
                     "tiles of whole fractals, or "
                     "batch several small products into one.",
                     args.m, args.k, args.n, round_up(args.m, kFractalRows),
                     round_up(args.k, k_unit), round_up(args.n, kFractalRows)),
         lines_of(waste));
  }

  const exec::Machine& machine_;
  const isa::Vocabulary& words_;
  const ChipFigures& figures_;
  const Profile& profile_;
  const Clues& clues_;
  Unit unit_;
  SiteId launch_;

  EnumArray<CoreKind, Index, 3> cores_;
  std::map<Lane, double> busy_;  // Of a mean core.
  double longest_ = 0;
  double mean_span_ = 0;
  double memory_floor_ = 0;  // What the launch's bytes take in L2 and HBM.
  double round_trip_ = 0;    // A load and a store, which no tiling removes.
  std::vector<Advice> advice_;
};

}  // namespace

std::vector<Advice> apply_rules(const Evidence& evidence) { return Rules(evidence).apply(); }

}  // namespace tiksim::advice
