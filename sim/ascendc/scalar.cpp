// Tensors that a kernel places itself, and what the scalar unit does with single elements.
#include "ascendc/scalar.hpp"

#include <fmt/format.h>

#include "exec/print.hpp"
#include "isa/cores.hpp"
#include "values/elements.hpp"

namespace tiksim::ascendc {
namespace {

bool reads_padding(const Operand& element) {
  const TensorInfo& tensor = *element.tensor;
  const Index end = element.offset + element.element_bytes();
  return tensor.buffer == Buffer::GM && end <= tensor.bytes &&
         end > element_count(tensor.shape) * size_of(tensor.dtype);
}

/// A cube core has no UB, and a mixed kernel's accesses to it do nothing there.
bool is_elsewhere(const Address& element, const Call& at) {
  return element.local && element.local.buffer() == Buffer::UB &&
         Core::of_kind(CoreKind::vector, at) == nullptr;
}

}  // namespace

bool touch(Core& core, const Operand& start, Index bytes, bool stores, const Call& at,
           bool uncached) {
  // A struct, or several elements at once, go in the widest pieces that their address allows.
  Operand piece = start;
  if (bytes != piece.element_bytes()) {
    piece.dtype = unsigned_type(
        Index{1} << std::countr_zero(static_cast<std::uint64_t>(start.address() | bytes | 8)));
  }
  for (; piece.offset < start.offset + bytes; piece.offset += piece.element_bytes()) {
    if (piece && !stores && reads_padding(piece)) {
      // A value in the kernel's own variables cannot be followed, so it may never reach an output.
      core.reject(Kind::uninitialized,
                  fmt::format("it reads past the end of {}, into padding whose value is undefined",
                              piece.tensor->name),
                  at, Severity::warning);
    } else if (!(stores ? core.issue(isa::ScalarWrite{piece, {}, {}, uncached}, at)
                        : core.issue(isa::ScalarRead{piece, uncached}, at))) {
      return false;
    }
  }
  return true;
}

Operand place(Buffer buffer, Index address, Index bytes, DType dtype, const Call& at) {
  Core& core = Core::current();
  const std::string& name = core.runtime().variable_at(at);
  const bool has_memory = isa::core_has(core.run().placement().core.kind, buffer);
  const Index capacity = core.run().chip().capacity[buffer];
  if (buffer == Buffer::GM) core.stop(Kind::unsupported, "a LocalTensor cannot lie in GM", at);
  // Only an access that leaves the buffer harms the chip, and that is reported where it happens.
  if (has_memory && address + bytes > capacity) {
    core.reject(Kind::capacity,
                fmt::format("{} needs bytes {} to {} of {}, which has {} B. Use smaller tiles",
                            name, with_commas(address), with_commas(address + bytes),
                            name_of(buffer), with_commas(capacity)),
                at, Severity::warning);
  }
  if (has_memory && address > capacity)
    core.stop(Kind::capacity, fmt::format("{} starts beyond {}", name, name_of(buffer)), at);
  address = std::min(address, capacity);
  return core.name(
      {buffer, address, std::min(bytes, capacity - address), dtype, name, false, !has_memory}, at);
}

Operand operand_at(Buffer buffer, Index address, DType dtype, const Call& at) {
  return Core::current().operand_at(buffer, address, dtype, at);
}

void read_element(const Address& element, void* value, Index bytes, const Call& at) {
  if (is_elsewhere(element, at)) return;
  Core& core = Core::current();
  const Operand operand = core.resolve(element, at);
  if (touch(core, operand, bytes, false, at, element.uncached))
    core.fetch(operand, value, bytes, at);
}

void write_element(const Address& element, const void* value, Index bytes, const Call& at) {
  if (is_elsewhere(element, at)) return;
  Core& core = Core::current();
  const Operand operand = core.resolve(element, at);
  if (touch(core, operand, bytes, true, at, element.uncached))
    std::memcpy(core.run().memory().data(operand), value, bytes);
}

void round_scalar(double value, Round mode, DType dtype, void* result) {
  const std::uint64_t bits = is_float(dtype)
                                 ? values::round_to_float(value, dtype, mode, false).bits
                                 : values::clamp_to(dtype, values::round_to_whole(value, mode));
  values::store_bits(static_cast<std::byte*>(result), bits, size_of(dtype));
}

void dump(const Address& from, Index label, Index count, const Call& at) {
  Core& core = Core::current();
  const Operand operand = core.resolve(from, at);
  if (operand && !from.in_gm && !isa::core_has(core.run().placement().core.kind, operand.buffer()))
    return;
  exec::print(core.run(), operand, count, place_of(at), fmt::format("desc={}: ", label));
}

}  // namespace tiksim::ascendc
