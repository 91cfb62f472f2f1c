// The calls of a Matmul object. A cube core does the work itself, and a client sends it there.
#include <fmt/format.h>

#include "ascendc/matmul/multiplier.hpp"

namespace tiksim::ascendc {
namespace {

using matmul::after;
using matmul::Message;
using matmul::Multiplier;

/// Says that all the work so far is done, once the pipe has done its part.
using Reply = std::function<void(Pipe)>;
using CubeWork = std::function<void(Multiplier&, const Product&, const Reply&)>;

bool is_client() { return Core::current().matmul.is_client; }

void require_tiling(const Product& product, const Call& at) {
  Core& core = Core::current();
  const CubeTiling& tiling = product.tiling;
  if (product.number == 0)
    core.stop(Kind::unsupported, "the object has no tiling. Call REGIST_MATMUL_OBJ or Init", at);
  if (std::min({tiling.baseM, tiling.baseN, tiling.baseK}) <= 0) {
    core.stop(Kind::field_range,
              fmt::format("the tiling has base sizes of {} x {} x {}, but each must be at least 1. "
                          "Check the result of GetTiling, and how the tiling reaches the kernel",
                          tiling.baseM, tiling.baseN, tiling.baseK),
              at);
  }
}

/// A vector core that is no client skips the work, as it skips any call for the cube.
void on_cube(const Product& product, Waits waits, Message::L0c l0c, const Call& at,
             const CubeWork& work) {
  if (Core::current().is_cube()) return work(Multiplier::current(at), product, [](Pipe) {});
  if (!is_client()) return;
  const Index sender = sub_block_index();
  const Index clients = sub_blocks();
  const Reply reply = [=, number = product.number, to_all = product.is_joint](Pipe pipe) {
    for (Index client = 0; waits != Waits::never && client < clients; ++client) {
      if (to_all || client == sender) matmul::reply(client, number, pipe, at);
    }
  };
  matmul::send(
      {sender, l0c, product.is_joint, [=] { work(Multiplier::current(at), product, reply); }}, at);
  if (waits == Waits::now) wait_for_cube(product, at);
}

bool lies_in_ub(const Address& start) {
  return !start.in_gm && start.local && start.local.buffer() == Buffer::UB;
}

/// Each client has an image of its UB in the system workspace.
Address image_of(const Address& in_ub, const Call& at) {
  Core& core = Core::current();
  const Index ub = core.run().chip().capacity[Buffer::UB];
  const Index start = (2 * block_idx + sub_block_index()) * ub;
  if (core.system_workspace == nullptr) {
    core.stop(Kind::out_of_bounds,
              "a tensor in UB reaches the cube core through the system workspace, but the kernel "
              "has none. Mark a parameter __kfc_workspace__, or call SetSysWorkspace",
              at);
  }
  if (start + ub > kSystemWorkspaceBytes) not_provided("tensors in UB for this many blocks", at);
  return {
      {.dtype = in_ub.local.dtype}, core.system_workspace + start + in_ub.local.address(), true};
}

void copy_to_ub(const Address& dst, const Address& src, Index bytes, const Call& at) {
  // The kernel gives the tensor over as it does to any vector call, and needs no flags of its own.
  order({Pipe::V, Pipe::MTE2}, at);
  order({Pipe::MTE3, Pipe::MTE2}, at);
  copy(dst, src, {.burst = ceil_div(bytes, kBlockBytes)}, at);
  order({Pipe::MTE2, Pipe::V}, at);
  order({Pipe::MTE2, Pipe::MTE3}, at);  // The next message lets the cube core write there again.
}

/// Has `produce` put at most `elements` results into `output`, by way of GM where that is in UB.
void deliver(Product product, const Output& output, Index elements, Waits waits, const Call& at,
             const std::function<void(const Product&, const Output&, Waits)>& produce) {
  require_tiling(product, at);
  product.c.dense = !output.start.in_gm;
  if (!lies_in_ub(output.start) || !is_client()) return produce(product, output, waits);
  const Address image = image_of(output.start, at);
  produce(product, {image, 0, output.sequential}, Waits::now);
  copy_to_ub(output.start, image,
             std::min(output.bytes, elements * output.start.local.element_bytes()), at);
}

/// With room for the padding of any format.
Index elements_of_c(const Product& product, Index rows, Index cols) {
  return product.c.format == Matrix::Format::nd ? rows * cols : rows * round_up(cols, kBlockBytes);
}

/// One of A, B and C in a batch: B x S x N x G x D, in the order that its layout names.
struct Batched {
  Matrix::Layout layout;
  Index b, s, heads, d;
  Index dense_stride;

