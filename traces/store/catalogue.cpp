#include "store/catalogue.hpp"

#include <fmt/format.h>

#include "chip/figures.hpp"
#include "store/sources.hpp"

namespace tiksim::trace {
namespace {

/// Past so many, the forms seen so far are forgotten. One that comes again is saved again.
constexpr std::size_t kFormsRemembered = 8192;

/// The arguments that the operands do not show already.
struct Arguments {
  std::array<Index, 3> values{};
  Index lanes = 0;  ///< Enabled, over all repeats.

  template <class Instruction>
  void operator()(const Instruction& instruction) {
    if constexpr (requires { instruction.loop; }) {
      Index enabled = 0;
      instruction.loop.enabled.for_each_run([&](Index, Index count) { enabled += count; });
      values = {enabled, instruction.loop.repeat, instruction.loop.lanes};
      lanes = enabled * instruction.loop.repeat;
      if (instruction.loop.tail > 0) lanes -= enabled - instruction.loop.tail;
    } else if constexpr (requires { instruction.flag; }) {
      const auto [from, to, id] = instruction.flag;
      values = {static_cast<Index>(from), static_cast<Index>(to), id};
    } else if constexpr (requires { instruction.id; }) {
      values = {instruction.id};
    }
  }
  void operator()(const isa::Mmad& mmad) { values = {mmad.args.m, mmad.args.k, mmad.args.n}; }
  void operator()(const isa::PipeBarrier& barrier) { values = {static_cast<Index>(barrier.pipe)}; }
  void operator()(const isa::ScalarWork& work) { values = {work.cycles}; }
};

std::string arguments_text(Op op, const std::array<Index, 3>& values) {
  const auto [first, second, third] = values;
  const auto pipe = [](Index number) { return name_of(static_cast<Pipe>(number)); };
  switch (op) {
    case Op::mmad:
      return fmt::format("m={} k={} n={}", first, second, third);
    case Op::set_flag:
    case Op::wait_flag:
      return fmt::format("from={} to={} id={}", pipe(first), pipe(second), third);
    case Op::cross_core_set:
    case Op::cross_core_wait:
      return fmt::format("id={}", first);
    case Op::pipe_barrier:
      return fmt::format("pipe={}", pipe(first));
    case Op::scalar_work:
      return fmt::format("cycles={}", first);
    default:
      return second > 0 ? fmt::format("mask={} repeat={}", first, second) : "";
  }
}

SqlValue text_or_null(std::string_view text) { return text.empty() ? SqlValue() : text; }

}  // namespace

std::size_t Catalogue::Hash::operator()(const FormKey& key) const noexcept {
  constexpr std::size_t kOdd = 0x9E3779B97F4A7C15;
  std::size_t hash = key.site;
  for (const Index argument : key.arguments) hash = hash * kOdd + argument;
  for (const OperandKey& operand : key.operands) {
    hash = (hash * kOdd + operand.address) * kOdd + operand.bytes + (operand.runs << 24);
  }
  return hash;
}

Catalogue::Catalogue(const Database& database, const exec::Machine& machine)
    : database_(database),
      machine_(machine),
      add_form_(Statement::inserting(database, "forms", 12)),
      operands_(database, "form_operands", 6) {}

Executed Catalogue::describe(const exec::Execution& execution) {
  const isa::Footprint& footprint = execution.footprint;
  Arguments arguments;
  std::visit(arguments, execution.instruction);
  FormKey key{.site = execution.where.site,
              .op = footprint.op,
              .pipe = footprint.pipe,
              .bytes = footprint.moved_bytes,
              .lanes = arguments.lanes,
              .arguments = arguments.values};

  std::array<Index, kOperandSlots> offsets{};
  std::array<std::string_view, kOperandSlots> roles{};
  std::size_t sources = 0;
  for (const auto& [operand, use, span, role] : footprint.accesses) {
    if (use == isa::Use::clobber) continue;
    // One argument may make several accesses, and two arguments may be the same operand.
    const auto continues = [&](std::size_t slot) {
      return roles[slot] == role ||
             (key.operands[slot].tensor == operand.tensor &&
              key.operands[slot].address == operand.base && offsets[slot] == operand.offset);
    };
    std::size_t slot = 0;
    if (use == isa::Use::read) {
      for (slot = 1; slot <= sources && !continues(slot);) ++slot;
      sources = std::max(sources, slot);
    }
    OperandKey& held = key.operands.at(slot);
    if (held.tensor == nullptr) {
      held = {operand.tensor, operand.base};
      offsets[slot] = operand.offset;
      roles[slot] = role;
      const bool types_it =
          footprint.op == Op::mmad ? operand.buffer() == Buffer::L0A : slot == 1 || sources == 0;
      if (types_it) key.dtype = operand.dtype;
    }
    held.bytes += span.total_bytes();
    held.runs += span.runs();
  }

  auto found = forms_.find(key);
  if (found == forms_.end()) {
    if (forms_.size() == kFormsRemembered) forms_.clear();
    found = forms_.emplace(key, save(key, execution)).first;
  }
  return {found->second.form, offsets, found->second.placements};
}

Executed Catalogue::save(const FormKey& key, const exec::Execution& execution) {
  const isa::Footprint& footprint = execution.footprint;
  Executed form{forms_saved_++, {}, {}};
  for (std::size_t slot = 0; slot < kOperandSlots; ++slot) {
    const auto& [tensor, address, bytes, runs] = key.operands[slot];
    const bool on_chip = tensor != nullptr && tensor->buffer != Buffer::GM;
    form.placements[slot] = on_chip ? placement_of(*tensor, address) : kNoPlacement;
    if (tensor == nullptr) continue;
    operands_.add(
        std::array{form.form, static_cast<Index>(slot), tensor_id(*tensor), address, bytes, runs});
  }

  const Index peak_rate = key.op == Op::mmad
                              ? kTileElements * machine_.chip.figures->cube.depth[key.dtype]
                          : key.lanes > 0 ? key.arguments[2]
                                          : 0;
  add_form_
      .bind({form.form, Index{key.site}, name_of(key.op), key_of(key.pipe),
             text_or_null(footprint.path ? key_of(*footprint.path) : ""),
             text_or_null(footprint.accesses.empty() ? "" : name_of(key.dtype)),
             arguments_text(key.op, key.arguments), footprint.path ? key.bytes : 0, footprint.macs,
             key.lanes, peak_rate, text_or_null(machine_.sites.call_at(key.site))})
      .next();
  sites_.insert(key.site);
  return form;
}

Index Catalogue::tensor_id(const TensorInfo& tensor) {
  return tensors_.try_emplace(&tensor, std::ssize(tensors_)).first->second;
}

Index Catalogue::placement_of(const TensorInfo& tensor, Index address) {
  const auto [entry, is_new] =
      placement_ids_.try_emplace({&tensor, address}, std::ssize(placements_));
  if (is_new) placements_.push_back({tensor_id(tensor), address});
  return entry->second;
}

void Catalogue::finish(const Report& report) {
  operands_.flush();
  Statement add_tensor = Statement::inserting(database_, "tensors", 7);
  for (const auto& [tensor, id] : tensors_) {
    add_tensor
        .bind({id, tensor->name, key_of(tensor->buffer), name_of(tensor->dtype),
               to_string(tensor->shape), tensor->bytes, Index{tensor->site}})
        .next();
    sites_.insert(tensor->site);
  }

  std::set<std::string> files;
  Statement add_frame = Statement::inserting(database_, "frames", 4);
  for (const SiteId site : sites_) {
    Index depth = 0;
    for (const auto& [file, line] : frames_of(machine_.sites.locate(site))) {
      add_frame.bind({Index{site}, depth++, file, Index{line}}).next();
      files.insert(file);
    }
  }
  const auto add_files_of = [&](const auto& remarks) {
    for (const auto& remark : remarks) {
      for (const Location& location : remark.locations) {
        for (const SourceLine& frame : frames_of(location)) files.insert(frame.file);
      }
    }
  };
  add_files_of(report.findings);
  add_files_of(report.advice);

  Statement add_file = Statement::inserting(database_, "files", 2);
  for (const std::string& file : files) add_file.bind({file, text_or_null(source_of(file))}).next();
}

}  // namespace tiksim::trace
