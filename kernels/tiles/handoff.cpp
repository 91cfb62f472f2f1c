#include "tiksim/tiles/handoff.hpp"

#include "tiksim/tiles/copy.hpp"

namespace tiksim::tiles {
namespace {

constexpr Index kHeldInL1 = 2;

}  // namespace

Turns::Turns(Core& core, Unit producer, Index depth, Index first_flag)
    : core_(core),
      store_pipe_(producer == Unit::cube ? Pipe::FIX : Pipe::MTE3),
      depth_(depth),
      ready_flag_(first_flag),
      free_flag_(first_flag + 1) {}

void Turns::produce(const std::function<void()>& stores, Source at) {
  if (!core_.chip().split) return stores();
  if (unreturned_ == depth_) {
    core_.cross_core_wait(free_flag_, at);
  } else {
    ++unreturned_;
  }
  stores();
  core_.cross_core_set(CrossCore::cube_vector, store_pipe_, ready_flag_, at);
}

void Turns::consume(const std::function<void()>& loads, Source at) {
  if (!core_.chip().split) return loads();
  core_.cross_core_wait(ready_flag_, at);
  loads();
  core_.cross_core_set(CrossCore::cube_vector, Pipe::MTE2, free_flag_, at);
}

void Turns::finish(Source at) {
  for (; unreturned_ > 0; --unreturned_) core_.cross_core_wait(free_flag_, at);
}

Channel::Channel(Tik& tik, std::string name, DType dtype, Index elements, Index blocks, Index id,
                 Source at)
    : name(std::move(name)), dtype(dtype), elements(elements), id(id) {
  if (tik.chip().split)
    slots = tik.workspace(dtype, this->name, {blocks, kDepth, elements}, {}, at);
}

CubeToVector::CubeToVector(Core& core, const Channel& channel, Index copies, Source at)
    : core_(core), channel_(channel), turns_(core, Unit::cube, Channel::kDepth, 2 * channel.id) {
  if (!core.has_vector()) return;
  landed_ = core.ring<Buffer::UB>(channel.dtype, channel.name + "_ub",
                                  {channel.elements / vectors_per_block(core.chip())},
                                  core.chip().split ? copies : 1, at);
}

Index CubeToVector::ub_bytes(const Chip& chip, DType type, Index elements, Index copies) {
  return elements / vectors_per_block(chip) * size_of(type) * (chip.split ? copies : 1);
}

void CubeToVector::send(Index rows, Index cols, const std::function<void(const Matrix&)>& drain,
                        Source at) {
  if (!channel_.slots) return drain(tiled(landed_[0], rows, cols));
  turns_.produce([&] { drain(tiled(channel_.slot(core_, turn_++), rows, cols)); }, at);
}

Matrix CubeToVector::receive(Index rows, Index cols, Extent own_rows, Extent own_cols, Source at) {
  const Matrix own = tiled(landed_.next(), own_rows.size, own_cols.size);
  if (!channel_.slots) return own;
  const Matrix whole = tiled(channel_.slot(core_, turn_++), rows, cols);
  turns_.consume([&] { copy(core_, own, whole.block(own_rows, own_cols), at); }, at);
  return own;
}

VectorToCube::VectorToCube(Core& core, const Channel& channel, Source at)
    : core_(core), channel_(channel), turns_(core, Unit::vector, Channel::kDepth, 2 * channel.id) {
  if (!core.has_cube()) return;
  held_ =
      core.ring<Buffer::L1>(channel.dtype, channel.name + "_l1", {channel.elements}, kHeldInL1, at);
}

Index VectorToCube::l1_bytes(Index elements) { return kHeldInL1 * elements * 2; }

Operand VectorToCube::slot(Index turn) const {
  return channel_.slots ? channel_.slot(core_, turn).operand() : held_[turn].operand();
}

void VectorToCube::send(Index rows, Index cols, Index row, Index col, const Matrix& part,
                        Source at) {
  const Matrix place = tiled(slot(sent_++), rows, cols).block({row, rows}, {col, cols});
  turns_.produce([&] { copy(core_, place, part, at); }, at);
}

Matrix VectorToCube::receive(Index rows, Index cols, Source at) {
  const Index turn = received_++;
  const Matrix held = tiled(held_[turn], rows, cols);
  if (channel_.slots)
    turns_.consume([&] { copy(core_, held, tiled(slot(turn), rows, cols), at); }, at);
  return held;
}

}  // namespace tiksim::tiles
