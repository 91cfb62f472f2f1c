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
    : Channel(std::move(name), dtype, elements, id) {
  declare_workspace(tik, blocks, at);
}

void Channel::declare_workspace(Tik& tik, Index blocks, Source at) {
  if (tik.chip().split) slots = tik.workspace(dtype, name, {blocks, kDepth, elements}, {}, at);
}

CubeToVector::CubeToVector(Core& core, const Channel& channel, Index copies, Source at)
    : CubeToVector(core, channel, copies, channel.elements / vectors_per_block(core.chip()), at) {}

CubeToVector::CubeToVector(Core& core, const Channel& channel, Index copies, Index strip_elements,
                           Source at)
    : core_(core), channel_(channel), turns_(core, Unit::cube, Channel::kDepth, 2 * channel.id) {
  if (!core.has_vector()) return;
  const bool split = core.chip().split;  // A unified core's cube drains the whole matrix into UB.
  landed_ =
      core.ring<Buffer::UB>(channel.dtype, channel.name + "_ub",
                            {split ? strip_elements : channel.elements}, split ? copies : 1, at);
}

Index CubeToVector::ub_bytes(const Chip& chip, DType type, Index elements, Index copies) {
  return elements / vectors_per_block(chip) * size_of(type) * (chip.split ? copies : 1);
}

void CubeToVector::send(Index rows, Index cols, const std::function<void(const Matrix&)>& drain,
                        Source at) {
  if (!channel_.slots) return drain(tiled(landed_[0], rows, cols));
  turns_.produce([&] { drain(tiled(channel_.slot(core_, turn_++), rows, cols)); }, at);
}

Matrix CubeToVector::next_space(Index rows, Index cols, Source at) {
  const Index elements = round_up(rows, 16) * round_up(cols, 16);
  if (core_.chip().split && elements > landed_[0].size() && elements <= channel_.elements) {
    const Index copies = landed_.size();
    if (turn_ > 0) outgrown_.push_back(std::move(landed_));
    landed_ = {};
    landed_ = core_.ring<Buffer::UB>(channel_.dtype, channel_.name + "_ub", {elements}, copies, at);
  }
  return tiled(landed_.next(), rows, cols);
}

void CubeToVector::receive_strips(Index rows, Index cols, Extent own_cols, Index width,
                                  const std::function<void(const Matrix&, Extent)>& use,
                                  Source at) {
  const Matrix whole = tiled(
      channel_.slots ? channel_.slot(core_, turn_).operand() : landed_[0].operand(), rows, cols);
  const auto take_strips = [&] {
    for (Index first = own_cols.begin; first < own_cols.end(); first += width) {
      const Extent strip{first, std::min(width, own_cols.end() - first)};
      Matrix part = whole.col_block(strip.begin, strip.size);
      if (channel_.slots) {
        const Matrix in_gm = std::exchange(part, next_space(rows, strip.size, at));
        copy(core_, part, in_gm, at);
      }
      use(part, strip);
    }
  };
  turns_.consume(take_strips, at);
  ++turn_;
}

Matrix CubeToVector::receive(Index rows, Index cols, Extent own_rows, Extent own_cols, Source at) {
  const Matrix own = next_space(own_rows.size, own_cols.size, at);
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
  const auto store = [&](const Matrix& whole) {
    copy(core_, whole.block({row, rows}, {col, cols}), part, at);
  };
  send(rows, cols, store, at);
}

void VectorToCube::send(Index rows, Index cols, const std::function<void(const Matrix&)>& store,
                        Source at) {
  turns_.produce([&] { store(tiled(slot(sent_++), rows, cols)); }, at);
}

Matrix VectorToCube::receive(Index rows, Index cols, Source at) {
  const Index turn = received_++;
  const Matrix held = tiled(held_[turn], rows, cols);
  if (channel_.slots)
    turns_.consume([&] { copy(core_, held, tiled(slot(turn), rows, cols), at); }, at);
  return held;
}

}  // namespace tiksim::tiles
