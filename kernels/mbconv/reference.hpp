#pragma once

#include <vector>

#include "mbconv/block.hpp"

namespace tiksim::mbconv {

/// c, stage by stage, in the block's own arithmetic.
std::vector<double> expected_c(Tik& tik, const Block& block, const Tensors& tensors);

/// What c would stand for if nothing after the inputs were rounded.
std::vector<double> ideal_c(Tik& tik, const Block& block, const Tensors& tensors);

}  // namespace tiksim::mbconv
