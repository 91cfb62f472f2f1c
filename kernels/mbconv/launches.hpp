#pragma once

#include "mbconv/worker.hpp"

namespace tiksim::mbconv {

/// sum=tree: everything on the vector cores.
void launch_tree(Tik& tik, const Job& job);

/// sum=exact: the cube sums the 1x1 stages, and its vector cores do the rest.
void launch_exact(Tik& tik, const Job& job);

}  // namespace tiksim::mbconv
