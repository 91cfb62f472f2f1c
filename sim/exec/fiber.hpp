#pragma once

#include <exception>
#include <functional>

#include <boost/context/fiber.hpp>

namespace tiksim::exec {

/// A function on a stack of its own, which takes turns with its caller.
class Fiber {
 public:
  /// Thrown out of `yield` when the fiber is destroyed before it has ended. Let it pass.
  struct Cancelled {};

  explicit Fiber(std::function<void()> body);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  /// Runs the body until it yields or ends, and throws what it throws.
  void resume();
  /// For the body.
  void yield();

 private:
  struct Stack {
    const void* bottom = nullptr;
    std::size_t bytes = 0;
  };

  void enter();

  Stack own_stack_;
  Stack callers_stack_;
  boost::context::fiber own_;
  boost::context::fiber caller_;
  std::exception_ptr failure_;
  bool cancelled_ = false;
};

}  // namespace tiksim::exec
