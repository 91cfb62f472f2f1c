// Ascend C for tiksim. The names and signatures are the vendor's; docs/ascend-c.md says which are
// here.
#pragma once

#include "basic/copy.h"
#include "basic/cube.h"
#include "basic/gather.h"
#include "basic/img2col.h"
#include "basic/language.h"
#include "basic/marks.h"
#include "basic/pipe.h"
#include "basic/reduce.h"
#include "basic/select.h"
#include "basic/shuffle.h"
#include "basic/sync.h"
#include "basic/system.h"
#include "basic/tiling.h"
#include "basic/traits.h"
#include "basic/vector.h"
#include "library/math.h"
