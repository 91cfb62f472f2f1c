// Brings the rows of k, or of v, that a step of the fused kernel needs into L1.
#pragma once

#include "attention/key_walk.hpp"

namespace tiksim::attention {

class KeyFeed {
 public:
  struct Plan {
    Index step_keys = 0;
    Index resident = 0;  ///< Heads whose global rows stay in L1, for the fixed pattern.

    /// The most rows that a step loads. Beside resident ones it has only its own block's.
    Index gathered() const { return resident > 0 ? kBlock : step_keys; }
    Index l1_bytes(const Dims& dims) const;
  };

  /// `tokens` has a member for each head.
  KeyFeed(Core& core, const std::string& name, const Matrix& tokens, const Dims& dims,
          const Plan& plan, Source at = Source::current());

  /// The step's rows in order: its resident ones, then all others as one matrix.
  std::vector<Matrix> fetch(const Step& step, Source at = Source::current());

 private:
  Core& core_;
  Matrix tokens_;
  Dims dims_;
  bool keeps_global_;
  Resident global_;
  Ring<Buffer::L1, half> spaces_;
};

}  // namespace tiksim::attention
