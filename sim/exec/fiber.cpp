#include "exec/fiber.hpp"

#include <utility>

#include <boost/context/protected_fixedsize_stack.hpp>

// AddressSanitizer has to be told of each change of stack. These are null in a program without it.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom, size_t bytes);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** bottom, size_t* bytes);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* start, size_t bytes);
}
// NOLINTEND(readability-identifier-naming)

namespace tiksim::exec {
namespace {

constexpr std::size_t kStackBytes = 2 << 20;

bool sanitized() { return __sanitizer_start_switch_fiber != nullptr; }

}  // namespace

Fiber::Fiber(std::function<void()> body) {
  boost::context::protected_fixedsize_stack stacks(kStackBytes);
  const boost::context::stack_context stack = stacks.allocate();
  own_stack_ = {static_cast<std::byte*>(stack.sp) - stack.size, stack.size};
  if (sanitized()) __asan_unpoison_memory_region(own_stack_.bottom, own_stack_.bytes);

  own_ = {std::allocator_arg, boost::context::preallocated(stack.sp, stack.size, stack), stacks,
          [this, body = std::move(body)](boost::context::fiber&& caller) {
            if (sanitized()) {
              __sanitizer_finish_switch_fiber(nullptr, &callers_stack_.bottom,
                                              &callers_stack_.bytes);
            }
            caller_ = std::move(caller);
            try {
              if (!cancelled_) body();
            } catch (...) {
              failure_ = std::current_exception();
            }
            return std::move(caller_);
          }};
}

Fiber::~Fiber() {
  cancelled_ = true;
  while (own_) enter();
}

void Fiber::enter() {
  void* saved = nullptr;
  if (sanitized()) __sanitizer_start_switch_fiber(&saved, own_stack_.bottom, own_stack_.bytes);
  own_ = std::move(own_).resume();
  if (!sanitized()) return;
  // The body's last frames are gone by now, so it is left on its behalf.
  if (!own_) __sanitizer_start_switch_fiber(nullptr, callers_stack_.bottom, callers_stack_.bytes);
  __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
}

void Fiber::resume() {
  enter();
  if (failure_) std::rethrow_exception(failure_);
}

void Fiber::yield() {
  void* saved = nullptr;
  if (sanitized()) {
    __sanitizer_start_switch_fiber(&saved, callers_stack_.bottom, callers_stack_.bytes);
  }
  caller_ = std::move(caller_).resume();
  if (sanitized()) __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
  if (cancelled_) throw Cancelled{};
}

}  // namespace tiksim::exec
