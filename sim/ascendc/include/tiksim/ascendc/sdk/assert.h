// The C library's header defines `assert` anew each time, which would undo Ascend C's.
#include_next <assert.h>

#ifdef ascendc_assert
#undef assert
#define assert ascendc_assert
#endif
