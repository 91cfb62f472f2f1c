#include "store/trace.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "chip/figures.hpp"
#include "tiksim/error.hpp"
#include "tiksim/files.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/saved_run.hpp"

namespace tiksim::trace {
namespace fs = std::filesystem;
namespace {

constexpr Index kMaxStoredValue = Index{1} << 48;

/// Version 1 has no fourth source and no names of calls. Temporary views hide its tables, so the
/// file itself stays as it is.
constexpr const char* kViewsOfVersion1 = R"(
  CREATE TEMP VIEW forms AS SELECT *, NULL AS call FROM main.forms;
  CREATE TEMP VIEW steps AS
  SELECT id, block, form, offset0, offset1, offset2, offset3, 0 AS offset4, issue_cycle,
         start_cycle, end_cycle, issue_link, start_link, end_link, issuing, busy, stall,
         bank_conflicts, contended, read_bytes, l2_hit_bytes, hbm_read_bytes, hbm_write_bytes
  FROM main.steps;)";

/// The run's trace file. Throws where it is missing or cannot be read, which SQLite words badly.
fs::path existing_trace(const fs::path& run) {
  if (!fs::exists(run)) throw RequestError(fmt::format("there is no folder '{}'", run.string()));
  fs::path file = Trace::file_of(run);
  if (!fs::is_regular_file(file)) {
    throw RequestError(
        fmt::format("'{}' holds no {}. Record one with: tiksim run KERNEL --trace --out {}",
                    run.string(), kTraceFile, shell_word(run.string())));
  }
  open_file(file);
  return file;
}

template <class Values, class Name>
auto stored_value(const Trace& trace, const std::string& text, const Values& values,
                  const Name& name) {
  for (const auto& value : values) {
    if (name(value) == text) return value;
  }
  trace.damaged(fmt::format("it holds the unknown name '{}'", text));
}

constexpr auto kByKey = [](auto value) { return key_of(value); };
constexpr auto kByName = [](auto value) { return name_of(value); };
constexpr std::array kCoreKinds{CoreKind::unified, CoreKind::cube, CoreKind::vector};

bool passes(const Form& form, const Filter& filter) {
  const auto is_wanted_tensor = [&](const Form::Use& use) {
    return use.tensor != nullptr && use.tensor->name == filter.tensor;
  };
  return (filter.pipes.empty() || std::ranges::count(filter.pipes, form.pipe) > 0) &&
         (!filter.line || filter.line->matches(*form.location)) &&
         (filter.tensor.empty() || std::ranges::any_of(form.operands, is_wanted_tensor));
}

}  // namespace

Index Instruction::cycle(Moment moment) const {
  return moment == Moment::issue ? row.issue : moment == Moment::start ? row.start : row.end;
}

Link Instruction::link(Moment moment) const {
  return Link::unpacked(moment == Moment::issue   ? row.issue_link
                        : moment == Moment::start ? row.start_link
                                                  : row.end_link,
                        row.id);
}

std::string Instruction::operands_text() const {
  std::string text;
  for (std::size_t slot = 0; slot < kOperandSlots; ++slot) {
    const Tensor* tensor = form->operands[slot].tensor;
    if (tensor == nullptr) continue;
    if (!text.empty()) text += slot == 1 ? " <- " : ", ";
    text += tensor->name;
    if (row.offsets[slot] == 0) continue;
    text += fmt::format("[{}]", row.offsets[slot] / size_of(tensor->dtype));
  }
  return text;
}

fs::path Trace::file_of(const fs::path& run) {
  return fs::is_directory(run) ? run / kTraceFile : run;
}

Trace::Trace(const fs::path& run)
    : database_(existing_trace(run), Database::Mode::read,
                fmt::format("'{}' is truncated, damaged or no trace", file_of(run).string())) {
  require_format(file_of(run));
  read_run();
}

void Trace::require_format(const fs::path& file) const {
  if (database_.integer("PRAGMA application_id") != kApplicationId) {
    damaged(fs::is_empty(file) ? "it is empty" : "tiksim did not write it");
  }
  const Index version = database_.integer("PRAGMA user_version");
  if (version < 1 || version > kTraceVersion) {
    throw RequestError(
        fmt::format("'{}' is a trace of version {}, and this tiksim reads up to version {}. Use a "
                    "newer tiksim, or "
                    "record it again",
                    file.string(), version, kTraceVersion));
  }
  // SQLite itself does not miss the end of a last page.
  const Index size = database_.integer("PRAGMA page_count") * database_.integer("PRAGMA page_size");
  if (const auto found = static_cast<Index>(fs::file_size(file)); found < size) {
    damaged(fmt::format("it has {} of its {} bytes", with_commas(found), with_commas(size)));
  }
  if (version == 1) database_.execute(kViewsOfVersion1);
}

