#include "device/session.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "device/assumptions.hpp"
#include "device/read_back.hpp"
#include "device/recorder.hpp"
#include "tiksim/error.hpp"

namespace tiksim {
namespace {

constexpr Index kGiB = Index{1} << 30;
constexpr Index kMaxGmWithValues = 8 * kGiB;
constexpr Index kMaxGmForTiming = 16 * kGiB;
constexpr Index kGmAlignment = 512;

}  // namespace

Session::Session(const RunOptions& options, bool computes_values, const isa::Vocabulary& words)
    : options_(options),
      machine_(options.chip, words),
      tally_(machine_.sites),
      advisor_(machine_, tally_, options.l2 == L2Start::warm) {
  machine_.computes_values = computes_values;
  machine_.auto_sync = options.auto_sync;
  machine_.threads = options.threads;
  machine_.max_instructions = options.max_instructions;
  for (const Kind kind : options.suppress) {
    if (check::stops_the_run(kind)) {
      throw RequestError(
          fmt::format("{} cannot be suppressed, since no run can go on after it", name_of(kind)));
    }
    machine_.muted |= check::kind_bit(kind);
    tally_.log.note_suppressed(kind);
  }
  if (!options.explain.empty()) {
    explainer_ = std::make_unique<Explainer>(machine_, options.explain);
    machine_.observers.push_back(explainer_.get());
  }
}

check::Where Session::here(check::Place at) {
  last_call_ = {.site = machine_.sites.intern(check::kKernelFrame, at), .muted = machine_.muted};
  return last_call_;
}

void Session::require_room(const std::string& name, DType dtype, const Shape& shape) const {
  const Index limit = machine_.computes_values ? kMaxGmWithValues : kMaxGmForTiming;
  if (element_count(shape) <= (limit - bytes_in_use_) / size_of(dtype)) return;
  throw RequestError(fmt::format(
      "tensor {} ({} {}) takes the run's GM tensors past their limit: {} GiB with values, and {} "
      "GiB with --timing-only. Use a smaller shape",
      name, to_string(shape), name_of(dtype), kMaxGmWithValues / kGiB, kMaxGmForTiming / kGiB));
}

exec::GmTensor& Session::allocate(TensorInfo info, const check::Where& where) {
  info.site = where.site;
  info.gm_index = static_cast<int>(machine_.gm.size());
  exec::GmTensor& made = machine_.gm.emplace_back(std::move(info), next_address_);
  next_address_ += round_up(made.info().bytes, kGmAlignment);
  bytes_in_use_ += round_up(made.info().bytes, kGmAlignment);

  using Cause = check::Origin::Cause;
  made.initialise(machine_.origins.begin(Cause::never_written, made.info(), where),
                  machine_.origins.begin(Cause::padding, made.info(), where));
  return made;
}

std::byte* Session::map(exec::GmTensor& tensor) {
  exec::Mapping& mapping = tensor.map();
  mapped_[mapping.end()] = {&mapping, &tensor};
  return mapping.data();
}

void Session::free(exec::GmTensor& tensor) {
  const auto entry = mapped_.upper_bound(tensor.data());
  entry->second.mapping->discard();
  mapped_.erase(entry);
  bytes_in_use_ -= round_up(tensor.info().bytes, kGmAlignment);
}

Operand Session::find(const void* pointer) const {
  const auto entry = mapped_.upper_bound(pointer);
  if (entry == mapped_.end() || !entry->second.mapping->contains(pointer)) return {};
  Operand operand = entry->second.tensor->operand();
  operand.offset = static_cast<const std::byte*>(pointer) - entry->second.mapping->data();
  return operand;
}

void Session::copy_in(const Operand& to, std::span<const std::byte> from) {
  exec::GmTensor& tensor = machine_.gm_tensor(to);
  std::ranges::copy(from, tensor.data() + to.offset);
  tensor.assign({to.address(), std::ssize(from)}, kDefined);
}

void Session::copy_out(std::span<std::byte> to, const Operand& from, const check::Where& where) {
  exec::GmTensor& tensor = machine_.gm_tensor(from);
  std::copy_n(tensor.data() + from.offset, to.size(), to.begin());
  report_undefined(tensor, {from.address(), from.address() + std::ssize(to)},
                   {where, "copies it to the host"}, Severity::warning, machine_, tally_.log);
}

void Session::copy(const Operand& to, const Operand& from, Index bytes) {
  exec::GmTensor& source = machine_.gm_tensor(from);
  exec::GmTensor& target = machine_.gm_tensor(to);
  std::vector<TaggedRange> undefined;
  source.find_undefined({from.address(), from.address() + bytes}, undefined);
  std::memmove(target.data() + to.offset, source.data() + from.offset, bytes);
  target.assign({to.address(), bytes}, kDefined);
  for (const auto& [range, tag] : undefined) {
    target.assign({range.begin - from.address() + to.address(), range.size()}, tag);
  }
}

void Session::start_recorders() {
  for (const auto& recorder : options_.recorders) {
    recorder->begin(machine_, options_);
    machine_.observers.push_back(recorder.get());
  }
}

void Session::launch(LaunchRequest request, check::Place at) {
  const Index index = launches_++;
  const check::Where where = here(at);
  units_.insert(request.unit);
  const auto on_progress = [&](Index blocks_done, Index instructions) {
    if (options_.on_progress)
      options_.on_progress({index, blocks_done, request.blocks, instructions});
  };
  const exec::LaunchPlan plan{
      index, request.unit, request.blocks, request.vectors_per_cube, std::move(request.body),
      where, on_progress};
  kept_.push_back({exec::run_launch(machine_, plan, tally_), where.site});

  for (const timing::BlockProgram& block : kept_.back().launch.programs)
    queue_calls_ += block.program.queue_calls;

  const bool warms_up = options_.l2 == L2Start::warm;
  launch_list_.push_back({std::move(request.name), request.blocks});
  time(kept_.back(), launch_list_.back(), !warms_up);
  if (!warms_up && options_.recorders.empty()) kept_.clear();
}

void Session::time(const Launched& launched, LaunchTime& entry, bool observed) {
  const bool is_cold = !l2_;
  if (is_cold) l2_.emplace(timing::empty_l2(chip()));
  if (!timeline_) timeline_.emplace(chip(), *l2_, is_cold);
  const timing::Cycle begin = timeline_->now();
  if (observed) {
    advisor_.begin_launch(launched.launch, launched.site, *l2_, is_cold);
    for (const auto& recorder : options_.recorders) recorder->begin_timing(launched.launch);
    timeline_->run(launched.launch, [&](const timing::StepTiming& step) {
      advisor_.see(step);
      for (const auto& recorder : options_.recorders) recorder->timed(step);
    });
    advisor_.end_launch(timeline_->now() - begin);
    entry.limited_by = advisor_.busiest_pipe();
  } else {
    timeline_->run(launched.launch);
  }
  entry.cycles = timeline_->now() - begin;
  entry.time_us = static_cast<double>(entry.cycles) / chip().clock_mhz;
}

double Session::now_us() const {
  return timeline_ ? static_cast<double>(timeline_->now()) / chip().clock_mhz : 0;
}

void Session::finish(Report& report, bool completed) {
  if (completed && options_.l2 == L2Start::warm) {
    // The launches so far have only warmed L2. What counts is a second pass over all of them.
    timeline_.reset();
    for (std::size_t i = 0; i < kept_.size(); ++i) time(kept_[i], launch_list_[i], true);
  }
  if (completed) {
    machine_.leftovers.report_remaining(tally_.log);
    report.timing = timeline_ ? timeline_->report() : TimingReport{};
    report.advice = advisor_.finish(report.timing->cycles);
    report.launch_list = launch_list_;
    report.library_share = advisor_.library_share();
  }
  if (explainer_) report.explanation = explainer_->explain();
  fill_counts(report);
  weigh_assumptions(report, chip(), queue_calls_);
}

void Session::finish_recorders(Report& report) {
  for (const auto& recorder : options_.recorders) recorder->finish(report);
}

void Session::fill_counts(Report& report) const {
  const Chip& chip = machine_.chip;
  report.chip = chip.name;
  report.calibrated = chip.calibrated;
  report.timing_only = options_.timing_only;
  report.l2 = options_.l2;
  report.seed = options_.seed;

  const bool mixed = units_.contains(Unit::mixed);
  const Index cubes = mixed || units_.contains(Unit::cube) ? chip.cube_cores : 0;
  const Index vectors = mixed || units_.contains(Unit::vector) ? chip.vector_cores : 0;
  report.cores_available = chip.split ? cubes + vectors : std::max(cubes, vectors);

  report.findings = tally_.log.findings();
  report.suppressed = tally_.log.suppressed();
  report.launches = launches_;
  report.macs = tally_.macs;
  for (const Op op : kOps) {
    if (tally_.instructions[op] > 0) report.instructions[op] = tally_.instructions[op];
  }
  for (const Buffer from : kBuffers) {
    report.buffers[from] = {tally_.peak_bytes[from], chip.usable(from)};
    for (const Buffer to : kBuffers) {
      if (chip.has_path(from, to)) report.bytes[{from, to}] = tally_.bytes[from][to];
    }
  }
  for (const auto& [where, text] : tally_.prints) {
    report.printed.push_back({machine_.sites.locate(where), text});
  }
  std::set<std::string> notes;  // Sites are numbered in an order that depends on the threads.
  for (const auto& [site, text] : tally_.notes) {
    const Location line = machine_.sites.locate(site);
    const std::string call = machine_.sites.call_at(site);
    notes.insert(fmt::format("{}:{}: {}{}", std::filesystem::path(line.file).filename().string(),
                             line.line, call.empty() ? "" : call + ": ", text));
  }
  report.notes.insert(report.notes.end(), notes.begin(), notes.end());
  if (tally_.prints_left_out > 0) {
    report.notes.push_back(fmt::format("{} further prints are left out; print from one block",
                                       with_commas(tally_.prints_left_out)));
  }
}

}  // namespace tiksim
