// The part of the token pass that is for operator projects.
#pragma once

#include <cstdint>

#include "ascendc/source/declarations.hpp"
#include "ascendc/source/rewriter.hpp"

namespace tiksim::ascendc {

/// Makes host code say where it gives up, and list the fields of its tiling struct.
void rewrite_operator_host(Rewriter& source, const Declarations& declarations);

/// Empties the branches of an entry that are for other tiling keys, so that they cost no time to
/// compile and do not decide the kind of core. Gives the parts of `body` that stay.
std::vector<Tokens> keep_branches_of(std::uint64_t key, Tokens body, Rewriter& source);

/// Whether a token is that number.
bool is_number(const Token& token, std::uint64_t number);

/// "<A, B>", for an entry whose template parameters are `parameters`: they come from the key.
std::string arguments_from_key(Tokens parameters);

}  // namespace tiksim::ascendc