void Trace::read_run() {
  Statement run(database_,
                "SELECT report, instructions, last_instruction, window_first, window_last, "
                "clock_mhz, split, cube_cores, vector_cores, l2_rate, hbm_rate FROM run");
  if (!run.next() || !(run.real(5) > 0)) damaged("it does not describe its run");
  try {
    report_ = parse_report(run.text(0));
  } catch (const RequestError& error) {
    damaged(error.what());
  }
  instructions_ = run.integer(1);
  last_instruction_ = run.integer(2);
  window_ = {run.integer(3), run.integer(4)};
  chip_ = {
      run.real(5), run.integer(6) != 0, run.integer(7), run.integer(8), run.real(9), run.real(10),
      {}};

  for (Statement path(database_, "SELECT name, pipe, rate FROM paths"); path.next();) {
    chip_.paths[stored_value(*this, path.text(0), kPaths, kByKey)] = {
        stored_value(*this, path.text(1), kPipes, kByKey), path.real(2)};
  }
  for (Statement core(database_, "SELECT DISTINCT core_kind, core_number FROM blocks");
       core.next();) {
    cores_.push_back({stored_value(*this, core.text(0), kCoreKinds, kByName),
                      static_cast<int>(core.integer(1))});
  }
  std::ranges::sort(cores_);
}

std::string Trace::limits() const {
  if (!report_.timing) return {};
  std::vector<std::string> parts;
  if (const std::size_t all = report_.timing->cores.size(); cores_.size() < all) {
    parts.push_back(fmt::format("{} of {} cores", cores_.size(), all));
  }
  if (window_ != CycleRange{0, cycles()}) {
    parts.push_back(
        fmt::format("cycles {} to {}", with_commas(window_.first), with_commas(window_.last)));
  }
  return fmt::format("{}", fmt::join(parts, " and "));
}

void Trace::require_timing() const {
  if (report_.timing) return;
  throw RequestError("this run has no timing, since a finding stopped it: " + failure_of(report_));
}

Statement& Trace::query(std::string_view sql, Index key) const {
  auto found = queries_.find(sql);
  if (found == queries_.end()) found = queries_.try_emplace(sql, database_, std::string(sql)).first;
  return found->second.bind({key});
}

const Location& Trace::location(Index site) const {
  const auto [entry, is_new] = locations_.try_emplace(site);
  Location& location = entry->second;
  if (!is_new) return location;
  Statement& frame = query("SELECT file, line FROM frames WHERE site = ? ORDER BY depth", site);
  if (!frame.next()) damaged("a call path is missing");
  location = {frame.text(0), static_cast<int>(frame.integer(1))};
  while (frame.next())
    location.calls.push_back({frame.text(0), static_cast<int>(frame.integer(1))});
  return location;
}

const Tensor& Trace::tensor(Index id) const {
  if (const auto found = tensors_.find(id); found != tensors_.end()) return found->second;
  Statement& row =
      query("SELECT name, buffer, dtype, shape, bytes, site FROM tensors WHERE id = ?", id);
  if (!row.next()) damaged("a tensor is missing");
  return tensors_[id] = {row.text(0),
                         stored_value(*this, row.text(1), kBuffers, kByKey),
                         stored_value(*this, row.text(2), kDTypes, kByName),
                         row.text(3),
                         row.integer(4),
                         &location(row.integer(5))};
}

const Block& Trace::block(Index id) const {
  if (const auto found = blocks_.find(id); found != blocks_.end()) return found->second;
  Statement& row =
      query("SELECT launch, block, core_kind, core_number, sub_block FROM blocks WHERE id = ?", id);
  if (!row.next()) damaged("a block is missing");
  return blocks_[id] = {row.integer(0),
                        row.integer(1),
                        {stored_value(*this, row.text(2), kCoreKinds, kByName),
                         static_cast<int>(row.integer(3))},
                        row.integer(4)};
}

const Form& Trace::form(Index id) const {
  if (const auto found = forms_.find(id); found != forms_.end()) return found->second;
  Statement& row = query(
      "SELECT site, op, pipe, path, dtype, arguments, bytes, macs, lanes, peak_rate, call FROM "
      "forms "
      "WHERE id = ?",
      id);
  if (!row.next()) damaged("a form is missing");
  Form form{.id = id,
            .location = &location(row.integer(0)),
            .op = stored_value(*this, row.text(1), kOps, kByName),
            .pipe = stored_value(*this, row.text(2), kPipes, kByKey),
            .arguments = row.text(5),
            .bytes = row.integer(6),
            .macs = row.integer(7),
            .lanes = row.integer(8),
            .peak_rate = row.integer(9),
            .call = row.text(10)};
  if (!row.text(3).empty()) form.path = stored_value(*this, row.text(3), kPaths, kByKey);
  if (!row.text(4).empty()) form.dtype = stored_value(*this, row.text(4), kDTypes, kByName);
  for (Statement& use =
           query("SELECT slot, tensor, address, bytes, runs FROM form_operands WHERE form = ?", id);
       use.next();) {
    const auto slot = static_cast<std::size_t>(use.integer(0));
    if (slot >= kOperandSlots) damaged("an operand is out of range");
    form.operands[slot] = {&tensor(use.integer(1)), use.integer(2), use.integer(3), use.integer(4)};
  }
  return forms_[id] = std::move(form);
}

