// The wording of races.
#pragma once

#include "check/finding_log.hpp"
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

/// `fenced`: a barrier on the first access's own pipe stands between the two.
void report_race_in_core(const Race& race, bool fenced, FindingLog& log);
void report_race_between_cores(const Race& race, FindingLog& log);
/// Scalar stores to different bytes of one cache line.
void report_shared_line(const Race& race, FindingLog& log);

}  // namespace tiksim::check
