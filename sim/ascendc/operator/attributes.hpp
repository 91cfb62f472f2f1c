// An operator's attributes, which a user gives as parameters.
#pragma once

#include "ascendc/operator/registry.hpp"
#include "device/parameters.hpp"

namespace tiksim::ascendc {

/// Declares each one. Throws RequestError.
gert::RuntimeAttrs read_attributes(const Operator& op, Parameters& parameters);

/// Whether the user has to give it.
inline bool is_required(const ops::OpAttrDef& attribute) {
  return attribute.presence == ops::REQUIRED && !attribute.has_default;
}

}  // namespace tiksim::ascendc
