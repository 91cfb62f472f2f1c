#include "exec/gm_tensor.hpp"

#include <algorithm>

namespace tiksim::exec {

GmTensor::GmTensor(TensorInfo info, Index address) : info_(std::move(info)), address_(address) {}

void GmTensor::initialise(Tag elements_tag, Tag padding, Maker maker) {
  maker_ = std::move(maker);
  padding_ = padding;
  if (info_.read_only) return;
  const Index bytes = elements().bytes;
  tags_.cover(info_.bytes);
  tags_.assign({0, bytes}, elements_tag);
  tags_.assign({bytes, info_.bytes - bytes}, padding);
}

Array& GmTensor::array() {
  std::call_once(made_, [this] { array_ = maker_ ? maker_() : Array(info_.dtype, info_.shape); });
  return array_;
}

Mapping& GmTensor::map() {
  mapping_.emplace(info_.bytes);
  if (maker_) std::ranges::copy(array().bytes(), mapping_->data());
  array_ = {};
  return *mapping_;
}

void GmTensor::unmap() {
  std::call_once(made_, [] {});
  array_ = Array(info_.dtype, info_.shape);
  std::copy_n(mapping_->data(), array_.bytes().size(), array_.bytes().begin());
  mapping_.reset();
}

void GmTensor::retype(DType type) {
  const Index bytes = elements().bytes;
  if (bytes % size_of(type) != 0) return;
  if (size_of(type) != size_of(info_.dtype)) info_.shape = {bytes / size_of(type)};
  info_.dtype = type;
}

Span GmTensor::relative(Span span) const {
  span.start -= address_;
  return span;
}

Tag GmTensor::worst(const Span& span) const {
  if (info_.read_only) {
    // A span with a negative stride ends where it starts.
    const Index last = std::max(span.start + span.bytes, span.end());
    return last > elements().end() ? padding_ : kDefined;
  }
  const std::scoped_lock lock(mutex_);
  return tags_.worst(relative(span));
}

bool GmTensor::any_skipped(const Span& span) const {
  const std::scoped_lock lock(mutex_);
  return !info_.read_only && tags_.any_skipped(relative(span));
}

void GmTensor::find_undefined(ByteRange range, std::vector<TaggedRange>& found) const {
  if (info_.read_only) {
    const Index end = elements().end();
    if (range.end > end) found.push_back({{std::max(range.begin, end), range.end}, padding_});
    return;
  }
  const std::scoped_lock lock(mutex_);
  const std::size_t before = found.size();
  tags_.find_undefined({range.begin - address_, range.end - address_}, found);
  for (TaggedRange& part : std::span(found).subspan(before)) {
    part.bytes = {part.bytes.begin + address_, part.bytes.end + address_};
  }
}

void GmTensor::assign(const Span& span, Tag tag) {
  if (info_.read_only) return;
  const std::scoped_lock lock(mutex_);
  tags_.assign(relative(span), tag);
}

void GmTensor::mark_valid(Tag tag) {
  std::call_once(marked_valid_, [&] { assign({address_, info_.bytes}, tag); });
}

}  // namespace tiksim::exec
