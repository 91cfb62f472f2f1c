#include "timing/cost.hpp"

#include <algorithm>
#include <cmath>

#include "timing/vector_cost.hpp"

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
  for (const auto& [operand, use, span, role] : footprint.accesses) {
    if (operand.buffer() != GM) continue;
    if (++accesses == 1) {
      transfer.span = span;
      transfer.bypass = operand.l2_bypass || operand.tensor->l2_bypass;
      if (use != isa::Use::read)
        transfer.kind = use == isa::Use::add ? L2Cache::Kind::add : L2Cache::Kind::write;
    } else if (span.bytes != transfer.span.bytes) {
      ++transfer.span.count;  // The narrow last group of a fixpipe is timed as a whole one.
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
  Cost cost{.latency = footprint.op == Op::load3d || footprint.op == Op::load3dv2
                           ? figures.transfer.load3d_latency
                           : path.latency};
  if (from == GM || to == GM) {
    Transfer& transfer = cost.transfer.emplace(gm_side(footprint));
    transfer.rate = path.rate;
    transfer.to_fractals = footprint.op == Op::data_move_nd2nz;
    if (transfer.to_fractals) transfer.rate = std::min(path.rate, figures.transfer.nd2nz_rate);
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
                      ceil_div(round_up(mmad.args.k, isa::elements_per_block(type)),
                               cube.depth[type] * (mmad.args.hf32 ? 2 : 1));
  return {.work = steps + cube.overhead, .latency = cube.latency};
}

/// There is no overload for all other forms, so a new form without a cost fails to build.
struct FormCost {
  const isa::Footprint& footprint;
  const ChipFigures& figures;

  Cost operator()(
      const isa::OneOf<isa::DataMove, isa::TensorMov, isa::DataMovePad, isa::Nd2Nz, isa::Load2d,
                       isa::Load2dTranspose, isa::Load3d, isa::Load3dv2> auto& /*copy*/) const {
    return copy_cost(footprint, figures);
  }
  Cost operator()(const isa::Fill& /*fill*/) const { return fill_cost(footprint, figures); }
  Cost operator()(const isa::Mmad& mmad) const { return mmad_cost(mmad, figures.cube); }
  Cost operator()(const isa::Fixpipe& fix) const { return fixpipe_cost(fix, footprint, figures); }
  Cost operator()(const isa::VectorForm auto& form) const {
    return vector_cost(form, footprint.op, figures.vector);
  }
  Cost operator()(const isa::ScalarRead& /*read*/) const {
    return {.work = figures.control.ub_access};
  }
  Cost operator()(const isa::ScalarWrite& /*write*/) const {
    return {.work = figures.control.ub_write};
  }
  Cost operator()(const isa::ScalarWork& work) const { return {.work = work.cycles}; }
  Cost operator()(const isa::CacheClean& /*clean*/) const {
    return {.work = figures.control.gm_access};
  }
  /// These cost their issue, and whatever they wait for.
  Cost operator()(const isa::SyncForm auto& /*sync*/) const { return {}; }
};

}  // namespace

Cost cost_of(const isa::Instruction& instruction, const isa::Footprint& footprint,
             const ChipFigures& figures) {
  // An instruction with no repeat or no burst touches nothing, and takes no time on its pipe.
  if (footprint.accesses.empty() && footprint.pipe != Pipe::S) return {};
  return std::visit(FormCost{footprint, figures}, instruction);
}

}  // namespace tiksim::timing
