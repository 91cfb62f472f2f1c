// Advice on waits that another schedule would avoid.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "advice/inquiry.hpp"

namespace tiksim::advice {
namespace {

using timing::Editor;
using timing::Record;

/// A wait that comes fewer times than this is part of no loop worth rearranging.
constexpr double kFewestWaits = 4;

std::string barrier_fix(const Inquiry& inquiry) {
  std::vector<std::string> flags;
  std::vector<std::string> barriers;
  for (const auto& [from, to] : inquiry.clues().across_barriers) {
    if (from == to) {
      barriers.push_back(inquiry.words().format("pipe_barrier({})", name_of(from)));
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
      inquiry.words()("leave it to automatic synchronisation"));
}

void barriers(Inquiry& inquiry) {
  const Waste waste =
      inquiry.waste([](SiteId, const LineProfile& line) { return line.waited_at_barriers; });
  if (!inquiry.matters(waste.total())) return;
  inquiry.test({Topic::barriers, "barriers on all pipes keep them from overlapping", "",
                barrier_fix(inquiry), inquiry.lines_of(waste)},
               {.on_each_program = [](Editor& editor, CoreKind) { editor.replace_barriers(); }});
}

/// What a wait hands back. A flag does not say which tensor, but its pipes tell the buffer.
struct Reuse {
  const TensorInfo* tensor = nullptr;
  Buffer buffer = Buffer::UB;

  Reuse(const Clues& clues, const FalseWait& wait) {
    if (const auto found = clues.reuses.find({wait.waiter, wait.awaited});
        found != clues.reuses.end()) {
      tensor = found->second;
      buffer = tensor->buffer;
    } else if (wait.awaited_pipe == Pipe::MTE1) {
      buffer = Buffer::L1;
    } else if (wait.awaited_pipe == Pipe::M) {
      buffer = Buffer::L0B;
    } else if (wait.waiting_pipe == Pipe::M) {
      buffer = Buffer::L0C;
    }
  }

  /// One mmad reads L0A and L0B, so another copy in one alone would be no use.
  Buffer stage() const { return buffer == Buffer::L0A ? Buffer::L0B : buffer; }
};

void another_copy(Inquiry& inquiry, CoreKind kind, Buffer stage) {
  const Pipe busiest = inquiry.profile.busiest(kind).second;
  Waste waste;
  FalseWait worst;
  for (const auto& [wait, idle] : inquiry.profile.false_waits) {
    if (wait.awaited == 0 || Reuse(inquiry.clues(), wait).stage() != stage) continue;
    waste.add(wait.waiter, inquiry.profile.per_core(idle[kind][busiest], kind));
    if (!waste.lines.empty() && waste.worst() == wait.waiter) worst = wait;
  }
  if (!inquiry.matters(waste.total())) return;

  const auto [tensor, buffer] = Reuse(inquiry.clues(), worst);
  const Index used = inquiry.tally.peak_bytes[buffer];
  const Index free = inquiry.chip().usable(buffer) - used;
  const bool fits = (tensor != nullptr ? tensor->bytes : used / 4) <= free;
  // Smaller tiles in L0 would make the cube's work less dense, which the experiment does not know.
  if (!fits && buffer != Buffer::UB && buffer != Buffer::L1) return;

  Proposal proposal{
      Topic::buffering,
      fmt::format("{} in {} needs another copy", tensor != nullptr ? tensor->name : "a buffer",
                  name_of(buffer)),
      fmt::format("{} cannot refill it until {} has read it, and meanwhile {}, the busiest pipe, "
                  "stands idle. {} has {} B free.",
                  name_of(worst.waiting_pipe), name_of(worst.awaited_pipe), name_of(busiest),
                  name_of(buffer), with_commas(std::max<Index>(0, free))),
      fmt::format("{}{}.", inquiry.words()("Give its ring another copy, or raise its thread_num"),
                  fits ? "" : ", and halve the tile to make room"),
      inquiry.lines_of(waste),
      buffer};
  if (tensor != nullptr)
    proposal.locations.push_back(inquiry.at(tensor->site, "declares " + tensor->name));

  const auto copies_of = [&](const Record& waiter, const Record& awaited) -> std::optional<SiteId> {
    if (!hands_back(inquiry.clues(), waiter, awaited)) return std::nullopt;
    const Reuse reuse(inquiry.clues(), {waiter.site, awaited.site, waiter.pipe, awaited.pipe});
    if (reuse.stage() != stage) return std::nullopt;
    return reuse.tensor != nullptr ? reuse.tensor->site : SiteId{waiter.site};
  };
  inquiry.test(std::move(proposal), {.on_each_program = [&](Editor& editor, CoreKind of) {
                 if (of == kind) editor.wait_a_turn_later(copies_of);
               }});
}

/// Both kinds of core wait for each other, and the loss is that of the kind with the busiest pipe.
void other_cores(Inquiry& inquiry) {
  const CoreKind kind = inquiry.profile.busiest().first;
  const Waste waste = inquiry.waste([&](SiteId, const LineProfile& line) {
    return line.kind == kind ? line.waited_for_cores : 0;
  });
  const double idle =
      static_cast<double>(inquiry.cycles) - inquiry.profile.busy(inquiry.profile.busiest());
  if (!inquiry.matters(std::min(waste.total(), idle))) return;
  const bool is_cube = kind == CoreKind::cube;
  inquiry.test(
      {Topic::cross_core_waits,
       is_cube ? "the cube waits for its vector cores" : "the vector cores wait for their cube",
       fmt::format("A {} core cannot issue for {:.0f}% of its time, so the two kinds take turns.",
                   name_of(kind), 100 * std::min(1.0, waste.total() / inquiry.profile.mean_span())),
       "Keep one more tile in flight between them: send the next tile before waiting for this "
       "one's answer, and give it a slot of its own in GM.",
       inquiry.lines_of(waste)},
      {.on_each_program = [=](Editor& editor, CoreKind of) {
        if (of == kind) editor.await_a_turn_later();
      }});
}

void scalar_waits(Inquiry& inquiry) {
  const Waste waste = inquiry.waste([&](SiteId, const LineProfile& line) {
    const bool is_frequent =
        inquiry.profile.per_core(line.waits_to_read, line.kind) >= kFewestWaits;
    return is_frequent ? line.waited_to_read : 0;
  });
  if (!inquiry.matters(waste.total())) return;
  const LineProfile& worst = inquiry.profile.lines[waste.worst()];
  const auto line_of = [&](const Record& waiter, const Record&) -> std::optional<SiteId> {
    if (!waits_to_read(waiter) || !waste.has(waiter.site)) return std::nullopt;
    return SiteId{waiter.site};
  };
  inquiry.test(
      {Topic::scalar_waits,
       fmt::format("a scalar read waits for {} on every turn", name_of(worst.awaited_pipe)),
       fmt::format("It waits {:.0f} times a core, for {} cycles on average, and nothing is issued "
                   "meanwhile.",
                   inquiry.profile.per_core(worst.waits_to_read, worst.kind),
                   with_commas(worst.waited_to_read / worst.waits_to_read)),
       "Issue the next turn's work before the read, read many values after one wait, or keep the "
       "value in UB and broadcast it.",
       inquiry.lines_of(waste)},
      {.on_each_program = [&](Editor& editor, CoreKind) { editor.wait_a_turn_later(line_of); }});
}

}  // namespace

void examine_waits(Inquiry& inquiry) {
  barriers(inquiry);
  scalar_waits(inquiry);
  if (inquiry.launch.unit == Unit::mixed) other_cores(inquiry);
  for (const CoreKind kind : kCoreKinds) {
    for (const Buffer stage : {Buffer::UB, Buffer::L1, Buffer::L0B, Buffer::L0C})
      another_copy(inquiry, kind, stage);
  }
}

}  // namespace tiksim::advice
