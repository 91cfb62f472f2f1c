#include "exec/allocations.hpp"

#include <fmt/format.h>
#include <utility>

#include <algorithm>
#include <filesystem>

#include "isa/cores.hpp"

namespace tiksim::exec {
namespace {

/// Up to here a run goes on after an overflow.
constexpr Index kMaxBufferBytes = 64 << 20;
constexpr Index kCompareMaskBytes = 16;

std::string tensor_text(const TensorInfo& tensor) {
  return fmt::format("{} ({} {})", tensor.name, to_string(tensor.shape), name_of(tensor.dtype));
}

}  // namespace

Allocations::Allocations(Machine& machine, CoreKind kind, std::uint64_t owner,
                         check::FindingLog& log)
    : machine_(machine), kind_(kind), owner_(owner), log_(log) {}

const TensorInfo& Allocations::declare(const TensorRequest& request, const check::Where& where) {
  const auto [first, last] = declared_.equal_range(where.site);
  for (auto entry = first; entry != last; ++entry) {
    const TensorInfo& known = *entry->second;
    if (known.shape == request.shape && known.name == request.name &&
        known.dtype == request.dtype && known.buffer == request.buffer) {
      return known;
    }
  }

  const Chip& chip = machine_.chip;
  const Buffer buffer = request.buffer;
  TensorInfo info{std::string(request.name), buffer, request.dtype, request.shape, 0, where.site};
  const std::vector<check::Mention> here{{where, "declares " + info.name}};
  if (std::ranges::any_of(info.shape, [](Index extent) { return extent < 0; })) {
    log_.stop(Kind::field_range, fmt::format("{} has a negative extent", tensor_text(info)), here);
  }
  if (element_count(info.shape) > kMaxBufferBytes / size_of(info.dtype)) {
    log_.stop(Kind::capacity,
              fmt::format("{} is far larger than {}, which has {} B. Work on it in tiles",
                          tensor_text(info), name_of(buffer), with_commas(chip.usable(buffer))),
              here);
  }
  if (buffer == Buffer::GM) {
    log_.stop(Kind::unsupported, "GM tensors are declared on the host, with tik.workspace", here);
  }
  if (chip.capacity[buffer] == 0 || !isa::core_has(kind_, buffer)) {
    log_.add(Kind::unsupported,
             chip.capacity[buffer] == 0
                 ? fmt::format("{} is in {}, which {} lacks", info.name, name_of(buffer), chip.name)
                 : fmt::format("{} is in {}, which a {} core of {} lacks. Cube and vector cores "
                               "meet only in GM; launch_mixed runs both",
                               info.name, name_of(buffer), name_of(kind_), chip.name),
             here);
    overflowed_[buffer] = true;
  } else if (!chip.has(info.dtype)) {
    log_.add(Kind::unsupported,
             fmt::format("{}: {} has no {}", tensor_text(info), chip.name, name_of(info.dtype)),
             here);
  }
  info.bytes = buffer == Buffer::CMP ? kCompareMaskBytes
                                     : round_up(element_count(info.shape) * size_of(info.dtype),
                                                alignment_of(buffer, info.dtype));
  return *declared_.emplace(where.site, &machine_.tensors.intern(info))->second;
}

Operand Allocations::allocate(const TensorRequest& request, const check::Where& where) {
  const TensorInfo& info = declare(request, where);
  if (free_slots_.empty()) {
    if (live_.size() > kSlotMask) {
      log_.stop(Kind::capacity, "over a million tensors are alive at once", {{where}});
    }
    free_slots_.push_back(live_.size());
    live_.emplace_back();
  }
  const std::size_t slot = free_slots_.back();
  serial_ = serial_ % 0xFFFFFF + 1;
  ring_left_ = std::max<Index>(ring_left_ - 1, 0);

  Live tensor{
      {.tensor = &info, .allocation = owner_ << 44U | serial_ << 20U | slot, .dtype = info.dtype}};
  Allocator& allocator = allocators_[info.buffer];
  if (request.address) {
    tensor.operand.base = *request.address;
    check_placement(tensor, where);
    allocator.place(tensor.bytes());
  } else {
    tensor.operand.base = allocator.allocate(info.bytes, alignment_of(info.buffer, info.dtype));
    tensor.copies = loop_copies_.back();
  }
  free_slots_.pop_back();
  live_[slot] = tensor;

  const Index limit =
      request.address ? machine_.chip.capacity[info.buffer] : machine_.chip.limit(info.buffer);
  if (tensor.bytes().end > limit && !std::exchange(overflowed_[info.buffer], true)) {
    report_overflow(tensor, where);
  }
  if (tensor.bytes().end > 2 * kMaxBufferBytes) {
    log_.stop(Kind::capacity,
              fmt::format("the tensors of {} keep growing, so the run stops", name_of(info.buffer)),
              {{where}});
  }
  return tensor.operand;
}

void Allocations::check_placement(const Live& tensor, const check::Where& where) {
  const TensorInfo& info = *tensor.operand.tensor;
  const Index address = tensor.operand.base;
  const Index capacity = machine_.chip.capacity[info.buffer];
  const Index usable = machine_.chip.limit(info.buffer);
  const check::Mention here{where, "places " + info.name};
  if (address < 0 || address > kMaxBufferBytes) {
    log_.stop(Kind::out_of_bounds,
              fmt::format("{} is placed at byte {} of {}, which has {} B", info.name,
                          with_commas(address), name_of(info.buffer), with_commas(capacity)),
              {here});
  }
  const ByteRange bytes = tensor.bytes();
  const std::string placed = fmt::format("{} at {} bytes {} to {}", info.name, name_of(info.buffer),
                                         with_commas(bytes.begin), with_commas(bytes.end));
  if (const Index alignment = alignment_of(info.buffer, info.dtype); address % alignment != 0) {
    log_.add(Kind::misaligned, fmt::format("{} must start at a multiple of {}", placed, alignment),
             {here});
  }
  if (bytes.end > usable && bytes.end <= capacity) {
    log_.add(Kind::overlap,
             fmt::format("{} overlaps the reserved range {} to {}. End it at or below {}", placed,
                         with_commas(usable), with_commas(capacity), with_commas(usable)),
             {here});
  }
  for (const Live& other : live_) {
    if (!other.operand || other.operand.buffer() != info.buffer) continue;
    const Index shared =
        std::min(bytes.end, other.bytes().end) - std::max(bytes.begin, other.bytes().begin);
    if (shared <= 0) continue;
    const TensorInfo& rival = *other.operand.tensor;
    log_.add(Kind::overlap,
             fmt::format("{} overlaps {}, at {} to {}, by {} B. Move it; or, to share bytes on "
                         "purpose, use one tensor and reinterpret it",
                         placed, tensor_text(rival), with_commas(other.bytes().begin),
                         with_commas(other.bytes().end), with_commas(shared)),
             {here, {{.site = rival.site}, "declares " + rival.name}});
  }
}

void Allocations::report_overflow(const Live& tensor, const check::Where& where) {
  const TensorInfo& info = *tensor.operand.tensor;
  std::vector<std::pair<const TensorInfo*, Index>> rows;  // With their copies.
  for (const Live& live : live_) {
    if (!live.operand || live.operand.buffer() != info.buffer) continue;
    auto row = std::ranges::find(rows, live.operand.tensor, &decltype(rows)::value_type::first);
    if (row == rows.end()) {
      const Index to_come = live.operand.tensor == &info ? ring_left_ : 0;
      row = rows.emplace(row, live.operand.tensor, to_come * live.copies);
    }
    row->second += live.copies;
  }
  std::ranges::stable_sort(rows, std::greater{},
                           [](const auto& row) { return row.first->bytes * row.second; });

  Index total = 0;
  Index copies = 1;
  std::string table =
      fmt::format("\n  {:<20} {:>12} {:>7}  {}", "tensor", "bytes", "copies", "line");
  for (const auto& [row, count] : rows) {
    total += row->bytes * count;
    if (row == &info) copies = count;
    const Location at = machine_.sites.locate(row->site);
    table += fmt::format("\n  {:<20} {:>12} {:>7}  {}:{}", row->name, with_commas(row->bytes),
                         count, std::filesystem::path(at.file).filename().string(), at.line);
  }

  const Index usable = machine_.chip.limit(info.buffer);
  const Index needed = std::max(total, tensor.bytes().end);
  const Index room = round_down((usable - (needed - info.bytes * copies)) / copies,
                                alignment_of(info.buffer, info.dtype));
  std::string message =
      fmt::format("{} needs {} B of {} B once {} is declared", name_of(info.buffer),
                  with_commas(needed), with_commas(usable), tensor_text(info));
  if (const Index reserved = machine_.chip.capacity[info.buffer] - usable; reserved > 0) {
    message += fmt::format("; a further {} B are reserved", with_commas(reserved));
  }
  if (needed > total) {
    message += fmt::format("; {} B of that lie in gaps, or are kept for other loop copies",
                           with_commas(needed - total));
  }
  message += room > 0 ? fmt::format(". {} elements of it would fit",
                                    with_commas(room / size_of(info.dtype)))
                      : ". The other tensors leave it no room, so shrink those";
  if (copies > 1) message += fmt::format(" with {} copies", copies);
  log_.add(Kind::capacity, message + table, {{where, "declares " + info.name}});
}

void Allocations::release(const Operand& tensor) {
  if (!is_live(tensor)) return;
  const std::size_t slot = tensor.allocation & kSlotMask;
  allocators_[tensor.buffer()].release(live_[slot].bytes());
  live_[slot] = {};
  free_slots_.push_back(slot);
}

void Allocations::open_loop(Index copies) {
  loop_copies_.push_back(loop_copies_.back() * copies);
  for (Allocator& allocator : allocators_.slots) allocator.open_loop(copies);
}

void Allocations::begin_iteration(Index iteration) {
  for (Allocator& allocator : allocators_.slots) allocator.begin_iteration(iteration);
}

void Allocations::close_loop() {
  loop_copies_.pop_back();
  for (Allocator& allocator : allocators_.slots) allocator.close_loop();
}

}  // namespace tiksim::exec
