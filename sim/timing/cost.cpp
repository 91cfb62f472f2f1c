#include "timing/cost.hpp"

#include <algorithm>
#include <cmath>

namespace tiksim::timing {
namespace {

using enum Buffer;

Index cycles_for(Index amount, double rate) {
  return static_cast<Index>(std::ceil(static_cast<double>(amount) / rate));
}

/// A fixpipe of several matrices has an access for each, at equal distances.
Transfer gm_side(const isa::Footprint& footprint) {
  Transfer transfer;
  Index accesses = 0;
  for (const auto& [operand, use, span] : footprint.accesses) {
    if (operand.buffer() != GM) continue;
    if (++accesses == 1) {
      transfer.span = span;
      transfer.bypass = operand.tensor->l2_bypass;
      if (use != isa::Use::read)
        transfer.kind = use == isa::Use::add ? L2Cache::Kind::add : L2Cache::Kind::write;
    } else {
      transfer.span.outer_count = accesses;
      transfer.span.outer_stride = (span.start - transfer.span.start) / (accesses - 1);
    }
  }
  return transfer;
}

Cost copy_cost(const isa::Footprint& footprint, const ChipFigures& figures) {
  const auto [from, to] = *footprint.path;
  const PathFigures& path = figures.paths[from][to];
  Cost cost{.latency = footprint.op == Op::load3d ? figures.transfer.load3d_latency : path.latency};
  if (from == GM || to == GM) {
    Transfer& transfer = cost.transfer.emplace(gm_side(footprint));
    transfer.rate = path.rate;
    if (footprint.op == Op::data_move_nd2nz)
      transfer.rate = std::min(path.rate, figures.transfer.nd2nz_rate);
    transfer.min_cycles = figures.transfer.min_cycles;
    transfer.into_l1 = to == L1;
  } else {
    cost.work = figures.transfer.overhead + cycles_for(footprint.moved_bytes, path.rate);
  }
  return cost;
}

Cost fixpipe_cost(const isa::Fixpipe& fix, const isa::Footprint& footprint,
                  const ChipFigures& figures) {
  Cost cost = copy_cost(footprint, figures);
  const Index size = fix.dst.element_bytes();
  if (cost.transfer) {
    cost.transfer->rate =
        std::min(cost.transfer->rate, figures.cube.fix_elements * static_cast<double>(size));
    cost.transfer->min_cycles = figures.cube.fix_min_cycles;
  } else {
    cost.work =
        std::max(cost.work, cycles_for(footprint.moved_bytes / size, figures.cube.fix_elements));
  }
  return cost;
}

/// A fill writes as fast as the usual way into its buffer.
Cost fill_cost(const isa::Footprint& footprint, const ChipFigures& figures) {
  const isa::Access& access = footprint.accesses.front();
  const Buffer to = access.operand.buffer();
  const double rate = figures.paths[to == L1 ? GM : L1][to].rate;
  return {.work = figures.transfer.overhead + cycles_for(access.span.total_bytes(), rate),
          .latency = figures.paths[L1][L0A].latency};
}

Cost mmad_cost(const isa::Mmad& mmad, const CubeFigures& cube) {
  const DType type = mmad.a.dtype;
  const Index steps = ceil_div(mmad.args.m, kFractalRows) * ceil_div(mmad.args.n, kFractalRows) *
                      ceil_div(round_up(mmad.args.k, per_block(type)), cube.depth[type]);
  return {.work = steps + cube.overhead, .latency = cube.latency};
}

}  // namespace

Cost cost_of(const isa::Instruction& instruction, const isa::Footprint& footprint,
             const ChipFigures& figures) {
  if (footprint.op == Op::scalar_work)
    return {.work = std::get<isa::ScalarWork>(instruction).cycles};
  if (footprint.accesses.empty()) return {};
  switch (footprint.op) {
    case Op::mmad:
      return mmad_cost(std::get<isa::Mmad>(instruction), figures.cube);
    case Op::fixpipe:
      return fixpipe_cost(std::get<isa::Fixpipe>(instruction), footprint, figures);
    case Op::fill:
      return fill_cost(footprint, figures);
    case Op::scalar_read:
    case Op::scalar_write:
      return {.work = figures.control.ub_access};
    default:
      return footprint.op < Op::vadd ? copy_cost(footprint, figures)
                                     : vector_cost(instruction, footprint.op, figures.vector);
  }
}

}  // namespace tiksim::timing
