#include "exec/raw_tensors.hpp"

namespace tiksim::exec {

using Cause = check::Origin::Cause;

/// An access may run on past its tensor, so all of the buffer gets bytes and tags.
void RawTensors::open(Buffer buffer, const check::Where& where) {
  const Index bytes = machine_.chip.capacity[buffer];
  const TensorInfo& whole = machine_.tensors.intern({.name = "the space outside every tensor",
                                                     .buffer = buffer,
                                                     .dtype = DType::u8,
                                                     .shape = {bytes},
                                                     .bytes = bytes,
                                                     .raw = true});
  const Operand all{.tensor = &whole};
  unnamed_[buffer] = machine_.origins.begin(Cause::never_written, whole, {.muted = where.muted});
  memory_.cover(all);
  if (buffer != Buffer::CMP) memory_.assign(all, {0, bytes}, unnamed_[buffer]);
}

std::pair<Operand, bool> RawTensors::name(const RawRequest& request, const check::Where& where) {
  const auto& [buffer, address, bytes, dtype, name, queued, borrowed] = request;
  const auto [entry, is_new] = named_.try_emplace({where.site, buffer, address, bytes, dtype});
  Operand& tensor = entry->second;
  if (!is_new) return {tensor, false};

  if (unnamed_[buffer] == kDefined) open(buffer, where);
  const TensorInfo& info = machine_.tensors.intern({.name = std::string(name),
                                                    .buffer = buffer,
                                                    .dtype = dtype,
                                                    .shape = {bytes / size_of(dtype)},
                                                    .bytes = round_up(bytes, kBlockBytes),
                                                    .site = where.site,
                                                    .raw = true,
                                                    .queued = queued});
  tensor = {.tensor = &info, .base = address, .allocation = owner_, .dtype = dtype};
  memory_.cover(tensor);

  // Undefined bytes are traced back to the first tensor that named them.
  const Tag unwritten = machine_.origins.begin(Cause::never_written, info, where);
  std::vector<TaggedRange> undefined;
  memory_.find_undefined(tensor, {address, address + info.bytes}, undefined);
  for (const auto& [range, tag] : undefined) {
    if (tag == unnamed_[buffer]) memory_.assign(tensor, {range.begin, range.size()}, unwritten);
  }
  return {tensor, true};
}

}  // namespace tiksim::exec
