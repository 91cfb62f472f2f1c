#pragma once

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "check/sites.hpp"

namespace tiksim::exec {

/// The helper frames that are open on one core, and how often it has run each line.
class CallPath {
 public:
  explicit CallPath(check::Sites& sites) : sites_(sites) {}

  /// For the next core.
  void restart() {
    frames_.resize(1);
    std::ranges::fill(executions_, 0);
  }

  void push(const check::Place& caller) { frames_.push_back(site_of(caller)); }
  void pop() { frames_.pop_back(); }

  SiteId site_of(const check::Place& at) {
    const Key key{at.file, at.call, std::uint64_t{frames_.back()} << 32U | at.line};
    auto& recent = recent_[Hash{}(key) >> (64 - kRecentBits)];
    if (recent.first != key) [[unlikely]]
      recent = {key, look_up(key, at)};
    return recent.second;
  }
  /// Counts an execution, and gives how many came before.
  std::uint32_t count(SiteId site) { return executions_[site]++; }

 private:
  struct Key {
    const char* file;
    const char* call;
    std::uint64_t frame_and_line;

    bool operator==(const Key&) const = default;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const {
      return (std::hash<const char*>{}(key.file) + std::hash<const char*>{}(key.call) +
              key.frame_and_line) *
             0x9E3779B97F4A7C15U;
    }
  };
  static constexpr unsigned kRecentBits = 10;

  SiteId look_up(const Key& key, const check::Place& at);

  check::Sites& sites_;
  std::vector<SiteId> frames_{check::kKernelFrame};
  std::unordered_map<Key, SiteId, Hash> known_;
  std::array<std::pair<Key, SiteId>, 1U << kRecentBits> recent_{};  ///< Quicker than `known_`.
  std::vector<std::uint32_t> executions_;
};

}  // namespace tiksim::exec
