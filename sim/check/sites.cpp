#include "check/sites.hpp"

#include <algorithm>

namespace tiksim::check {

SiteId Sites::intern(SiteId frame, Place at) {
  const Site site{frame, {at.file, static_cast<int>(at.line)}, at.call != nullptr ? at.call : ""};
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = ids_.try_emplace(site, static_cast<SiteId>(sites_.size()));
  if (is_new) sites_.push_back(site);
  return entry->second;
}

std::string Sites::call_at(SiteId site) const {
  const std::scoped_lock lock(mutex_);
  return sites_[site].call;
}

std::string Sites::call_of(const Where& where) const {
  std::string call = call_at(where.site);
  return call.empty() ? std::string(name_of(where.op)) : call;
}

Location Sites::locate(SiteId site) const {
  const std::scoped_lock lock(mutex_);
  std::vector<SourceLine> calls;
  for (; sites_[site].frame != kKernelFrame; site = sites_[site].frame) {
    calls.push_back(sites_[site].line);
  }
  std::ranges::reverse(calls);
  return {.file = sites_[site].line.file, .line = sites_[site].line.line, .calls = calls};
}

Location Sites::locate(const Where& where) const {
  Location location = locate(where.site);
  if (!where.on_core()) return location;
  location.core = where.core;
  if (where.pipe != Pipe::ALL) location.pipe = where.pipe;
  if (where.execution == Where::kAnyExecution) return location;
  location.block = where.block;
  location.execution = where.execution;
  return location;
}

}  // namespace tiksim::check
