// y = op(x0, x1, ...), streamed through UB: the simplest kernel that memory bounds.
#include <fmt/format.h>

#include <algorithm>

#include "tiksim/tiles.hpp"

#include "tiksim/tiles/sizes.hpp"

namespace tiksim::elementwise {
namespace {

using namespace tiles;

constexpr Index kBankBytes = 64 * 1024;

struct Problem {
  std::string op;
  Index inputs = 0;
  DType dtype = DType::f16;

  /// The vector unit has no bf16 arithmetic.
  DType computed_in() const { return dtype == DType::bf16 ? DType::f32 : dtype; }
  Index scratch_bytes(Index tile) const {
    return (dtype == DType::bf16 ? 2 * round_up(tile * 4, kBlockBytes) : 0);
  }
};

/// Where each buffer's tiles lie in UB: its sources, then its result.
struct UbPlan {
  std::vector<std::vector<Index>> addresses;
  Index end = 0;
};

UbPlan packed_plan(Index inputs, Index buffers, Index tile_bytes) {
  UbPlan plan{std::vector<std::vector<Index>>(buffers)};
  for (auto& buffer : plan.addresses) {
    for (Index i = 0; i <= inputs; ++i, plan.end += tile_bytes) buffer.push_back(plan.end);
  }
  return plan;
}

/// A repeat covers half of the bank groups, so neighbouring sources start in opposite halves. The
/// results lie in another bank.
UbPlan spread_plan(Index inputs, Index buffers, Index tile_bytes) {
  UbPlan plan{std::vector<std::vector<Index>>(buffers)};
  const auto place = [&](std::vector<Index>& buffer, Index address) {
    buffer.push_back(address);
    plan.end = address + tile_bytes;
  };
  for (auto& buffer : plan.addresses) {
    for (Index i = 0; i < inputs; ++i) {
      const Index half = i % 2 * kRepeatBytes;
      place(buffer, round_up(plan.end - half, 2 * kRepeatBytes) + half);
    }
  }
  plan.end = round_up(plan.end, kBankBytes);
  for (auto& buffer : plan.addresses) place(buffer, plan.end);
  return plan;
}

void combine(Core& core, const Problem& problem, Ub<> y, Ub<> x0, Ub<> x1, Index count) {
  if (problem.op != "relu") {
    lanewise(core, problem.op == "add" ? &Core::vadd : &Core::vmul, y, x0, x1, count);
  } else if (core.chip().has(Op::vrelu, y.dtype())) {
    lanewise(core, &Core::vrelu, y, x0, count);
  } else {
    fill(core, y, 0, count);
    lanewise(core, &Core::vmax, y, x0, y, count);
  }
}

/// `tiles` holds the sources, then the result.
void compute(Core& core, const Problem& problem, std::span<const Tensor<Buffer::UB>> tiles,
             Index count) {
  const Ub<> y = tiles.back();
  const bool widens = problem.computed_in() != problem.dtype;
  Ring<Buffer::UB> wide;
  if (widens) wide = core.ring<Buffer::UB>(DType::f32, "wide", {y.size()}, 2);
  const auto source = [&](Index i) -> Ub<> {
    if (!widens) return tiles[i];
    convert(core, wide[i == 0 ? 0 : 1], tiles[i], count);
    return wide[i == 0 ? 0 : 1];
  };

  const Ub<> result = widens ? wide[0] : y;
  const Ub<> first = source(0);
  combine(core, problem, result, first, problem.inputs > 1 ? source(1) : first, count);
  for (Index i = 2; i < problem.inputs; ++i)
    combine(core, problem, result, result, source(i), count);
  if (widens) convert(core, y, result, count);
}

void declare_reference(Tik& tik, const Problem& problem, const std::vector<Gm<>>& xs, Gm<> y) {
  // A running sum is rounded at each step, and may be far larger than its result.
  Tolerance tolerance = rounding_tolerance(problem.dtype);
  for (Index i = 0; problem.inputs > 2 && i < problem.inputs; ++i)
    tolerance.absolute += 4 * spacing_of(problem.computed_in()) * typical_size(tik, xs[i]);
  tik.reference_in_parts(y, tolerance, 1, [&](Index first, Index count) {
    std::vector<double> result = tik.initial_values(xs[0]).to_doubles(first, count);
    if (problem.op == "relu") {
      for (double& value : result) value = std::max(value, 0.0);
    }
    const bool adds = problem.op == "add";
    for (Index i = 1; i < problem.inputs; ++i) {
      const std::vector<double> x = tik.initial_values(xs[i]).to_doubles(first, count);
      for (Index j = 0; j < count; ++j) result[j] = adds ? result[j] + x[j] : result[j] * x[j];
    }
    return result;
  });
}

/// The kernel sees only n elements, so the tensors may have the shape of the user's files.
Shape declare_shape(Tik& tik) {
  const std::optional<TensorForm> file = tik.given("x0") ? tik.given("x0") : tik.given("x1");
  const Index in_file = file ? element_count(file->shape) : 0;
  const Index n =
      tik.param("n", in_file > 0 ? in_file : Index{1} << 20, "elements", {1, Index{1} << 32});
  return file && n == in_file &&
                 std::ranges::count_if(file->shape, [](Index extent) { return extent > 1; }) > 1
             ? file->shape
             : Shape{n};
}

}  // namespace

TIKSIM_KERNEL(elementwise, tik) {
  using enum DType;
  const Chip& chip = tik.chip();
  tik.summary("y = x0 + x1 + ..., x0 * x1 or relu(x0), streamed through UB");
  using Topic = Advice::Topic;
  tik.remedies({
      {Topic::idle_cores, "Raise cores, or lower tile."},
      {Topic::imbalance, "Lower tile."},
      {Topic::buffering, "Raise buffers, and lower tile if UB is full."},
      {Topic::bank_conflicts, "Set ub_layout=spread."},
      {Topic::short_bursts, "Raise tile."},
      {Topic::scalar_bound, "Raise tile."},
      {Topic::l2_fit, "Set l2_bypass."},
  });
  Problem problem;
  problem.op = tik.param("op", "add", "the operation", {"add", "mul", "relu"});
  const Index fewest = problem.op == "relu" ? 1 : 2;
  problem.inputs = tik.param("inputs",
                             problem.op != "add" ? fewest
                             : tik.given("x3")   ? 4
                                                 : 2 + (tik.given("x2") ? 1 : 0),
                             "2 to 4 for add, 2 for mul, 1 for relu",
                             {fewest, problem.op == "add" ? 4 : fewest});
  const Shape shape = declare_shape(tik);
  const Index n = element_count(shape);
  problem.dtype =
      type_param(tik, "dtype", f16, "the element type", {f16, bf16, f32, i32}, {"x0", "x1"});
  require_type(tik, problem.dtype);
  const Index cores =
      tik.param("cores", chip.vector_cores, "vector cores that take part", {1, chip.vector_cores});
  const Index buffers = tik.param("buffers", 2, "copies of each tile in UB", {1, 8});
  const bool spread =
      tik.param("ub_layout", "packed", "tiles back to back, or clear of bank conflicts",
                {"packed", "spread"}) == "spread";

  const auto plan_for = [&](Index tile) {
    return (spread ? spread_plan : packed_plan)(problem.inputs, buffers,
                                                tile * size_of(problem.dtype));
  };
  const auto ub_bytes = [&](Index tile) {
    return plan_for(tile).end + problem.scratch_bytes(tile);
  };
  Index usual_tile = 8192;
  while (usual_tile > 128 &&
         (ub_bytes(usual_tile) > chip.usable(Buffer::UB) || usual_tile >= 2 * ceil_div(n, cores))) {
    usual_tile /= 2;
  }
  const Index block = per_block(problem.dtype);
  const Index tile = tik.param("tile", usual_tile, "elements of one copy", {block, 1 << 20, block});
  const bool l2_bypass = tik.param("l2_bypass", false, "the inputs do not allocate in L2");
  tik.tunable("tile", {Index{1024}, Index{2048}, Index{4096}, Index{8192}, Index{16384}});
  tik.tunable("buffers", {Index{1}, Index{2}, Index{3}});
  tik.tunable("ub_layout", {"packed", "spread"});
  tik.tunable("l2_bypass", {false, true});

  const Index tile_count = ceil_div(n, tile);
  const UbPlan plan = plan_for(tile);
  require_room(tik, Buffer::UB, ub_bytes(tile),
               fmt::format("{} x {} tiles of {} elements", buffers, problem.inputs + 1, tile),
               "Lower tile or buffers");
  require_steps(tik, {tile_count}, "Raise tile or lower n");

  std::vector<Gm<>> xs;
  xs.reserve(problem.inputs);
  for (Index i = 0; i < problem.inputs; ++i)
    xs.push_back(tik.input(problem.dtype, fmt::format("x{}", i), shape, {.l2_bypass = l2_bypass}));
  const Gm<> y = tik.output(problem.dtype, "y", shape);

  tik.launch(Unit::vector, std::min(cores, tile_count), [&](Core& core) {
    std::vector<std::vector<Tensor<Buffer::UB>>> ub(buffers);
    for (Index buffer = 0; buffer < buffers; ++buffer) {
      for (Index i = 0; i <= problem.inputs; ++i) {
        const std::string name = (i < problem.inputs ? xs[i] : y).name() + "_ub";
        ub[buffer].push_back(
            core.tensor<Buffer::UB>(problem.dtype, name, {tile}, {plan.addresses[buffer][i]}));
      }
    }
    const Extent own = block_share(core, tile_count);
    for (Index turn = 0; turn < own.size; ++turn) {
      const auto& tiles = ub[turn % buffers];
      const auto [first, count] = piece_of(n, own.begin + turn, tile);
      for (Index i = 0; i < problem.inputs; ++i) copy_flat(core, tiles[i], xs[i][first], count);
      compute(core, problem, tiles, count);
      copy_flat(core, y[first], tiles.back(), count);
    }
  });
  declare_reference(tik, problem, xs, y);
}

}  // namespace tiksim::elementwise
