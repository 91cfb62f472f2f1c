// A tiling struct that macros define, as bytes and as the kernel's source.
#pragma once

#include "ascendc/operator/registry.hpp"

namespace tiksim::ascendc {

/// The plain structs of an operator, with that for `key` under the name TiksimTiling.
std::string structs_for_kernel(const OperatorRegistry& registry, const std::string& type,
                               std::uint64_t key);

}  // namespace tiksim::ascendc
