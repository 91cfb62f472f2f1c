// All that the host code of an operator project may use.
#pragma once

#include <cmath>
#include <iostream>
#include <limits>
#include <set>
#include <sstream>
#include <unordered_map>

#include "../library/matmul_tiling.h"
#include "../log/log.h"
#include "../securec.h"
#include "tiling_data.h"

// The vendor's headers bring these names in, and projects rely on it.
using std::map;     // NOLINT(misc-unused-using-decls)
using std::string;  // NOLINT(misc-unused-using-decls)
using std::vector;  // NOLINT(misc-unused-using-decls)
