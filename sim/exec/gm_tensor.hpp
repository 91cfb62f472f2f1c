#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

#include "exec/mapping.hpp"
#include "tiksim/isa/operand.hpp"
#include "tiksim/memory/array.hpp"
#include "tiksim/memory/definedness.hpp"

namespace tiksim::exec {

/// A tensor in GM: its bytes, made when they are first needed, and their tags. Addresses are GM's.
/// Safe to use from several threads.
class GmTensor {
 public:
  using Maker = std::function<Array()>;

  GmTensor(TensorInfo info, Index address);

  const TensorInfo& info() const { return info_; }
  Operand operand() const { return {.tensor = &info_, .base = address_, .dtype = info_.dtype}; }
  /// Without the padding.
  Span elements() const { return {address_, element_count(info_.shape) * size_of(info_.dtype)}; }

  /// Gives the elements their first tag, and the padding its own. Without a maker they are zeros.
  void initialise(Tag elements, Tag padding, Maker maker = {});
  Tag padding() const { return padding_; }
  std::byte* data() { return mapping_ ? mapping_->data() : array().bytes().data(); }
  bool is_mapped() const { return mapping_.has_value(); }
  /// Not while the tensor is mapped.
  Array& array();

  /// Moves the bytes to where a kernel can hold pointers to them.
  Mapping& map();
  /// Moves them back into `array`.
  void unmap();
  /// A program allocates plain bytes. They get a name and a type when a kernel first uses them.
  void rename(std::string name) { info_.name = std::move(name); }
  void retype(DType type);
  bool stored_by_core() const { return stored_by_core_; }
  void note_store_by_core() { stored_by_core_.store(true, std::memory_order_relaxed); }

  Tag worst(const Span& span) const;
  bool any_skipped(const Span& span) const;
  void find_undefined(ByteRange range, std::vector<TaggedRange>& found) const;
  void assign(const Span& span, Tag tag);
  /// Tags every byte, on the first call only.
  void mark_valid(Tag tag);

 private:
  Span relative(Span span) const;

  TensorInfo info_;
  Index address_;
  Maker maker_;
  std::once_flag made_;
  std::once_flag marked_valid_;
  Array array_;
  std::optional<Mapping> mapping_;
  std::atomic<bool> stored_by_core_ = false;

  Tag padding_ = kDefined;
  mutable std::mutex mutex_;
  Definedness tags_;  // Not kept for an input, whose tags never change.
};

}  // namespace tiksim::exec
