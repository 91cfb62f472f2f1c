#pragma once

#include <string>
#include <vector>

#include "check/finding_log.hpp"
#include "exec/clues.hpp"
#include "isa/footprint.hpp"

namespace tiksim::exec {

/// What some blocks add to the report.
struct Tally {
  static constexpr std::size_t kMaxPrints = 256;

  struct Print {
    check::Where where;
    std::string text;
  };

  explicit Tally(const check::Sites& sites) : log(sites) {}

  check::FindingLog log;
  PerOp<Index> instructions;
  Index issued = 0;  ///< Illegal instructions too.
  Index macs = 0;
  PerBuffer<PerBuffer<Index>> bytes;  ///< [from][to]
  PerBuffer<Index> peak_bytes;
  Clues clues;
  std::vector<Print> prints;
  Index prints_left_out = 0;
  std::map<SiteId, std::string> notes;  ///< On calls that may not do what the user thinks.

  void count(const isa::Footprint& footprint) {
    ++instructions[footprint.op];
    macs += footprint.macs;
    if (footprint.path) bytes[footprint.path->from][footprint.path->to] += footprint.moved_bytes;
  }
  void print(Print print);
  void absorb(Tally&& later);
};

}  // namespace tiksim::exec
