// Advice on time that the vector, cube and scalar units spend on more than their results need.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "advice/inquiry.hpp"

namespace tiksim::advice {
namespace {

/// Empty where no placement would help.
std::string bank_fix(const Inquiry& inquiry, const Clues::Banked& operands) {
  if (operands.sources.empty() && !operands.dst) {
    return "Choose addresses so that the blocks of a repeat lie in different bank groups.";
  }
  const UbBanks& banks = inquiry.figures().vector.banks;
  const Index row = banks.groups * kBlockBytes;
  const auto name = [](const isa::VectorOperand& operand) { return operand.at.tensor->name; };
  std::vector<isa::VectorOperand> all = operands.sources;
  if (operands.dst) all.push_back(operands.dst);
  for (const isa::VectorOperand& operand : all) {
    const Index groups = banks.groups / std::gcd(operand.blk, banks.groups);
    if (operand.blk == 0 || groups >= 8) continue;
    return fmt::format(
        "A block stride of {} puts the 8 blocks of a repeat of {} into {} of the {} bank groups. "
        "Pad its rows by 32 B, so that the stride is odd.",
        operand.blk, name(operand), groups, banks.groups);
  }

  std::vector<std::string> fixes;
  if (operands.sources.size() == 2) {
    const isa::VectorOperand& first = operands.sources[0];
    const isa::VectorOperand& second = operands.sources[1];
    const Index apart = second.at.address() - first.at.address();
    // One operand read twice, or two that advance differently, meet wherever they lie.
    if (apart == 0 || first.blk != second.blk || (first.rep - second.rep) % banks.groups != 0) {
      return {};
    }
    const Index move = (row + row / 2 - apart % row) % row;
    if (move != 0 && first.at.tensor == second.at.tensor && first.at.base == second.at.base) {
      fixes.push_back(fmt::format(
          "Both sources in {} are read from the same bank groups: pad it, so that they lie {} B "
          "further apart",
          name(first), apart > 0 ? move : row - move));
    } else if (move != 0) {
      fixes.push_back(
          fmt::format("{} and {} are read from the same bank groups: move {} up by {} B",
                      name(first), name(second), name(second), move));
    }
  }
  const auto bank = [&](const isa::VectorOperand& operand) {
    return operand.at.address() / banks.bank_bytes;
  };
  for (const isa::VectorOperand& source : operands.sources) {
    if (!operands.dst || bank(source) != bank(operands.dst) ||
        source.at.address() == operands.dst.at.address())
      continue;
    fixes.push_back(
        fmt::format("{} is written to the banks that {} is read from: place the results in "
                    "another {} KiB of UB",
                    name(operands.dst), name(source), banks.bank_bytes / 1024));
    break;
  }
  if (fixes.empty()) return {};
  return fmt::format("{}. {}.", fmt::join(fixes, "; "),
                     inquiry.words()("A tensor takes {.address = ...}"));
}

/// An experiment that changes the records of the wasteful lines.
Experiment on_lines(const Waste& waste, const std::function<void(timing::Record&)>& change) {
  return {.on_each_program = [=](timing::Editor& editor, CoreKind) {
    editor.change_records([&](timing::Record& record) {
      if (waste.has(record.site) && !record.is_transfer) change(record);
    });
  }};
}

void bank_conflicts(Inquiry& inquiry) {
  const auto& operands = inquiry.clues().bank_conflicts;
  const Waste waste = inquiry.waste([&](SiteId site, const LineProfile& line) {
    const bool has_fix = operands.contains(site) && !bank_fix(inquiry, operands.at(site)).empty();
    return has_fix ? line.bank_conflicts : 0;
  });
  if (!inquiry.matters(waste.total())) return;
  inquiry.test({Topic::bank_conflicts, "vector operands collide in the banks of UB", "",
                bank_fix(inquiry, operands.at(waste.worst())), inquiry.lines_of(waste)},
               on_lines(waste, [](timing::Record& record) { record.amount -= record.detail; }));
}

void cube_padding(Inquiry& inquiry) {
  const auto& products = inquiry.clues().products;
  const auto useful_share = [&](SiteId site) {
    const Clues::Products& line = products.at(site);
    return static_cast<double>(line.macs) /
           static_cast<double>(std::max<Index>(1, line.padded_macs));
  };
  const Waste waste = inquiry.waste([&](SiteId site, const LineProfile& line) {
    return products.contains(site) ? static_cast<double>(line.cube_busy) * (1 - useful_share(site))
                                   : 0;
  });
  if (!inquiry.matters(waste.total())) return;
  const auto& [macs, padded, args, k_unit] = products.at(waste.worst());
  if (k_unit == 0) return;
  inquiry.test({Topic::cube_padding,
                fmt::format("{}% of the cube's work is padding", 100 - 100 * macs / padded),
                fmt::format("An mmad of m = {}, k = {}, n = {} costs as much as one of {}, {}, {}.",
                            args.m, args.k, args.n, round_up(args.m, kFractalRows),
                            round_up(args.k, k_unit), round_up(args.n, kFractalRows)),
                "Choose tiles of whole fractals, or batch several small products into one.",
                inquiry.lines_of(waste)},
               on_lines(waste, [&](timing::Record& record) {
                 if (record.op != Op::mmad) return;
                 const double share = useful_share(record.site);
                 record.amount = static_cast<Index>(static_cast<double>(record.amount) * share);
                 record.latency = static_cast<std::uint16_t>(record.latency * share);
               }));
}

/// The scalar unit limits a core when it is busier than any pipe that it feeds.
void scalar_bound(Inquiry& inquiry, CoreKind kind) {
  const Lane scalar{kind, Pipe::S};
  if (inquiry.profile.busiest(kind) != scalar ||
      inquiry.profile.busy(scalar) < inquiry.profile.mean_span() / 2)
    return;
  const Waste waste = inquiry.waste(
      [&](SiteId, const LineProfile& line) { return line.kind == kind ? line.scalar_busy : 0; });
  if (!inquiry.matters(waste.total())) return;
  const auto without_scalar_work = [=](timing::Editor& editor, CoreKind of) {
    if (of != kind) return;
    editor.drop_delays();
    editor.change_records([](timing::Record& record) {
      if (record.pipe != Pipe::S) return;
      record.is_transfer = false;
      record.amount = record.detail = record.latency = 0;
    });
  };
  const auto with_instant_issue = [](ChipFigures& figures) {
    ControlFigures& control = figures.control;
    control.issue = control.mask_issue = control.transfer_issue = 0;
  };
  inquiry.test(
      {Topic::scalar_bound, "the scalar unit limits the kernel",
       fmt::format("It is busy for {:.0f}% of the time, and the pipes wait for it to issue.",
                   100 * std::min(1.0, inquiry.profile.busy(scalar) / inquiry.profile.mean_span())),
       "Let each instruction do more, with repeats and larger tiles. Move loops over elements to "
       "the vector unit, and index arithmetic out of the loops.",
       inquiry.lines_of(waste)},
      {.on_each_program = without_scalar_work, .on_figures = with_instant_issue});
}

}  // namespace

void examine_arithmetic(Inquiry& inquiry) {
  bank_conflicts(inquiry);
  cube_padding(inquiry);
  for (const CoreKind kind : kCoreKinds) scalar_bound(inquiry, kind);
}

}  // namespace tiksim::advice
