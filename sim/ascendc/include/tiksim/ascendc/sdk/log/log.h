// The log of operators' host code. As on a board by default, only errors are written.
#pragma once

#include <cstdio>

#define OP_LOGE(subject, format, ...) \
  std::fprintf(stderr, "%s:%d: " format "\n", __FILE__, __LINE__ __VA_OPT__(, ) __VA_ARGS__)
#define OP_LOGW(...) static_cast<void>(0)
#define OP_LOGI(...) static_cast<void>(0)
#define OP_LOGD(...) static_cast<void>(0)

#define OP_CHECK_IF(condition, log, action) \
  if (condition) {                          \
    log;                                    \
    action;                                 \
  }
