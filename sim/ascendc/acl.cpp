// The host's calls: the runtime, the CPU debug mode, and the platform.
#include "tiksim/ascendc/sdk/acl/acl.h"

#include <fmt/format.h>

#include <set>

#include "ascendc/runtime.hpp"
#include "tiksim/ascendc/sdk/tiling/platform/platform_ascendc.h"
#include "tiksim/error.hpp"

namespace tiksim::ascendc {
namespace {

Session& active_session() { return Runtime::active().session(); }

/// On a board, to free any other pointer is an error code and no crash.
std::set<void*>& host_allocations() {
  static std::set<void*> allocations;
  return allocations;
}

/// False, with a finding, unless the bytes lie inside their allocation.
bool fits(const Operand& side, Index bytes, const Call& at) {
  if (!side || (side.offset >= 0 && bytes >= 0 && side.offset + bytes <= side.tensor->bytes))
    return true;
  const TensorInfo& tensor = *side.tensor;
  active_session().log().add(
      Kind::out_of_bounds,
      fmt::format("{}: it covers bytes {} to {} of {}, which has {} B. Allocate more, or copy less",
                  at.name, with_commas(side.offset), with_commas(side.offset + bytes), tensor.name,
                  with_commas(element_count(tensor.shape) * size_of(tensor.dtype))),
      {{active_session().here(place_of(at))}, {{.site = tensor.site}, "allocates it"}});
  return false;
}

/// The pointers tell the direction.
aclError copy_bytes(void* dst, std::size_t room, const void* src, std::size_t size,
                    const Call& at) {
  if (size == 0) return ACL_SUCCESS;
  Session& session = active_session();
  const auto bytes = static_cast<Index>(size);
  const Operand to = session.find(dst);
  const Operand from = session.find(src);
  if (dst == nullptr || src == nullptr || size > room || !fits(to, bytes, at) ||
      !fits(from, bytes, at))
    return ACL_ERROR_INVALID_PARAM;
  if (to) Runtime::active().note_given(to);
  if (to && from) {
    session.copy(to, from, bytes);
  } else if (to) {
    session.copy_in(to, {static_cast<const std::byte*>(src), size});
  } else if (from) {
    session.copy_out({static_cast<std::byte*>(dst), size}, from, session.here(place_of(at)));
  } else {
    std::memmove(dst, src, size);
  }
  return ACL_SUCCESS;
}

aclError now_or_captured(const std::function<aclError()>& task) {
  std::optional<Runtime::Tasks>& capture = Runtime::active().capture;
  if (!capture) return task();
  capture->emplace_back(task);
  return ACL_SUCCESS;
}

/// For a stream or a context, which hold nothing.
void* any_handle() {
  static char handle = 0;
  return &handle;
}

template <class T, class Value>
aclError answer(T* place, Value value) {
  if (place == nullptr) return ACL_ERROR_INVALID_PARAM;
  *place = static_cast<T>(value);
  return ACL_SUCCESS;
}

}  // namespace

void* allocate_shared(std::size_t bytes, const Call& at) {
  void* memory = Runtime::active().allocate(static_cast<Index>(bytes), at);
  // The host writes these bytes unseen, so all of them count as defined.
  const Operand all = active_session().find(memory);
  active_session().machine().gm_tensor(all).initialise(kDefined, kDefined);
  Runtime::active().note_given(all);
  return memory;
}

void set_default_type(KernelType type) { Runtime::active().default_type = type; }

}  // namespace tiksim::ascendc

namespace front = tiksim::ascendc;

// NOLINTBEGIN(readability-identifier-naming): the names are Ascend C's
aclError aclrtGetDevice(int32_t* device) { return front::answer(device, 0); }
aclError aclrtGetDeviceCount(uint32_t* count) { return front::answer(count, 1); }
aclError aclrtGetRunMode(aclrtRunMode* mode) { return front::answer(mode, ACL_HOST); }
aclError aclrtGetHardwareSyncAddr(void** address) {
  return front::answer(address, front::any_handle());
}
aclError aclrtCreateStream(aclrtStream* stream) {
  return front::answer(stream, front::any_handle());
}

aclError aclrtCreateEvent(aclrtEvent* event) { return front::answer(event, new double(0)); }

aclError aclrtDestroyEvent(aclrtEvent event) {
  delete static_cast<double*>(event);
  return ACL_SUCCESS;
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream /*stream*/) {
  return front::answer(static_cast<double*>(event), front::active_session().now_us());
}

aclError aclrtEventElapsedTime(float* milliseconds, aclrtEvent start, aclrtEvent end) {
  return front::answer(milliseconds,
                       (*static_cast<double*>(end) - *static_cast<double*>(start)) / 1000);
}

aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy /*policy*/,
                     front::Line at) {
  if (static_cast<tiksim::Index>(bytes) <= 0) return ACL_ERROR_INVALID_PARAM;
  return front::answer(pointer, front::Runtime::active().allocate(static_cast<tiksim::Index>(bytes),
                                                                  at("aclrtMalloc")));
}

