// Python TIK: the package in tools/python records an operator, and writes it out in the DSL.
#pragma once

#include "tiksim/scenario.hpp"

namespace tiksim {

/// Calls the scenario's operator under $TIKSIM_PYTHON, and gives the source file of its program,
/// in the cache. Throws RequestError, with Python's message.
std::filesystem::path record_python(const Scenario& scenario, const RunOptions& options);

}  // namespace tiksim