Instruction Trace::instruction_in(const Statement& row) const {
  StepColumns columns;
  bool sound = true;
  for (int at = 0; Index & value : columns) {
    value = row.integer(at++);
    sound = sound && value > -kMaxStoredValue && value < kMaxStoredValue;
  }
  const auto step = std::bit_cast<StepRow>(columns);
  sound = sound && 0 <= step.issuing && step.issuing <= step.issue && step.issue <= step.start &&
          step.start <= step.end && step.end <= cycles() && 0 <= step.busy && step.busy <= step.end;
  for (const Index bits : {step.issue_link, step.start_link, step.end_link}) {
    const Link link = Link::unpacked(bits, step.id);
    sound = sound && link.moment <= Moment::end && link.cause <= Cause::work;
  }
  if (!sound) damaged(fmt::format("instruction {} makes no sense", step.id));
  return {step, &form(step.form), &block(step.block)};
}

std::optional<Instruction> Trace::find(Index id) const {
  Statement& row = query("SELECT * FROM steps WHERE id = ?", id);
  return row.next() ? std::optional(instruction_in(row)) : std::nullopt;
}

void Trace::require_names(const Filter& filter) const {
  filter.cores.require_any(cores_);
  if (filter.tensor.empty()) return;
  std::vector<std::string> names;
  for (Statement row(database_, "SELECT DISTINCT name FROM tensors ORDER BY name"); row.next();) {
    if (names.emplace_back(row.text(0)) == filter.tensor) return;
  }
  throw RequestError(unknown_name_message("tensor", filter.tensor, names));
}

void Trace::for_each(const Filter& filter, const Visitor& visit, Span span) const {
  require_names(filter);
  const auto [first, last] = filter.window.cycles(chip_.clock_mhz);
  Statement zone(database_,
                 "SELECT first_step, last_step, block FROM zones "
                 "WHERE first_cycle <= ? AND last_cycle >= ? ORDER BY first_step");
  Statement step(database_,
                 fmt::format("SELECT * FROM steps WHERE id BETWEEN ? AND ? AND {} <= ? AND "
                             "end_cycle >= ?",
                             span == Span::from_issue ? "issue_cycle - issuing" : "start_cycle"));
  for (zone.bind({last, first}); zone.next();) {
    if (!filter.cores.contains(block(zone.integer(2)).core)) continue;
    for (step.bind({zone.integer(0), zone.integer(1), last, first}); step.next();) {
      if (passes(form(step.integer(2)), filter)) visit(instruction_in(step));
    }
  }
}

void Trace::for_each_lifetime(const Filter& filter,
                              const std::function<void(const Lifetime&)>& visit) const {
  require_names(filter);
  const auto [first, last] = filter.window.cycles(chip_.clock_mhz);
  Statement row(database_,
                "SELECT block, tensor, address, first_cycle, last_cycle FROM lifetimes "
                "WHERE first_cycle <= ? AND last_cycle >= ?");
  for (row.bind({last, first}); row.next();) {
    const Lifetime life{&block(row.integer(0)), &tensor(row.integer(1)), row.integer(2),
                        row.integer(3), row.integer(4)};
    const bool named = filter.tensor.empty() || life.tensor->name == filter.tensor;
    if (named && filter.cores.contains(life.block->core)) visit(life);
  }
}

const std::map<std::string, std::vector<std::string>>& Trace::files() const {
  if (!files_.empty()) return files_;
  for (Statement row(database_, "SELECT name, text FROM files"); row.next();) {
    std::vector<std::string>& lines = files_[row.text(0)] = split(row.text(1), '\n');
    if (lines.back().empty()) lines.pop_back();
  }
  return files_;
}

std::string Trace::source(const SourceLine& line) const {
  const auto file = files().find(line.file);
  if (file == files_.end() || line.line < 1 || line.line > std::ssize(file->second)) return {};
  const std::string& text = file->second[line.line - 1];
  return text.substr(std::min(text.size(), text.find_first_not_of(" \t")));
}

}  // namespace tiksim::trace
