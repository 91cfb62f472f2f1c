// The log of operators' host code. As on a board by default, only errors are written.
#pragma once

#include <cstdio>

#include "../host/contexts.h"

namespace tiksim::ascendc {

template <class... Values>
void log_error(const Call& at, const char* format, const Values&... values) {
  std::array<char, 1024> message{};
  std::snprintf(message.data(), message.size(), format, values..., 0);
  note_failure(at, message.data());
}

}  // namespace tiksim::ascendc

// NOLINTBEGIN(readability-identifier-naming): the module and the levels, to the system's log
enum { OP = 63 };
enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR, DLOG_EVENT = 16 };
inline int CheckLogLevel(int /*module*/, int level) { return level == DLOG_ERROR ? 1 : 0; }
// NOLINTEND(readability-identifier-naming)

#define OP_LOGE(subject, ...) \
  ::tiksim::ascendc::log_error({__FILE__, __LINE__, "OP_LOGE"}, __VA_ARGS__)
#define OpLogSub(module, level, ...) OP_LOGE(__VA_ARGS__)
#define OP_LOGW(...) static_cast<void>(0)
#define OP_LOGI(...) static_cast<void>(0)
#define OP_LOGD(...) static_cast<void>(0)
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define REPORT_INNER_ERROR OP_LOGE
#define REPORT_INNER_ERR_MSG OP_LOGE
#define REPORT_CALL_ERROR OP_LOGE
#define OPS_REPORT_VECTOR_INNER_ERR OP_LOGE
#define OPS_REPORT_CUBE_INNER_ERR OP_LOGE

#define OP_CHECK_IF(condition, log, action) \
  if (condition) {                          \
    log;                                    \
    action;                                 \
  }
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer)                          \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), \
              return ::ge::GRAPH_FAILED)

// Each of these takes the operator, the name of what is wrong, and some texts about it.
#define TIKSIM_LOG_INVALID(subject, ...) OP_LOGE(subject, "not valid: %s", #__VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_DTYPE TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_FORMAT TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_SHAPE TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_SHAPEDIM TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_SHAPESIZE TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON TIKSIM_LOG_INVALID
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON TIKSIM_LOG_INVALID
#define OP_LOGE_WITH_INVALID_INPUT TIKSIM_LOG_INVALID
