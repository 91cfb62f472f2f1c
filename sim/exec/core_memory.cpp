#include "exec/core_memory.hpp"

#include <algorithm>

namespace tiksim::exec {

CoreMemory::~CoreMemory() {
  for (const Buffer buffer : kBuffers) {
    std::vector<Line>& lines = buffers_[buffer].lines;
    if (lines.empty()) continue;
    lines.clear();
    spares(buffer).push_back(std::move(lines));
  }
}

std::vector<std::vector<CoreMemory::Line>>& CoreMemory::spares(Buffer buffer) {
  thread_local PerBuffer<std::vector<std::vector<Line>>> all;
  return all[buffer];
}

void CoreMemory::cover(const Operand& tensor) {
  Storage& storage = buffers_[tensor.buffer()];
  storage.end = std::max(storage.end, tensor.base + tensor.tensor->bytes);
  storage.tags.cover(storage.end);
}

std::byte* CoreMemory::data(const Operand& operand) {
  const Buffer buffer = operand.buffer();
  if (buffer == Buffer::GM) return machine_.gm_tensor(operand).data() + operand.offset;
  if (buffer == Buffer::UB && mapped_ub_) return mapped_ub_->data() + operand.address();

  constexpr Index kLineBytes = sizeof(Line);
  Storage& storage = buffers_[buffer];
  if (std::ssize(storage.lines) * kLineBytes < storage.end) [[unlikely]] {
    if (auto& spare = spares(buffer); storage.lines.empty() && !spare.empty()) {
      storage.lines = std::move(spare.back());
      spare.pop_back();
    }
    storage.lines.reserve(ceil_div(machine_.chip.capacity[buffer], kLineBytes));
    storage.lines.resize(ceil_div(storage.end, kLineBytes));
  }
  return reinterpret_cast<std::byte*>(storage.lines.data()) + operand.address();
}

const Mapping& CoreMemory::map_ub() {
  if (!mapped_ub_) {
    mapped_ub_.emplace(machine_.chip.capacity[Buffer::UB]);
    std::ranges::copy(std::as_bytes(std::span(buffers_[Buffer::UB].lines)), mapped_ub_->data());
  }
  return *mapped_ub_;
}

Tag CoreMemory::worst(const Operand& operand, const Span& span) {
  if (operand.buffer() == Buffer::GM) return machine_.gm_tensor(operand).worst(span);
  return buffers_[operand.buffer()].tags.worst(span);
}

bool CoreMemory::any_skipped(const Operand& operand, const Span& span) {
  if (operand.buffer() == Buffer::GM) return machine_.gm_tensor(operand).any_skipped(span);
  return buffers_[operand.buffer()].tags.any_skipped(span);
}

void CoreMemory::find_undefined(const Operand& operand, ByteRange range,
                                std::vector<TaggedRange>& found) {
  if (operand.buffer() == Buffer::GM)
    return machine_.gm_tensor(operand).find_undefined(range, found);
  buffers_[operand.buffer()].tags.find_undefined(range, found);
}

void CoreMemory::assign(const Operand& operand, const Span& span, Tag tag) {
  if (operand.buffer() == Buffer::GM) {
    GmTensor& tensor = machine_.gm_tensor(operand);
    tensor.assign(span, tag);
    return tensor.note_store_by_core();
  }
  buffers_[operand.buffer()].tags.assign(span, tag);
  cells_.for_each_along(operand.buffer(), span,
                        [](check::Cell& cell, ByteRange) { cell.tag = check::Cell::kUnknown; });
}

Tag CoreMemory::worst_source(const check::Touches& touches) {
  Tag of_all = kDefined;
  for (const auto& [access, region, use, rewritten] : touches) {
    if (use != isa::Use::read && use != isa::Use::add) continue;
    Tag tag = region != nullptr ? kDefined : check::Cell::kUnknown;
    if (region != nullptr)
      cells_.for_each(*region, [&](const check::Cell& cell) { tag = std::max(tag, cell.tag); });
    if (is_undefined(tag)) {
      tag = worst(access->operand, access->span);
      if (is_undefined(tag)) return tag;
      if (tag == kDefined && region != nullptr)
        cells_.for_each(*region, [](check::Cell& cell) { cell.tag = kDefined; });
    }
    of_all = std::max(of_all, tag);
  }
  return of_all;
}

void CoreMemory::tag_results(const check::Touches& touches, Tag tag) {
  for (const auto& [access, region, use, rewritten] : touches) {
    if (use == isa::Use::read) continue;
    if (region == nullptr) {
      assign(access->operand, access->span, tag);
      continue;
    }
    bool changes = false;
    cells_.for_each(*region,
                    [&](check::Cell& cell) { changes |= std::exchange(cell.tag, tag) != tag; });
    if (changes) buffers_[access->operand.buffer()].tags.assign(access->span, tag);
  }
}

const std::byte* CoreMemory::peek(const Operand& operand) {
  return machine_.computes_values ? data(operand) : nullptr;
}

}  // namespace tiksim::exec
