#pragma once

#include "exec/core_run.hpp"

namespace tiksim::exec {

/// Adds `count` elements to the report; by default up to the end of the tensor.
void print(CoreRun& core, const Operand& from, std::optional<Index> count, Place at,
           std::string_view title = {});

}  // namespace tiksim::exec
