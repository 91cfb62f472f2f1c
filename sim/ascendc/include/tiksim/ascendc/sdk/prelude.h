// Compiled once, with tiksim, and put before every file that has device code. Reading these headers
// would otherwise take most of the time of a first run.
#ifndef TIKSIM_ASCENDC_PRELUDE_H
#define TIKSIM_ASCENDC_PRELUDE_H

#include <cmath>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"

#endif
