// All that the host code of an operator project may use.
#pragma once

#include <cmath>
#include <iostream>
#include <limits>
#include <set>
#include <sstream>
#include <unordered_map>

#include "../log/log.h"
#include "../securec.h"
#include "tiling_data.h"
