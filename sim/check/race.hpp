// The wording of races.
#pragma once

#include "check/finding_log.hpp"
#include "check/flags.hpp"
#include "isa/footprint.hpp"

namespace tiksim::check {

struct Race {
  struct Side {
    Where where;
    isa::Use use;
  };

  Side first;
  Side second;
  const TensorInfo& tensor;
  Index base;
  ByteRange bytes;  ///< Addresses in the tensor's buffer.
};

/// Why a race inside a core may surprise the kernel's author.
struct Circumstances {
  bool fenced;        ///< A barrier on the first access's own pipe stands between the two.
  bool redeclared;    ///< The first access was to an earlier tensor in the same bytes.
  bool half_flagged;  ///< Only one of the two uses the unit flag.
  Flags::Pending pending;
};

void report_race_in_core(const Race& race, const Circumstances& circumstances, FindingLog& log);
/// A conflict that the vendor's compiler may or may not order.
void report_doubtful_order(const Race& race, FindingLog& log);
void report_race_between_cores(const Race& race, FindingLog& log);
/// Scalar stores to different bytes of one cache line.
void report_shared_line(const Race& race, FindingLog& log);
/// The same where the second is a copy.
void report_copy_in_line(const Race& race, FindingLog& log);

}  // namespace tiksim::check
