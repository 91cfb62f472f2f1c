#include "check/finding_log.hpp"

#include <algorithm>

namespace tiksim::check {
namespace {

/// The same two lines can race inside a core, inside a block and between blocks. Each has its own
/// fix.
int distance_of(const std::vector<Mention>& mentions) {
  const Where& first = mentions.front().where;
  const Where& last = mentions.back().where;
  if (first.block != last.block) return 2;
  return first.core != last.core ? 1 : 0;
}

}  // namespace

void FindingLog::add(Kind kind, std::string message, std::vector<Mention> mentions,
                     Severity at_most) {
  const auto mutes = [&](const Mention& part) { return (part.where.muted & kind_bit(kind)) != 0; };
  if (std::ranges::any_of(mentions, mutes)) {
    ++suppressed_[kind];
  } else {
    fold({kind, std::move(message), std::move(mentions), at_most == Severity::warning});
  }
}

void FindingLog::stop(Kind kind, std::string message, std::vector<Mention> mentions) {
  fold({kind, std::move(message), std::move(mentions)});
  throw Stop{};
}

void FindingLog::fold(Entry entry) {
  Key key{
      entry.kind, entry.only_warns, entry.kind == Kind::race ? distance_of(entry.mentions) : 0, {}};
  for (const Mention& mention : entry.mentions) std::get<3>(key).push_back(mention.where.site);
  if (const auto place = places_.find(key); place != places_.end()) {
    entries_[place->second].count += entry.count;
    return;
  }
  // Later overflows mostly follow from the first, which is the one to fix.
  const bool follows_first =
      entry.kind == Kind::numeric && std::ranges::count(entries_, Kind::numeric, &Entry::kind) > 0;
  if (follows_first) return;
  places_.emplace(std::move(key), entries_.size());
  entries_.push_back(std::move(entry));
}

void FindingLog::absorb(FindingLog&& later) {
  for (Entry& entry : later.entries_) fold(std::move(entry));
  for (const auto& [kind, count] : later.suppressed_) suppressed_[kind] += count;
}

std::vector<Finding> FindingLog::findings() const {
  std::vector<Finding> findings;
  const auto is_said_by_an_error = [&](const Entry& warning) {
    const auto site_of = [](const Mention& mention) { return mention.where.site; };
    return std::ranges::any_of(entries_, [&](const Entry& error) {
      return error.kind == Kind::race && !error.only_warns &&
             std::ranges::is_permutation(error.mentions, warning.mentions, {}, site_of, site_of);
    });
  };
  for (const Entry& entry : entries_) {
    if (entry.kind == Kind::race && entry.only_warns && is_said_by_an_error(entry)) continue;
    Finding& finding = findings.emplace_back(Finding{.kind = entry.kind,
                                                     .message = entry.message,
                                                     .count = entry.count,
                                                     .only_warns = entry.only_warns});
    for (const Mention& mention : entry.mentions) {
      if (mention.where.site == kKernelFrame) continue;
      finding.locations.push_back(sites_->locate(mention.where));
      finding.locations.back().label = mention.label;
    }
  }
  return findings;
}

}  // namespace tiksim::check
