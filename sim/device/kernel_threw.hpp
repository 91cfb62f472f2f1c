#pragma once

#include "tiksim/error.hpp"

namespace tiksim {

/// A kernel's host code threw while it was being described. In a run, that is a `crash` finding.
class KernelThrew : public RequestError {
 public:
  using RequestError::RequestError;
};

}  // namespace tiksim
