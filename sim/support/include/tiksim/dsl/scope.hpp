#pragma once

#include <functional>
#include <utility>

namespace tiksim {

/// Calls a function when it leaves scope, such as one that switches a mode of a core off again.
class [[nodiscard]] Scope {
 public:
  explicit Scope(std::function<void()> close) : close_(std::move(close)) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() { close_(); }

 private:
  std::function<void()> close_;
};

}  // namespace tiksim