  Index pitch(Index otherwise) const {
    if (layout == Matrix::Layout::bsngd) return heads * d;
    return layout == Matrix::Layout::sbngd ? b * heads * d : otherwise;
  }
  Index start(Index batch) const {
    if (layout == Matrix::Layout::bsngd && heads > 0)
      return (batch / heads * s * heads + batch % heads) * d;
    return batch * (layout == Matrix::Layout::sbngd ? d : dense_stride);
  }
};

void multiply_batches(Multiplier& cube, const Product& whole, const Batches& batches,
                      const Output& output, const Reply& reply, const Call& at) {
  const CubeTiling& tiling = whole.tiling;
  const Index m = tiling.singleCoreM;
  const Index n = tiling.singleCoreN;
  const Index k = tiling.singleCoreK;
  const auto stride = [&](int which, const Matrix& matrix, Index rows, Index cols) {
    if (batches.strides.at(which) != 0) return batches.strides.at(which);
    if (matrix.format != Matrix::Format::nz) return rows * cols;
    if (matrix.transposed) std::swap(rows, cols);
    return round_up(rows, kFractalRows) *
           round_up(cols, isa::elements_per_block(matrix.start.local.dtype));
  };
  const Batched a{whole.a.layout,      tiling.ALayoutInfoB,
                  tiling.ALayoutInfoS, Index{tiling.ALayoutInfoN} * tiling.ALayoutInfoG,
                  tiling.ALayoutInfoD, stride(0, whole.a, m, k)};
  const Batched b{whole.b.layout,      tiling.BLayoutInfoB,
                  tiling.BLayoutInfoS, Index{tiling.BLayoutInfoN} * tiling.BLayoutInfoG,
                  tiling.BLayoutInfoD, stride(1, whole.b, k, n)};
  const Batched c{output.sequential || whole.c.dense ? Matrix::Layout::normal : whole.c.layout,
                  tiling.CLayoutInfoB,
                  tiling.CLayoutInfoS1,
                  Index{tiling.CLayoutInfoN} * tiling.CLayoutInfoG,
                  tiling.CLayoutInfoS2,
                  stride(2, whole.c, m, n)};

  Product one = whole;
  // Only the pitch of each is used, and a transposed one has it under the other name.
  one.tiling.M = static_cast<std::int32_t>(whole.a.transposed ? a.pitch(m) : m);
  one.tiling.Ka = static_cast<std::int32_t>(whole.a.transposed ? k : a.pitch(k));
  one.tiling.N = static_cast<std::int32_t>(whole.b.transposed ? n : b.pitch(n));
  one.tiling.Kb = static_cast<std::int32_t>(whole.b.transposed ? b.pitch(k) : k);
  one.c_pitch = c.pitch(n);
  const Index count = std::max(batches.of_a, batches.of_b);
  for (Index batch = 0; batch < batches.rounds * count; ++batch) {
    one.a.start = after(whole.a.start, a.start(batch * batches.of_a / count));
    one.b.start = after(whole.b.start, b.start(batch * batches.of_b / count));
    if (whole.bias && whole.bias_per_batch) one.bias = after(*whole.bias, batch * n);
    cube.multiply_all(one, {after(output.start, c.start(batch)), output.atomic}, at);
    if ((batch + 1) % count == 0) reply(Pipe::FIX);
  }
}

}  // namespace

void init_matmul(Product& product, const CubeTiling& tiling) {
  Core& core = Core::current();
  if (product.number == 0) {
    product.number = ++core.matmul.objects;
    core.spend(&CallFigures::matmul_start);
  }
  product.tiling = tiling;
  product.iterating = false;
}

Address within_reach(const Address& start, Index bytes, const Call& at) {
  if (start.in_gm || !is_client()) return start;
  if (!lies_in_ub(start)) not_provided("a tensor in L1 for a Matmul of a vector core", at);
  const Address image = image_of(start, at);
  Core::current().count_as_library(at);
  order({Pipe::V, Pipe::MTE3}, at);
  pipe_barrier(Pipe::MTE3, at);
  copy(image, start, {.burst = ceil_div(bytes, kBlockBytes)}, at);
  order({Pipe::MTE3, Pipe::V}, at);
  return image;
}

void set_matrix(Product& product, Matrix& matrix, const Address& start, Index bytes,
                bool transposed, const Call& at) {
  matrix.start = within_reach(start, bytes, at);
  matrix.dense = !start.in_gm;
  matrix.transposed = transposed;
  matrix.version = 2 * ++Core::current().matmul.matrices + sub_block_index();
  product.iterating = false;
}

bool iterate(Product& product, bool accumulates, const Operand& accumulator, const Call& at) {
  require_tiling(product, at);
  if (!matmul::move_to_next_tile(product)) return false;
  on_cube(product, Waits::now, Message::L0c::takes, at,
          [=](Multiplier& cube, const Product& sent, const Reply& reply) {
            cube.multiply(sent, accumulates, accumulator, at);
            reply(Pipe::M);
          });
  return true;
}

void get_tile(Product& product, const Output& output, const Call& at) {
  const CubeTiling& tiling = product.tiling;
  const Index elements = output.sequential
                             ? elements_of_c(product, tiling.baseM, tiling.baseN)
                             : elements_of_c(product, tiling.singleCoreM, tiling.singleCoreN);
  deliver(product, output, elements, Waits::now, at,
          [&](const Product& asked, const Output& target, Waits waits) {
            on_cube(asked, waits, Message::L0c::gives_back, at,
                    [=](Multiplier& cube, const Product& sent, const Reply& reply) {
                      cube.drain(sent, target, at);
                      reply(Pipe::FIX);
                    });
          });
}

bool iterate_ahead(Product& product, const Call& at) {
  if (!is_client() || !product.workspace.in_gm) return iterate(product, false, {}, at);
  require_tiling(product, at);
  if (!product.iterating) {
    product.results_taken = 0;
    on_cube(product, Waits::later, Message::L0c::gives_back, at,
            [=](Multiplier& cube, const Product& sent, const Reply& reply) {
              cube.multiply_all(sent, {sent.workspace, 0, true}, at, [&] { reply(Pipe::FIX); });
            });
  }
  return matmul::move_to_next_tile(product);
}

Index take_result(Product& product, Index elements, const Call& at) {
  wait_for_cube(product, at);
  return product.results_taken++ * elements;
}

void copy_result(const Product& product, Index first, Index elements, const Output& output,
                 const Call& at) {
  Core::current().count_as_library(at);
  copy_to_ub(output.start, after(product.workspace, first),
             std::min(output.bytes, elements * output.start.local.element_bytes()), at);
}

void iterate_all(Product& product, const Output& output, Waits waits, const Call& at) {
  const CubeTiling& tiling = product.tiling;
  deliver(product, output, elements_of_c(product, tiling.singleCoreM, tiling.singleCoreN), waits,
          at, [&](const Product& asked, const Output& target, Waits when) {
            on_cube(asked, when, Message::L0c::gives_back, at,
                    [=](Multiplier& cube, const Product& sent, const Reply& reply) {
                      cube.multiply_all(sent, target, at);
                      reply(Pipe::FIX);
                    });
          });
}

void iterate_batches(Product& product, const Batches& batches, const Output& output, Waits waits,
                     const Call& at) {
  const CubeTiling& tiling = product.tiling;
  if (std::min({batches.of_a, batches.of_b, batches.rounds}) < 1) {
    Core::current().stop(Kind::field_range, "the numbers of batches must be at least 1", at);
  }
  product.results_taken = 0;
  deliver(product, output,
          std::max(batches.of_a, batches.of_b) *
              elements_of_c(product, tiling.singleCoreM, tiling.singleCoreN),
          waits, at, [&](const Product& asked, const Output& target, Waits when) {
            on_cube(asked, when, Message::L0c::gives_back, at,
                    [=](Multiplier& cube, const Product& sent, const Reply& reply) {
                      multiply_batches(cube, sent, batches, target, reply, at);
                    });
            // Each round has a reply, and only the first has been awaited.
            for (Index round = 1; when == Waits::now && round < batches.rounds; ++round)
              wait_for_cube(asked, at);
          });
}

void wait_for_cube(const Product& product, const Call& at) {
  if (is_client()) matmul::wait_for_reply(product.number, at);
}

void end_matmul(Product& product, const Call& at) {
  product.iterating = false;
  // A serving cube core runs nothing of the kernel's, so its pipes need not run empty.
  if (Core::current().is_cube()) return Multiplier::current(at).wait_until_idle(at);
  if (is_client()) matmul::send({sub_block_index(), Message::L0c::gives_back, false, [] {}}, at);
}

}  // namespace tiksim::ascendc
