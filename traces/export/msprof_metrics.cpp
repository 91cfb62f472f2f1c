// A column that `Figures` does not name is not modelled, and holds NA.
#include <fmt/format.h>

#include <numeric>

#include "analysis/totals.hpp"
#include "export/exporters.hpp"
#include "support/csv.hpp"
#include "tiksim/files.hpp"
#include "views/printer.hpp"

namespace tiksim::trace {
namespace {

constexpr std::pair<std::string_view, std::string_view> kMsprofColumns[] = {
#include "msprof_columns.inc"
};

constexpr PerPipe<std::string_view> kUnitNames{
    {"scalar", "vec", "cube", "mte1", "mte2", "mte3", "fixpipe"}};

/// What one core did for one block number, in all launches.
struct Activity {
  void add(const Instruction& instruction) {
    const auto& [row, form, block] = instruction;
    const Total total = Total::of(instruction);
    all += total;
    pipes[form->pipe] += total;
    pipes[Pipe::S].busy += row.issuing;
    if (instruction.link(Moment::start).is_dependence()) waits[form->pipe] += row.stall;
    if (form->dtype) by_type[form->pipe][*form->dtype] += total;
    if (form->path) paths[*form->path] += form->bytes;
    for (std::size_t slot = 0; slot < kOperandSlots; ++slot) {
      const Form::Use& use = form->operands[slot];
      if (use.tensor != nullptr)
        (slot == 0 ? written : read)[use.tensor->buffer][form->pipe] += use.bytes;
    }
    auto& [first, last] =
        launches.try_emplace(block->launch, row.issue - row.issuing, 0).first->second;
    last = std::max(last, row.end);
  }

  Total all;
  PerPipe<Total> pipes;
  PerPipe<Index> waits;
  PerPipe<std::map<DType, Total>> by_type;
  std::map<Path, Index> paths;
  PerBuffer<PerPipe<Index>> read;
  PerBuffer<PerPipe<Index>> written;
  std::map<Index, std::pair<Index, Index>> launches;
};

/// A row's cells, by the name of their column less its "aic_" or "aiv_".
class Figures {
 public:
  Figures(const Trace& trace, Activity& activity, CoreKind kind) : trace_(trace) {
    for (const auto& [launch, span] : activity.launches) cycles_ += span.second - span.first;
    real("time(us)", trace.microseconds(cycles_));
    whole("total_cycles", cycles_);
    add_pipes(activity);
    add_arithmetic(activity);
    add_buffers(activity);
    add_paths(activity, kind);
  }

  std::string operator[](const std::string& name) const {
    return cells_.contains(name) ? cells_.at(name) : "NA";
  }

 private:
  void whole(const std::string& name, Index value) { cells_[name] = std::to_string(value); }
  void real(const std::string& name, double value) { cells_[name] = fmt::format("{:.6f}", value); }
  void ratio(const std::string& name, Index cycles) {
    real(name + "_ratio", fraction(cycles, cycles_));
  }
  void bandwidth(const std::string& name, Index bytes, std::optional<Index> cycles = {}) {
    constexpr double kBytesOfAGigabyte = 1 << 30;  // As the profiler counts it.
    real(name + "(GB/s)", 1e6 / kBytesOfAGigabyte * trace_.chip().clock_mhz *
                              fraction(bytes, cycles.value_or(cycles_)));
  }

  void add_pipes(const Activity& activity) {
    for (const Pipe pipe : kPipes) {
      const std::string unit(kUnitNames[pipe]);
      const Total& total = activity.pipes[pipe];
      real(unit + "_time(us)", trace_.microseconds(total.busy));
      ratio(unit, total.busy);
      ratio(unit + "_wait", activity.waits[pipe]);
      whole(unit + "_instructions", total.count);
      if (total.busy > 0) bandwidth(unit + "_active_bw", total.bytes, total.busy);
    }
    real("scalar_wait_time(us)", trace_.microseconds(activity.waits[Pipe::S]));
    ratio("vec_total_cflt", activity.all.bank_conflicts);
  }

  void add_arithmetic(const Activity& activity) {
    const auto of_types = [&](Pipe pipe, const auto& wanted) {
      Total sum;
      for (const auto& [type, total] : activity.by_type[pipe]) {
        if (wanted(type)) sum += total;
      }
      return sum;
    };
    const auto busy = [&](Pipe pipe, DType wanted) {
      return of_types(pipe, [&](DType type) { return type == wanted; }).busy;
    };
    const Total floats = of_types(Pipe::M, is_float);
    const Total integers = of_types(Pipe::M, std::not_fn(is_float));
    ratio("cube_fp16", busy(Pipe::M, DType::f16));
    ratio("cube_int8", busy(Pipe::M, DType::i8));
    whole("cube_fops", 2 * floats.macs);
    whole("cube_total_instr_number", floats.count + integers.count);
    whole("cube_fp_instr_number", floats.count);
    whole("cube_int_instr_number", integers.count);

    Index others = activity.pipes[Pipe::V].busy;
    for (const auto& [name, type] : {std::pair{"vec_fp32", DType::f32},
                                     {"vec_fp16", DType::f16},
                                     {"vec_int32", DType::i32},
                                     {"vec_int16", DType::i16}}) {
      ratio(name, busy(Pipe::V, type));
      others -= busy(Pipe::V, type);
    }
    ratio("vec_misc", others);
    whole("vec_fops", of_types(Pipe::V, is_float).lanes);
  }

