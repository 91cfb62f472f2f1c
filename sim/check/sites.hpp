// Where instructions come from.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "isa/vocabulary.hpp"
#include "tiksim/finding.hpp"
#include "tiksim/isa/op.hpp"
#include "tiksim/isa/operand.hpp"

namespace tiksim::check {

/// The frame around a kernel's own lines.
inline constexpr SiteId kKernelFrame = 0;

/// A bit for each `Kind`.
using KindSet = std::uint32_t;
static_assert(kKindCount <= 32);

constexpr KindSet kind_bit(Kind kind) { return 1U << static_cast<int>(kind); }

/// A line of a kernel. The texts must outlive the run.
struct Place {
  Place(const char* in, std::uint32_t at, const char* named = nullptr)
      : file(in), line(at), call(named) {}
  Place(Source at) : Place(at.file_name(), at.line()) {}

  const char* file;
  std::uint32_t line;
  const char* call;  ///< What the kernel called, where that is not the instruction's own name.
};

/// One execution of a call path.
struct Where {
  static constexpr std::uint32_t kAnyExecution = ~0U;

  SiteId site = kKernelFrame;
  std::uint32_t execution = 0;
  CoreId core = {.index = -1};
  KindSet muted = 0;  ///< The kinds that were suppressed around it.
  std::uint16_t block = 0;
  Op op = Op::data_move;
  Pipe pipe = Pipe::ALL;  ///< `ALL` for what is no instruction, such as a declaration.

  /// False for a line of host code.
  bool on_core() const { return core.index >= 0; }
};

/// The call paths of a run. Safe to use from several threads.
class Sites {
 public:
  explicit Sites(const isa::Vocabulary& words) : words_(words) {}

  SiteId intern(SiteId frame, Place at);

  const isa::Vocabulary& words() const { return words_; }
  /// What the kernel called there; empty in the DSL, whose calls have the instructions' names.
  std::string call_at(SiteId site) const;
  /// The same, or else the name of the instruction.
  std::string call_of(const Where& where) const;

  /// The outermost line leads, and the rest are its `calls`.
  Location locate(SiteId site) const;
  Location locate(const Where& where) const;

 private:
  struct Site {
    SiteId frame = kKernelFrame;
    SourceLine line;
    std::string call;

    auto operator<=>(const Site&) const = default;
  };

  const isa::Vocabulary& words_;
  mutable std::mutex mutex_;
  std::vector<Site> sites_{Site{}};
  std::map<Site, SiteId> ids_;
};

}  // namespace tiksim::check
