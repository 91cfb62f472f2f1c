// Where instructions come from.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "tiksim/finding.hpp"
#include "tiksim/isa/op.hpp"
#include "tiksim/isa/operand.hpp"

namespace tiksim::check {

/// The frame around a kernel's own lines.
inline constexpr SiteId kKernelFrame = 0;

/// A bit for each `Kind`.
using KindSet = std::uint16_t;
static_assert(kKindCount <= 16);

constexpr KindSet kind_bit(Kind kind) { return static_cast<KindSet>(1U << static_cast<int>(kind)); }

/// One execution of a call path.
struct Where {
  static constexpr std::uint32_t kAnyExecution = ~0U;

  SiteId site = kKernelFrame;
  std::uint32_t execution = 0;
  CoreId core = {};
  std::uint16_t block = 0;
  KindSet muted = 0;  ///< The kinds that were suppressed around it.
  Op op = Op::data_move;
  Pipe pipe = Pipe::ALL;  ///< `ALL` for what is no instruction, such as a declaration.
  bool on_core = false;
};

/// The call paths of a run. Safe to use from several threads.
class Sites {
 public:
  SiteId intern(SiteId frame, Source at);

  /// The outermost line leads, and the rest are its `calls`.
  Location locate(SiteId site) const;
  Location locate(const Where& where) const;

 private:
  struct Site {
    SiteId frame = kKernelFrame;
    SourceLine line;

    auto operator<=>(const Site&) const = default;
  };

  mutable std::mutex mutex_;
  std::vector<Site> sites_{Site{}};
  std::map<Site, SiteId> ids_;
};

}  // namespace tiksim::check
