#pragma once

#include <functional>
#include <utility>

namespace tiksim {

/// Keeps a mode of a core switched on until it leaves scope.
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
