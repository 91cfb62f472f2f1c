// The on-chip tensors of a core: where they begin and end, and its registers.
#include <fmt/format.h>

#include "exec/core_run.hpp"
#include "exec/group.hpp"

namespace tiksim::exec {

void CoreRun::mark_valid(const Operand& tensor) {
  if (!tensor || !reaches(tensor)) return;
  if (tensor.buffer() == Buffer::GM) return machine_.gm_tensor(tensor).mark_valid(machine_.clean());
  memory_.assign(tensor, {tensor.base, tensor.tensor->bytes}, machine_.clean());
}

Operand CoreRun::allocate(const TensorRequest& request, Place at) {
  const check::Where where = here(at);
  const Operand tensor = allocations_.allocate(request, where);
  Index& peak = tally_.peak_bytes[request.buffer];
  peak = std::max(peak, allocations_.peak(request.buffer));
  check_reserve(request.buffer, request.name, tensor.base + tensor.tensor->bytes, where);
  memory_.cover(tensor);
  if (modes_.sync != check::Sync::automatic) hazards_.declare(tensor);
  for (Observer* observer : machine_.observers) observer->allocated(scope_of(tensor));

  // A held instruction may still have to read what these bytes held before.
  const Span bytes{tensor.base, tensor.tensor->bytes};
  const auto uses_them = [&](const Held& held) {
    return std::ranges::any_of(held.form.footprint.accesses, [&](const isa::Access& access) {
      return access.operand.buffer() == request.buffer && first_overlap(access.span, bytes);
    });
  };
  const auto holds_them = [&](const auto& queue) { return std::ranges::any_of(queue, uses_them); };
  if (held_count_ == 0 || std::ranges::none_of(held_.slots, holds_them)) {
    memory_.assign(
        tensor, bytes,
        machine_.origins.begin(check::Origin::Cause::never_written, *tensor.tensor, where));
  }
  return tensor;
}

/// Measured kernels fill these bytes and are right, so that alone is only a note.
void CoreRun::check_reserve(Buffer buffer, std::string_view what, Index end,
                            const check::Where& where) {
  const Index usable = chip().usable(buffer);
  if (end <= usable || end > chip().limit(buffer)) return;
  tally_.notes.try_emplace(
      where.site,
      fmt::format("{} lies in the last {} B of {}, which the vendor's library reserves by default",
                  what, with_commas(chip().reserved[buffer]), name_of(buffer)));
  if (buffer == Buffer::UB && end > round_up(usable, 1024) && !in_scratch_)
    in_scratch_ = {where, fmt::format("declares {}", what)};
}

Operand CoreRun::name(const RawRequest& request, Place at) {
  const auto [tensor, is_new] = raw_tensors_.name(request, here(at));
  if (!is_new || request.buffer == Buffer::CMP) return tensor;
  Index& peak = tally_.peak_bytes[request.buffer];
  if (!request.borrowed) peak = std::max(peak, tensor.base + tensor.tensor->bytes);
  for (Observer* observer : machine_.observers) observer->allocated(scope_of(tensor));
  return tensor;
}

void CoreRun::release(const Operand& tensor) noexcept {
  if (!allocations_.is_live(tensor)) return;
  for (Observer* observer : machine_.observers) observer->released(scope_of(tensor));
  allocations_.release(tensor);
}

TensorScope CoreRun::scope_of(const Operand& tensor) const {
  return {tensor, group_.launch_index(), placement_.block, placement_.core, ordering_.issued()};
}

Operand CoreRun::compare_mask(Place at) {
  if (!compare_mask_) {
    compare_mask_ = allocate({Buffer::CMP, DType::u8, "the compare mask", {16}, 0}, at);
  }
  return compare_mask_;
}

Operand CoreRun::result_register(VectorResult which, DType dtype, Place at) {
  const Index address = (1 + static_cast<Index>(which)) * kBlockBytes;  // After the compare mask.
  return name({Buffer::CMP, address, kBlockBytes, dtype, "the result register", false, true}, at);
}

const std::byte* CoreRun::bytes_ahead(const Operand& from, Index bytes) {
  if (!from || from.buffer() != Buffer::UB || !reaches(from) || !held_[Pipe::V].empty())
    return nullptr;
  const Index end = from.tensor->raw ? chip().capacity[Buffer::UB] : from.base + from.tensor->bytes;
  if (bytes <= 0 || from.address() < 0 || bytes > end - from.address() ||
      memory_.any_skipped(from, {from.address(), bytes}))
    return nullptr;
  return memory_.data(from);
}

}  // namespace tiksim::exec
