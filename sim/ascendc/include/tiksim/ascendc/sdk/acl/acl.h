// The calls of the runtime that host programs use. Every call has finished when it returns, so
// streams and contexts are only handles.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tiksim/ascendc/launch.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
using aclError = int;
using aclrtStream = void*;
using aclrtContext = void*;
using aclrtEvent = void*;
using aclmdlRI = void*;
using aclFloat16 = uint16_t;

inline constexpr aclError ACL_SUCCESS = 0;
inline constexpr aclError ACL_ERROR_NONE = 0;
inline constexpr aclError ACL_ERROR_INVALID_PARAM = 100000;
inline constexpr aclError ACL_ERROR_REPEAT_INITIALIZE = 100002;
inline constexpr aclError ACL_ERROR_BAD_ALLOC = 200000;
inline constexpr aclError ACL_ERROR_FAILURE = 500001;
inline constexpr uint32_t ACL_EVENT_SYNC = 1;
inline constexpr uint32_t ACL_EVENT_TIME_LINE = 8;

enum aclrtMemMallocPolicy {
  ACL_MEM_MALLOC_HUGE_FIRST,
  ACL_MEM_MALLOC_HUGE_ONLY,
  ACL_MEM_MALLOC_NORMAL_ONLY
};
enum aclrtMemcpyKind {
  ACL_MEMCPY_HOST_TO_HOST,
  ACL_MEMCPY_HOST_TO_DEVICE,
  ACL_MEMCPY_DEVICE_TO_HOST,
  ACL_MEMCPY_DEVICE_TO_DEVICE,
  ACL_MEMCPY_DEFAULT
};
enum aclrtRunMode { ACL_DEVICE, ACL_HOST };
enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };
enum aclrtMemLocationType {
  ACL_MEM_LOCATION_TYPE_HOST,
  ACL_MEM_LOCATION_TYPE_DEVICE,
  ACL_MEM_LOCATION_TYPE_UNREGISTERED
};
enum aclDataType {
  ACL_DT_UNDEFINED = -1,
  ACL_FLOAT,
  ACL_FLOAT16,
  ACL_INT8,
  ACL_INT32,
  ACL_UINT8,
  ACL_INT16 = 6,
  ACL_UINT16,
  ACL_UINT32,
  ACL_INT64,
  ACL_UINT64,
  ACL_DOUBLE,
  ACL_BOOL,
  ACL_COMPLEX64 = 16,
  ACL_BF16 = 27,
  ACL_FLOAT8_E5M2 = 35,
  ACL_FLOAT8_E4M3FN
};

struct aclrtPtrAttributes {
  struct {
    uint32_t id;
    aclrtMemLocationType type;
  } location;
  uint32_t pageSize;
};

inline aclError aclInit(const char* /*settings*/) { return ACL_SUCCESS; }
inline aclError aclFinalize() { return ACL_SUCCESS; }
inline aclError aclrtSetDevice(int32_t /*device*/) { return ACL_SUCCESS; }
inline aclError aclrtResetDevice(int32_t /*device*/) { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeDevice() { return ACL_SUCCESS; }
inline aclError aclrtGetLastError(aclrtLastErrLevel /*level*/) { return ACL_SUCCESS; }
inline const char* aclGetRecentErrMsg() { return nullptr; }
inline const char* aclrtGetSocName() { return "Ascend910B"; }
aclError aclrtGetDevice(int32_t* device);
aclError aclrtGetDeviceCount(uint32_t* count);
aclError aclrtGetRunMode(aclrtRunMode* mode);
aclError aclrtGetHardwareSyncAddr(void** address);

aclError aclrtCreateStream(aclrtStream* stream);
inline aclError aclrtDestroyStream(aclrtStream /*stream*/) { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeStream(aclrtStream /*stream*/) { return ACL_SUCCESS; }
inline aclError aclrtCreateContext(aclrtContext* context, int32_t /*device*/) {
  return aclrtCreateStream(context);
}
inline aclError aclrtGetCurrentContext(aclrtContext* context) { return aclrtCreateStream(context); }
inline aclError aclrtSetCurrentContext(aclrtContext /*context*/) { return ACL_SUCCESS; }
inline aclError aclrtDestroyContext(aclrtContext /*context*/) { return ACL_SUCCESS; }

/// An event holds the simulated time at which it was recorded.
aclError aclrtCreateEvent(aclrtEvent* event);
inline aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t /*flags*/) {
  return aclrtCreateEvent(event);
}
inline aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t /*flags*/) {
  return aclrtCreateEvent(event);
}
aclError aclrtDestroyEvent(aclrtEvent event);
aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream);
aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end);
inline aclError aclrtSynchronizeEvent(aclrtEvent /*event*/) { return ACL_SUCCESS; }
inline aclError aclrtStreamWaitEvent(aclrtStream /*stream*/, aclrtEvent /*event*/) {
  return ACL_SUCCESS;
}

aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy policy, TIKSIM_HERE);
aclError aclrtFree(void* pointer);
aclError aclrtMallocHost(void** pointer, size_t bytes);
aclError aclrtFreeHost(void* pointer);
aclError aclrtPointerGetAttributes(const void* pointer, aclrtPtrAttributes* attributes);
aclError aclrtMemcpy(void* dst, size_t room, const void* src, size_t bytes, aclrtMemcpyKind kind,
                     TIKSIM_HERE);
aclError aclrtMemset(void* dst, size_t room, int32_t value, size_t bytes, TIKSIM_HERE);
aclError aclrtMemcpyAsync(void* dst, size_t room, const void* src, size_t bytes,
                          aclrtMemcpyKind kind, aclrtStream stream, TIKSIM_HERE);
aclError aclrtMemsetAsync(void* dst, size_t room, int32_t value, size_t bytes, aclrtStream stream,
                          TIKSIM_HERE);

/// Between these two, the launches and the asynchronous copies of all streams are kept, in order.
enum aclmdlRICaptureMode {
  ACL_MODEL_RI_CAPTURE_MODE_GLOBAL,
  ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL,
  ACL_MODEL_RI_CAPTURE_MODE_RELAXED
};
aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode);
aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* model);
aclError aclmdlRIExecuteAsync(aclmdlRI model, aclrtStream stream);
aclError aclmdlRIDestroy(aclmdlRI model);
/// It writes no file.
inline aclError aclmdlRIDebugJsonPrint(aclmdlRI /*model*/, const char* /*file*/,
                                       uint32_t /*flags*/) {
  return ACL_SUCCESS;
}

inline float aclFloat16ToFloat(aclFloat16 bits) {
  return std::bit_cast<tiksim::ascendc::Half>(bits);
}
inline aclFloat16 aclFloatToFloat16(float value) {
  return std::bit_cast<aclFloat16>(tiksim::ascendc::Half(value));
}

#define ACLRT_LAUNCH_KERNEL(name) \
  ::tiksim::ascendc::NamedLaunch { #name, ::tiksim::ascendc::Line::here() }
// NOLINTEND(readability-identifier-naming)
