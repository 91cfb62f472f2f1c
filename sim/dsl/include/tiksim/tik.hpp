// All that a kernel needs. See docs/dsl.md.
#pragma once

#include "tiksim/dsl/core.hpp"
#include "tiksim/dsl/kernel.hpp"
#include "tiksim/dsl/tik.hpp"
#include "tiksim/memory/layout.hpp"