  void add_buffers(const Activity& activity) {
    using enum Buffer;
    for (const auto& [verb, bytes] :
         {std::pair{"read", activity.read}, {"write", activity.written}}) {
      const auto by_all = [&bytes = bytes](Buffer buffer) {
        return std::reduce(bytes[buffer].slots.begin(), bytes[buffer].slots.end());
      };
      for (const Buffer buffer : {L1, L0A, L0B}) {
        bandwidth(fmt::format("{}_{}_bw", key_of(buffer), verb), by_all(buffer));
      }
      bandwidth(fmt::format("l0c_{}_bw_cube", verb), bytes[L0C][Pipe::M]);
      bandwidth(fmt::format("l0c_{}_bw", verb), by_all(L0C) - bytes[L0C][Pipe::M]);
      bandwidth(fmt::format("ub_{}_bw_vector", verb), bytes[UB][Pipe::V]);
      bandwidth(fmt::format("ub_{}_bw_scalar", verb), bytes[UB][Pipe::S]);
      bandwidth(fmt::format("main_mem_{}_bw", verb), by_all(GM));
      real(fmt::format("{}_main_memory_datas(KB)", verb), fraction(by_all(GM), 1024));
    }
    if (const auto rate = activity.all.memory.l2_hit_rate()) {
      real("read_hit_rate(%)", 100 * *rate);
      real("l2_cache_hit_rate(%)", 100 * *rate);
    }
  }

  void add_paths(Activity& activity, CoreKind kind) {
    for (const auto& [path, way] : trace_.chip().paths) {
      const bool at_ub = path.from == Buffer::UB || path.to == Buffer::UB;
      if (kind != CoreKind::unified && at_ub != (kind == CoreKind::vector)) continue;
      const Index bytes = activity.paths[path];
      const std::string name = fmt::format("{}_to_{}", name_of(path.from), name_of(path.to));
      const std::string_view suffix = path == Path{Buffer::L1, Buffer::GM} ? "(estimate)" : "";
      bandwidth(key_of(path) + "_bw", bytes);
      real(fmt::format("{}_datas(KB){}", name, suffix), fraction(bytes, 1024));
      real(fmt::format("{}_bw_usage_rate(%){}", name, suffix),
           100 * fraction(bytes, cycles_) / way.rate);
    }
  }

  const Trace& trace_;
  Index cycles_ = 0;
  std::map<std::string, std::string> cells_;
};

/// A block number, a kind of core, and which of a mixed block's two vector cores.
using MetricRow = std::tuple<Index, CoreKind, Index>;

std::map<MetricRow, Activity> activities(const Trace& trace, const Filter& filter) {
  std::map<MetricRow, Activity> all;
  trace.for_each(filter, [&](const Instruction& instruction) {
    const Block& block = *instruction.block;
    all[{block.block, block.core.kind, block.sub_block}].add(instruction);
  });
  return all;
}

std::string cell_of(const std::string& column, const MetricRow& seat, const Figures& figures) {
  const auto [block, kind, sub_block] = seat;
  if (column == "block_id") return std::to_string(block);
  if (column == "sub_block_id") return fmt::format("{}{}", name_of(kind), sub_block);
  if (!column.starts_with("aic_") && !column.starts_with("aiv_")) return figures[column];
  return column.starts_with("aiv_") == (kind == CoreKind::vector) ? figures[column.substr(4)]
                                                                  : "NA";
}

std::map<std::string, std::string> basic_info(const Trace& trace,
                                              const std::map<MetricRow, Activity>& rows) {
  std::map<CoreKind, Index> counts;
  for (const auto& [seat, activity] : rows) ++counts[std::get<CoreKind>(seat)];
  const bool mixed = counts.size() > 1;
  const CoreKind kind = counts.empty() ? CoreKind::unified : counts.begin()->first;
  const std::string clock = fmt::format("{}", trace.chip().clock_mhz);
  return {{"Op Name", trace.report().kernel.name},
          {"Op Type", mixed                       ? "mix"
                      : kind == CoreKind::unified ? "AI_CORE"
                                                  : std::string(name_of(kind))},
          {"Task Duration(us)", fmt::format("{:.6f}", trace.report().timing->time_us)},
          {"Block Dim", std::to_string(counts[kind])},
          {"Mix Block Dim", mixed ? std::to_string(counts[CoreKind::vector]) : "NA"},
          {"Device Id", "NA"},
          {"Pid", "NA"},
          {"Current Freq", clock},
          {"Rated Freq", clock}};
}

}  // namespace

void write_msprof_metrics(const Trace& trace, const Filter& filter,
                          const std::filesystem::path& folder) {
  struct Table {
    std::vector<std::string> columns;
    std::string text;

    void add_row(const std::function<std::string(const std::string&)>& cell_for) {
      std::vector<std::string> cells(columns.size());
      std::ranges::transform(columns, cells.begin(), cell_for);
      text += csv_line(cells);
    }
  };
  std::map<std::string, Table> tables;
  for (const std::string& line : split(kMsprofColumns[0].second, '\n')) {
    const std::vector<std::string> parts = split(line, '|');
    if (parts[0] != (trace.chip().split ? "split" : "unified")) continue;
    tables[parts[1]] = {split(parts[2], ','), parts[2] + '\n'};
  }

  std::map<MetricRow, Activity> rows = activities(trace, filter);
  Table& basics = tables.at("OpBasicInfo.csv");
  basics.add_row(
      [info = basic_info(trace, rows)](const std::string& column) { return info.at(column); });
  for (auto& row : rows) {
    const Figures figures(trace, row.second, std::get<CoreKind>(row.first));
    for (auto& [name, table] : tables) {
      if (&table == &basics) continue;
      table.add_row([&](const std::string& column) { return cell_of(column, row.first, figures); });
    }
  }
  for (const auto& [name, table] : tables) write_file(folder / name, {table.text});
}

}  // namespace tiksim::trace
