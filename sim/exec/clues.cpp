#include "exec/clues.hpp"

namespace tiksim::exec {

void Clues::note_product(SiteId site, const isa::Mmad& mmad) {
  const MmadArgs& args = mmad.args;
  const Index k_unit = per_block(mmad.a.dtype);
  const Index macs = args.m * args.k * args.n;
  const Index padded =
      round_up(args.m, kFractalRows) * round_up(args.k, k_unit) * round_up(args.n, kFractalRows);
  Products& line = products[site];
  line.macs += macs;
  line.padded_macs += padded;
  if (padded > macs && line.k_unit == 0) {
    line.ragged = args;
    line.k_unit = k_unit;
  }
}

void Clues::note_bank_conflict(SiteId site, const isa::Instruction& instruction) {
  const auto [entry, is_new] = bank_conflicts.try_emplace(site);
  if (!is_new) return;
  Banked& banked = entry->second;
  std::visit(
      [&](const auto& form) {
        if constexpr (requires { form.dst.blk; }) banked.dst = form.dst;
        if constexpr (requires { form.src.blk; }) banked.sources = {form.src};
        if constexpr (requires { form.src0.blk; }) banked.sources = {form.src0, form.src1};
      },
      instruction);
  std::erase_if(banked.sources, [](const isa::VectorOperand& source) { return !source; });
}

void Clues::absorb(Clues&& later) {
  for (const auto& [site, more] : later.products) {
    Products& line = products[site];
    line.macs += more.macs;
    line.padded_macs += more.padded_macs;
    if (line.k_unit != 0) continue;
    line.ragged = more.ragged;
    line.k_unit = more.k_unit;
  }
  bank_conflicts.merge(later.bank_conflicts);
  reuses.merge(later.reuses);
  library_calls.merge(later.library_calls);
  across_barriers.merge(later.across_barriers);
}

}  // namespace tiksim::exec