aclError aclrtFree(void* pointer) {
  if (!front::Runtime::is_active()) return ACL_SUCCESS;  // From the destructor of a global.
  tiksim::Session& session = front::active_session();
  const tiksim::Operand memory = session.find(pointer);
  if (!memory || memory.offset != 0) return ACL_ERROR_INVALID_PARAM;
  session.free(session.machine().gm_tensor(memory));
  return ACL_SUCCESS;
}

aclError aclrtMallocHost(void** pointer, size_t bytes) {
  void* memory = std::calloc(bytes, 1);
  front::host_allocations().insert(memory);
  return front::answer(pointer, memory);
}

aclError aclrtFreeHost(void* pointer) {
  if (front::host_allocations().erase(pointer) == 0) return ACL_ERROR_INVALID_PARAM;
  std::free(pointer);
  return ACL_SUCCESS;
}

aclError aclrtPointerGetAttributes(const void* pointer, aclrtPtrAttributes* attributes) {
  const bool on_device = static_cast<bool>(front::active_session().find(pointer));
  return front::answer(attributes, aclrtPtrAttributes{{0, on_device ? ACL_MEM_LOCATION_TYPE_DEVICE
                                                                    : ACL_MEM_LOCATION_TYPE_HOST},
                                                      0});
}

aclError aclrtMemcpy(void* dst, size_t room, const void* src, size_t bytes,
                     aclrtMemcpyKind /*kind*/, front::Line at) {
  return front::copy_bytes(dst, room, src, bytes, at("aclrtMemcpy"));
}

aclError aclrtMemset(void* dst, size_t room, int32_t value, size_t bytes, front::Line at) {
  if (bytes > room || !front::fits(front::active_session().find(dst),
                                   static_cast<tiksim::Index>(bytes), at("aclrtMemset")))
    return ACL_ERROR_INVALID_PARAM;
  return front::copy_bytes(dst, room, std::string(bytes, static_cast<char>(value)).data(), bytes,
                           at("aclrtMemset"));
}

aclError aclrtMemcpyAsync(void* dst, size_t room, const void* src, size_t bytes,
                          aclrtMemcpyKind kind, aclrtStream /*stream*/, front::Line at) {
  return front::now_or_captured([=] { return aclrtMemcpy(dst, room, src, bytes, kind, at); });
}

aclError aclrtMemsetAsync(void* dst, size_t room, int32_t value, size_t bytes,
                          aclrtStream /*stream*/, front::Line at) {
  return front::now_or_captured([=] { return aclrtMemset(dst, room, value, bytes, at); });
}

aclError aclmdlRICaptureBegin(aclrtStream /*stream*/, aclmdlRICaptureMode /*mode*/) {
  front::Runtime::active().capture.emplace();
  return ACL_SUCCESS;
}

aclError aclmdlRICaptureEnd(aclrtStream /*stream*/, aclmdlRI* model) {
  auto capture = std::exchange(front::Runtime::active().capture, {});
  return capture ? front::answer(model, new front::Runtime::Tasks(std::move(*capture)))
                 : ACL_ERROR_FAILURE;
}

aclError aclmdlRIExecuteAsync(aclmdlRI model, aclrtStream /*stream*/) {
  if (model == nullptr) return ACL_ERROR_INVALID_PARAM;
  for (const auto& task : *static_cast<front::Runtime::Tasks*>(model)) task();
  return ACL_SUCCESS;
}

aclError aclmdlRIDestroy(aclmdlRI model) {
  delete static_cast<front::Runtime::Tasks*>(model);
  return ACL_SUCCESS;
}

namespace platform_ascendc {

uint32_t PlatformAscendC::GetCoreNumAic() const {
  return front::active_session().chip().cube_cores;
}
uint32_t PlatformAscendC::GetCoreNumAiv() const {
  return front::active_session().chip().vector_cores;
}
uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const { return front::kSystemWorkspaceBytes; }

void PlatformAscendC::GetCoreMemSize(CoreMemType type, uint64_t& bytes) const {
  using enum tiksim::Buffer;
  constexpr tiksim::Index kHeldBack = 256;  // By the vendor's library.
  const tiksim::Chip& chip = front::active_session().chip();
  // clang-format off
  switch (type) {
    case CoreMemType::L0_A: bytes = chip.capacity[L0A]; break;
    case CoreMemType::L0_B: bytes = chip.capacity[L0B]; break;
    case CoreMemType::L0_C: bytes = chip.capacity[L0C]; break;
    case CoreMemType::L1:   bytes = chip.capacity[L1] - kHeldBack; break;
    case CoreMemType::UB:   bytes = chip.capacity[UB] - kHeldBack; break;
    case CoreMemType::FB:   bytes = chip.capacity[FB]; break;
    case CoreMemType::BT:   bytes = chip.capacity[BT]; break;
    case CoreMemType::L2:   bytes = chip.l2_bytes; break;
    default: throw tiksim::RequestError("GetCoreMemSize: tiksim's chips state no size for this memory");
  }
  // clang-format on
}

}  // namespace platform_ascendc
// NOLINTEND(readability-identifier-naming)
