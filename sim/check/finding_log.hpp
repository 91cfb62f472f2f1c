#pragma once

#include <map>
#include <string>
#include <vector>

#include "check/sites.hpp"

namespace tiksim::check {

/// A line's part in a finding.
struct Mention {
  Where where;
  std::string label = {};
};

/// Thrown after logging a finding that the run cannot go on from. It is no std::exception, so that
/// a kernel's own handlers let it pass.
struct Stop {};

constexpr bool stops_the_run(Kind kind) {
  return kind == Kind::deadlock || kind == Kind::crash || kind == Kind::timeout;
}

/// Findings in the order of their first occurrence, with repeats from the same lines folded.
class FindingLog {
 public:
  explicit FindingLog(const Sites& sites) : sites_(&sites) {}

  // For the wording of messages
  const isa::Vocabulary& words() const { return sites_->words(); }
  std::string call_of(const Where& where) const { return sites_->call_of(where); }

  /// Only counted, if any of the mentions has `kind` muted.
  void add(Kind kind, std::string message, std::vector<Mention> mentions,
           Severity at_most = Severity::error);
  void warn(Kind kind, std::string message, std::vector<Mention> mentions) {
    add(kind, std::move(message), std::move(mentions), Severity::warning);
  }
  /// Logs the finding, muted or not, and throws `Stop`.
  [[noreturn]] void stop(Kind kind, std::string message, std::vector<Mention> mentions);
  /// Lets the report say that `kind` was suppressed, even if it never occurs.
  void note_suppressed(Kind kind) { suppressed_[kind] += 0; }

  /// Turns the warnings of `kind` so far into errors.
  void escalate(Kind kind) {
    for (Entry& entry : entries_) entry.only_warns = entry.only_warns && entry.kind != kind;
  }

  void absorb(FindingLog&& later);

  std::vector<Finding> findings() const;
  const std::map<Kind, Index>& suppressed() const { return suppressed_; }

 private:
  struct Entry {
    Kind kind;
    std::string message;
    std::vector<Mention> mentions;
    bool only_warns = false;
    Index count = 1;
  };
  using Key = std::tuple<Kind, bool, int, std::vector<SiteId>>;

  void fold(Entry entry);

  const Sites* sites_;
  std::vector<Entry> entries_;
  std::map<Key, std::size_t> places_;
  std::map<Kind, Index> suppressed_;
};

}  // namespace tiksim::check
