// On-chip tensors, which own their space.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "tiksim/dsl/view.hpp"

namespace tiksim {

namespace exec {
class CoreRun;
}

namespace detail {
void release(exec::CoreRun& core, const Operand& tensor) noexcept;
}

struct Placement {
  /// A byte address, to choose UB banks. By default the lowest free one.
  std::optional<Index> address = {};
};

/// Frees its space when it leaves scope. A new tensor is undefined.
template <Buffer B, class T = Dynamic>
class Tensor : public View<B, T> {
 public:
  /// No tensor; tests false.
  Tensor() = default;
  Tensor(exec::CoreRun& core, const Operand& operand) : View<B, T>(operand), core_(&core) {}
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;
  Tensor(Tensor&& other) noexcept
      : View<B, T>(other.operand()), core_(std::exchange(other.core_, nullptr)) {}
  Tensor& operator=(Tensor&& other) noexcept {
    std::swap(static_cast<View<B, T>&>(*this), static_cast<View<B, T>&>(other));
    std::swap(core_, other.core_);
    return *this;
  }
  ~Tensor() {
    if (core_ != nullptr) detail::release(*core_, this->operand());
  }

 private:
  exec::CoreRun* core_ = nullptr;
};

/// Copies of a tensor that take turns, for prefetching across loops.
template <Buffer B, class T = Dynamic>
class Ring {
 public:
  /// No copies; assign a ring before use.
  Ring() = default;
  explicit Ring(std::vector<Tensor<B, T>> copies) : copies_(std::move(copies)) {}

  /// The copy that serves turn `turn`.
  View<B, T> operator[](Index turn) const {
    return copies_[static_cast<std::size_t>(turn) % copies_.size()];
  }
  /// The copy after the one that the last call gave.
  View<B, T> next() { return (*this)[turn_++]; }
  Index size() const { return static_cast<Index>(copies_.size()); }

 private:
  std::vector<Tensor<B, T>> copies_;
  Index turn_ = 0;
};

}  // namespace tiksim
