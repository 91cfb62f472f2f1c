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
  if (tensor.base + tensor.tensor->bytes <= storage.end) return;
  storage.start = nullptr;
  storage.end = tensor.base + tensor.tensor->bytes;
  storage.tags.cover(storage.end);
}

[[gnu::noinline]] std::byte* CoreMemory::find_data(const Operand& operand) {
  const Buffer buffer = operand.buffer();
  if (buffer == Buffer::GM) return machine_.gm_tensor(operand).data() + operand.offset;

  constexpr Index kLineBytes = sizeof(Line);
  Storage& storage = buffers_[buffer];
  const bool is_mapped = buffer == Buffer::UB && mapped_ub_;
  if (!is_mapped && std::ssize(storage.lines) * kLineBytes < storage.end) {
    if (auto& spare = spares(buffer); storage.lines.empty() && !spare.empty()) {
      storage.lines = std::move(spare.back());
      spare.pop_back();
    }
    storage.lines.reserve(ceil_div(machine_.chip.capacity[buffer], kLineBytes));
    storage.lines.resize(ceil_div(storage.end, kLineBytes));
  }
  storage.start =
      is_mapped ? mapped_ub_->data() : reinterpret_cast<std::byte*>(storage.lines.data());
  return storage.start + operand.address();
}

const Mapping& CoreMemory::map_ub() {
  if (!mapped_ub_) {
    buffers_[Buffer::UB].start = nullptr;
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

[[gnu::noinline]] Tag CoreMemory::look_up_worst(const check::Touches::Touch& read) {
  const Tag tag = worst(read.access->operand, read.access->span);
  if (tag != kDefined) return tag;  // Then the bytes may differ among themselves.
  for (const std::uint32_t part : read.parts) cells_.cells()[part].tag = kDefined;
  return tag;
}

Tag CoreMemory::worst_source(const isa::Footprint& footprint, const check::Touches& touches) {
  Tag of_all = kDefined;
  for (const check::Touches::Touch& read : touches.reads()) {
    Tag tag = kDefined;
    for (const std::uint32_t part : read.parts) tag = std::max(tag, cells_.cells()[part].tag);
    of_all = std::max(of_all, is_undefined(tag) ? look_up_worst(read) : tag);
  }
  if (touches.are_all()) return of_all;
  for (const isa::Access& access : footprint.accesses) {
    if (!check::has_cells(access) && (access.use == isa::Use::read || access.use == isa::Use::add))
      of_all = std::max(of_all, worst(access.operand, access.span));
  }
  return of_all;
}

void CoreMemory::tag_results(const isa::Footprint& footprint, const check::Touches& touches,
                             Tag tag) {
  check::Cell* const cells = cells_.cells().data();
  for (const check::Touches::Touch& write : touches.writes()) {
    Tag changes = 0;
    for (const std::uint32_t part : write.parts)
      changes |= std::exchange(cells[part].tag, tag) ^ tag;
    if (changes != 0) buffers_[write.access->operand.buffer()].tags.assign(write.access->span, tag);
  }
  if (touches.are_all()) return;
  for (const isa::Access& access : footprint.accesses) {
    if (!check::has_cells(access) && access.use != isa::Use::read)
      assign(access.operand, access.span, tag);
  }
}

const std::byte* CoreMemory::peek(const Operand& operand) {
  return machine_.computes_values ? data(operand) : nullptr;
}

}  // namespace tiksim::exec
