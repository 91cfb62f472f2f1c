// Advice on transfers to and from GM: their shapes, their sizes, and what L2 keeps of them.
#include <fmt/format.h>

#include <algorithm>

#include "advice/inquiry.hpp"

namespace tiksim::advice {
namespace {

constexpr Index kLineBytes = L2Cache::kLineBytes;

/// An experiment that gives the wasteful lines another layout of their tensors. `change` sees
/// addresses from the tensor's start, and may make a tensor up to four times as large.
Experiment with_layout(const Inquiry& inquiry, const Waste& waste, void (*change)(Span&)) {
  const auto lay_out = [&inquiry, waste, change](SiteId site, timing::Transfer& transfer) {
    Span& span = transfer.span;
    if (!waste.has(site) || span.count == 1 || span.stride <= span.bytes) return;
    const Index base = inquiry.profile.start_of_tensor(span.start);
    span.start -= base;
    change(span);
    // An empty L2 lets the tensor move clear of all others. A warm one must still find its lines.
    const exec::GmTensor& last = inquiry.machine.gm.back();
    const Index end_of_gm = round_up(last.elements().start + last.info().bytes, kLineBytes);
    span.start += inquiry.start.is_cold ? end_of_gm + 4 * base : base;
  };
  return {.on_each_program = [=](timing::Editor& editor, CoreKind) {
    editor.change_transfers(lay_out);
  }};
}

/// The tiles of a band of rows come to lie one after another.
void join_rows(Span& tile) {
  const Index column = tile.start % tile.stride;
  tile.start += column * (tile.count - 1);
  tile.bytes *= std::exchange(tile.count, 1);
}

void pad_pitch(Span& tile) {
  const Index pitch = round_up(tile.stride, kLineBytes);
  const auto padded = [&](Index at) { return at / tile.stride * pitch + at % tile.stride; };
  tile.start = round_down(padded(tile.start), kBlockBytes);
  tile.outer_stride = padded(tile.outer_stride);
  tile.stride = pitch;
}

bool has_gaps(const Span& span) { return span.count > 1 && span.stride > span.bytes; }

/// The time of those lines beyond what their bytes would take from L2.
Waste slow_lines(const Inquiry& inquiry, bool (*is_suspect)(const LineProfile&)) {
  return inquiry.waste([&](SiteId, const LineProfile& line) {
    const bool counts = line.transfers > 0 && line.pipe != Pipe::S && is_suspect(line);
    return counts ? static_cast<double>(line.transferring) - line.unhindered : 0;
  });
}

const LineProfile* worth_trying(const Inquiry& inquiry, const Waste& waste) {
  if (!inquiry.matters(waste.total())) return nullptr;
  const LineProfile& line = inquiry.profile.lines[waste.worst()];
  return inquiry.has_room_without({line.kind, line.pipe}) ? &line : nullptr;
}

void short_bursts(Inquiry& inquiry) {
  const Waste waste = slow_lines(inquiry, [](const LineProfile& line) {
    return has_gaps(line.example) && line.example.bytes < kLineBytes;
  });
  const LineProfile* line = worth_trying(inquiry, waste);
  if (line == nullptr) return;
  inquiry.test(
      {Topic::short_bursts, fmt::format("bursts of {} B are too short", line->example.bytes),
       fmt::format("Each request carries {} B on average, and costs about as much as a whole {} B "
                   "line.",
                   line->bytes / line->requests, kLineBytes),
       "Make the tile wider along the contiguous axis, or copy more rows as one burst.",
       inquiry.lines_of(waste)},
      with_layout(inquiry, waste, join_rows));
}

void row_pitch(Inquiry& inquiry) {
  const Waste waste = slow_lines(inquiry, [](const LineProfile& line) {
    const Span& span = line.example;
    const bool straddles = line.requests > line.runs * ceil_div(span.bytes, kLineBytes);
    return has_gaps(span) && span.stride > kLineBytes / 4 && span.stride % kLineBytes != 0 &&
           straddles;
  });
  const LineProfile* line = worth_trying(inquiry, waste);
  if (line == nullptr) return;
  const Index pitch = line->example.stride;
  inquiry.test(
      {Topic::row_pitch, fmt::format("a row pitch of {} B costs time", with_commas(pitch)),
       fmt::format(
           "The rows of {} start inside the {} B lines of L2, so a row of {} B takes {:.1f} "
           "requests. A pitch of {} B would not.",
           inquiry.machine.gm[inquiry.profile.tensor_at(line->example.start)].info().name,
           kLineBytes, with_commas(line->example.bytes),
           static_cast<double>(line->requests) / static_cast<double>(line->runs),
           with_commas(round_up(pitch, kLineBytes))),
       "Pad the tensor's rows to that.", inquiry.lines_of(waste)},
      with_layout(inquiry, waste, pad_pitch));
}

/// A pipe that is always busy, but mostly with the latency of its transfers. Any large fault
/// hides this one, since fixing that may be enough. Tiles 16 times as large pay each latency a
/// sixteenth as often.
void small_transfers(Inquiry& inquiry) {
  constexpr Index kGrowth = 16;
  const Lane lane = inquiry.profile.busiest();
  const auto is_large = [&](const Advice& advice) { return advice.cycles > inquiry.cycles / 4; };
  if (inquiry.profile.busy(lane) < 0.9 * inquiry.profile.mean_span() ||
      std::ranges::any_of(inquiry.advice(), is_large)) {
    return;
  }
  const Waste waste = inquiry.waste([&](SiteId, const LineProfile& line) {
    const bool is_small = line.transfers > 0 && line.bytes / line.transfers <= 4 * kLineBytes &&
                          inquiry.profile.per_core(line.transfers, line.kind) >= kGrowth;
    const bool counts = is_small && line.pipe != Pipe::S && Lane{line.kind, line.pipe} == lane;
    return counts ? static_cast<double>(line.transferring) - line.unhindered : 0;
  });
  const LineProfile* line = worth_trying(inquiry, waste);
  if (line == nullptr) return;

  const auto on_each_program = [](timing::Editor& editor, CoreKind) {
    editor.change_records([](timing::Record& record) { record.latency /= kGrowth; });
    editor.change_transfers(
        [](SiteId, timing::Transfer& transfer) { transfer.min_cycles /= kGrowth; });
  };
  const auto on_figures = [](ChipFigures& figures) {
    for (Index* cycles :
         {&figures.shared.hbm_latency, &figures.control.flag, &figures.control.transfer_issue})
      *cycles /= kGrowth;
  };
  inquiry.test(
      {Topic::short_bursts,
       fmt::format("transfers of {} B are too small", with_commas(line->bytes / line->transfers)),
       fmt::format(
           "Each holds {} for {} cycles, of which its bytes need {:.0f}; the rest is latency.",
           name_of(line->pipe), with_commas(line->transferring / line->transfers),
           line->unhindered / static_cast<double>(line->transfers)),
       "Use larger tiles, or issue several transfers before one wait.", inquiry.lines_of(waste)},
      {.on_each_program = on_each_program, .on_figures = on_figures});
}

void fetched_again(Inquiry& inquiry) {
  const Profile& profile = inquiry.profile;
  const Index capacity = inquiry.chip().l2_bytes;
  Index working_set = 0;
  for (const auto& [index, use] : profile.tensors)
    working_set += std::min(use.moved, inquiry.machine.gm[index].info().bytes);
  const bool nearly_fits = 2 * working_set > capacity && 2 * working_set <= 3 * capacity;
  // What nearly fits could have stayed from the warm-up. All else has to come once.
  const bool could_stay = nearly_fits && inquiry.follows_warm_up;
  const double needed = could_stay ? 0 : 1;

  const SharedFigures& shared = inquiry.figures().shared;
  const double saved_per_byte = 1 / shared.hbm_read_rate - 1 / shared.l2_rate;
  Waste waste;
  std::string worst;
  bool bypasses = false;
  for (const auto& [index, use] : profile.tensors) {
    const TensorInfo& tensor = inquiry.machine.gm[index].info();
    double fetched = 0;
    for (const auto& [site, bytes] : use.fetched) fetched += static_cast<double>(bytes);
    const double times = fetched / static_cast<double>(round_up(tensor.bytes, kLineBytes));
    if (fetched == 0 || times < needed + 0.1) continue;
    for (const auto& [site, bytes] : use.fetched) {
      waste.add(site, static_cast<double>(bytes) * (1 - needed / times) * saved_per_byte);
      if (waste.lines.empty() || waste.worst() != site) continue;
      bypasses = tensor.l2_bypass;
      worst = fmt::format("{} is fetched from HBM {:.1f} times{}", tensor.name, times,
                          bypasses ? ", as it bypasses L2" : "");
    }
  }
  if (!inquiry.matters(waste.total())) return;

  Proposal proposal{
      Topic::refetch, worst,
      fmt::format("L2 holds {} MiB, and serves {:.0f}% of the bytes read.", capacity >> 20,
                  100 * profile.memory.l2_hit_rate().value_or(0)),
      "Order the tiles so that what the cores use at one time fits: go in narrow bands (a "
      "swizzle), or finish one slice before the next. Let only data that is read once bypass L2.",
      inquiry.lines_of(waste)};
  if (nearly_fits && !bypasses) {
    proposal.topic = Topic::l2_fit;
    proposal.title =
        fmt::format("a working set of {} MiB is near the size of L2", working_set >> 20);
    proposal.evidence += fmt::format(" It drops lines before it is full, so {}.", worst);
    proposal.fix =
        "Work on half of the data at a time, or let what is used only once bypass L2. A small "
        "change of size can move this kernel's time a long way.";
  }
  Experiment experiment{.in_boundless_l2 = true, .after_a_warm_up = could_stay};
  if (bypasses) {
    experiment.on_each_program = [&](timing::Editor& editor, CoreKind) {
      editor.change_transfers(
          [&](SiteId site, timing::Transfer& transfer) { transfer.bypass &= !waste.has(site); });
    };
  }
  inquiry.test(std::move(proposal), experiment);
}

}  // namespace

void examine_transfers(Inquiry& inquiry) {
  short_bursts(inquiry);
  row_pitch(inquiry);
  fetched_again(inquiry);
  small_transfers(inquiry);
}

}  // namespace tiksim::advice
