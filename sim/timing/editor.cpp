#include "timing/editor.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace tiksim::timing {

Program Editor::part_of(const Program& whole, Step head, Step first, Step last) {
  const auto is_kept = [=](Step step) { return step < head || (first <= step && step < last); };
  const auto moved = [=](Step step) { return step < head ? step : step - first + head; };
  const auto keep_steps = [&](const auto& items, auto& kept) {
    for (auto item : items) {
      if (!is_kept(item.step)) continue;
      item.step = moved(item.step);
      kept.push_back(item);
    }
  };
  const auto keep_waits = [&](const std::vector<Wait>& waits, std::vector<Wait>& kept) {
    for (const Wait& wait : waits) {
      if (is_kept(wait.waiter) && is_kept(wait.awaited))
        kept.push_back({moved(wait.waiter), moved(wait.awaited), wait.handover});
    }
  };

  Program part(whole.figures_);
  part.has_own_head = whole.has_own_head;
  part.shapes_ = whole.shapes_;
  const Listing all = whole.packed_.unpack(last);
  Listing kept;
  kept.records.assign(all.records.begin(), all.records.begin() + head);
  kept.records.insert(kept.records.end(), all.records.begin() + first, all.records.end());
  keep_waits(all.waits, kept.waits);
  keep_steps(all.delays, kept.delays);
  part.packed_.append(kept);
  part.packed_.close();
  keep_waits(whole.waits_across_barriers_, part.waits_across_barriers_);
  keep_steps(whole.signals_, part.signals_);
  keep_steps(whole.awaits_, part.awaits_);
  return part;
}

void Editor::edit(const std::function<void(Listing&)>& change) {
  Listing listing = std::exchange(program_.packed_, {}).unpack();
  change(listing);
  program_.packed_.append(listing);
  program_.packed_.close();
}

void Editor::resize(double from, double to) {
  const auto share = [](Index whole, double part) {
    return static_cast<Index>(std::ceil(static_cast<double>(whole) * part));
  };
  change_records([&](Record& record) {
    if (record.is_transfer) return;
    record.amount = share(record.amount, to - from);
    record.detail = share(record.detail, to - from);
  });
  change_transfers([&](SiteId, Transfer& transfer) {
    Span& span = transfer.span;
    if (span.count > 1) {
      span.start += share(span.count, from) * span.stride;
      span.count = share(span.count, to - from);
    } else {
      span.start += round_down(share(span.bytes, from), L2Cache::kLineBytes);
      span.bytes = share(span.bytes, to - from);
    }
  });
}

void Editor::renumber_signals(std::uint64_t number) {
  constexpr std::uint64_t kScatter = 0x9e3779b97f4a7c15;
  for (SignalUse& use : program_.signals_) use.signal += number * kScatter;
  for (SignalUse& use : program_.awaits_) use.signal += number * kScatter;
}

void Editor::replace_barriers() {
  Listing& listing = program_.open_ = std::exchange(program_.packed_, {}).unpack();
  std::erase_if(listing.waits, [&](const Wait& wait) {
    return listing.records[wait.waiter].op == Op::pipe_barrier;
  });
  const std::vector<Wait>& needed = program_.waits_across_barriers_;
  listing.waits.insert(listing.waits.end(), needed.begin(), needed.end());
  program_.awaited_below_ = {};
  program_.close();
}

void Editor::wait_a_turn_later(const Chain& chain_of) {
  edit([&](Listing& listing) {
    std::map<std::pair<SiteId, Pipe>, Step> previous;
    for (Wait wait : std::exchange(listing.waits, {})) {
      const Record& awaited = listing.records[wait.awaited];
      if (const auto chain = chain_of(listing.records[wait.waiter], awaited)) {
        const Step step = wait.awaited;
        const auto [entry, is_first] = previous.try_emplace({*chain, Pipe{awaited.pipe}}, step);
        if (is_first) continue;
        wait.awaited = std::min(step, std::exchange(entry->second, step));
      }
      listing.waits.push_back(wait);
    }
  });
}

void Editor::await_a_turn_later() {
  std::map<SiteId, std::vector<SignalUse>> lines;
  std::vector<SignalUse> relaxed;
  for (const SignalUse& use : program_.awaits_) {
    const Record& record = program_.record(use.step);
    (record.op == Op::cross_core_wait ? lines[record.site] : relaxed).push_back(use);
  }
  for (const auto& [site, uses] : lines) {
    if (uses.size() == 1) relaxed.push_back(uses[0]);
    for (std::size_t turn = 1; turn < uses.size(); ++turn)
      relaxed.push_back({uses[turn].step, uses[turn - 1].signal});
  }
  std::ranges::sort(relaxed, {}, &SignalUse::step);
  program_.awaits_ = std::move(relaxed);
}

void Editor::change_records(const std::function<void(Record&)>& change) {
  edit([&](Listing& listing) { std::ranges::for_each(listing.records, change); });
}

void Editor::change_transfers(const std::function<void(SiteId, Transfer&)>& change) {
  const std::vector<Transfer> shapes = std::exchange(program_.shapes_, {});
  change_records([&](Record& record) {
    if (!record.is_transfer) return;
    Transfer transfer = shapes[record.detail];
    transfer.span.start = record.amount;
    change(record.site, transfer);
    record.amount = transfer.span.start;
    record.detail = program_.shape_number(transfer);
  });
}

void Editor::drop_delays() {
  edit([](Listing& listing) { listing.delays.clear(); });
}

}  // namespace tiksim::timing
