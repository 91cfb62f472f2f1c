// Fills report/page.html. Tables of few rows go in as JSON, and the long ones as packed integers.
#include <fmt/format.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <iterator>
#include <ostream>

#include "analysis/series.hpp"
#include "export/exporters.hpp"
#include "store/varint.hpp"
#include "tiksim/report_format.hpp"
#include "views/call.hpp"
#include "views/json_string.hpp"
#include "views/views.hpp"

namespace tiksim::trace {
namespace {

constexpr std::pair<std::string_view, const char*> kPageFiles[] = {
#include "page_files.inc"
};

/// A page with more would be too large for a browser. Its totals still count everything.
constexpr Index kMaxRowsOnPage = 2'000'000;

/// Rows of integers, which report/model.js unpacks.
class Packed {
 public:
  void add(std::initializer_list<Index> row) {
    if (rows_++ >= kMaxRowsOnPage) return;
    for (const Index value : row) {
      std::array<std::uint8_t, kMaxVarintBytes> digits{};
      bytes_.insert(bytes_.end(), digits.data(), write_varint(digits.data(), value));
    }
  }

  RawJson json() const {
    using boost::archive::iterators::base64_from_binary;
    using boost::archive::iterators::transform_width;
    using Base64 = base64_from_binary<transform_width<const std::uint8_t*, 6, 8>>;
    const Index kept = std::min(rows_, kMaxRowsOnPage);
    std::string text =
        fmt::format(R"({{"rows": {}, "left_out": {}, "base64": ")", kept, rows_ - kept);
    std::copy(Base64(bytes_.data()), Base64(bytes_.data() + bytes_.size()),
              std::back_inserter(text));
    text += "\"}";
    return {std::move(text)};
  }

 private:
  std::vector<std::uint8_t> bytes_;
  Index rows_ = 0;
};

/// Numbers things in the order in which they are first met.
template <class T>
struct Numbering {
  Index operator()(const T* item) {
    const auto [entry, is_new] = numbers.try_emplace(item, std::ssize(items));
    if (is_new) items.push_back(item);
    return entry->second;
  }

  std::unordered_map<const T*, Index> numbers;
  std::vector<const T*> items;
};

class PageData {
 public:
  PageData(const Trace& trace, const Filter& filter, std::ostream& out)
      : trace_(trace), filter_(filter), printer_({.json = true}, out) {}

  void write() {
    add_run();
    add_instructions();
    add_lifetimes();
    if (trace_.report().timing && trace_.limits().empty()) add_critical_path();
    add_forms();
    add_tensors_and_blocks();
    add_files();
    printer_.finish();
  }

 private:
  void begin_table(std::string_view key, std::initializer_list<std::string_view> keys) {
    std::vector<Column> columns;
    for (const std::string_view each : keys) columns.push_back({each, ""});
    printer_.begin_table(key, "", columns);
  }

  void add_run() {
    const ChipFacts& chip = trace_.chip();
    printer_.fact("report", RawJson{script_safe(to_json(trace_.report()))});
    printer_.fact(
        "chip",
        RawJson{fmt::format(
            R"({{"clock_mhz": {}, "split": {}, "cube_cores": {}, "vector_cores": {}, "l2_rate": {}, "hbm_rate": {}}})",
            chip.clock_mhz, chip.split, chip.cube_cores, chip.vector_cores, chip.l2_rate,
            chip.hbm_rate)});
    begin_table("paths", {"path", "pipe", "rate"});
    for (const auto& [path, way] : chip.paths)
      printer_.row({key_of(path), cell(key_of(way.pipe)), way.rate});
    printer_.end_table();
    begin_table("link_causes", {"name"});
    for (const std::string_view name : kCauseNames) printer_.row({cell(name)});
    printer_.end_table();

    printer_.fact("limited_to", trace_.limits());
    printer_.fact("recorded_cycles", trace_.window().last - trace_.window().first);
    const Series shown(trace_, filter_.window, 1);
    const auto exported = std::ranges::count_if(
        trace_.cores(), [&](CoreId core) { return filter_.cores.contains(core); });
    printer_.fact("exported_cores", Index{exported});
    printer_.fact("window", RawJson{fmt::format("[{}, {}]", shown.begin(), shown.end())});
  }

  /// Totals are of the whole trace, and the filter chooses only what the timeline shows.
  void add_instructions() {
    filter_.cores.require_any(trace_.cores());
    const CycleRange window = filter_.window.cycles(trace_.chip().clock_mhz);
    Packed packed;
    StepRow before{};
    trace_.for_each({}, [&](const Instruction& instruction) {
      const StepRow& row = instruction.row;
      const Index form = forms_(instruction.form);
      totals_.resize(forms_.items.size());
      totals_[form] += Total::of(instruction);
      // An instruction at an edge of a trace's window lies partly outside it.
      recorded_busy_.resize(totals_.size());
      recorded_busy_[form] +=
          std::max<Index>(0, std::min(row.end, trace_.window().last) -
                                 std::max(row.end - row.busy, trace_.window().first));
      if (!filter_.cores.contains(instruction.block->core) || !window.meets(row.start, row.end))
        return;
      packed.add({row.id - before.id, row.issue - before.issue, blocks_(instruction.block), form,
                  row.issuing, row.start - row.issue, row.end - row.start, row.busy, row.stall,
                  row.start_link, row.issue_link, row.bank_conflicts, row.contended,
                  row.memory.hbm_read_bytes, row.offsets[0], row.offsets[1], row.offsets[2],
                  row.offsets[3]});
      before = row;
    });
    printer_.fact("instructions", packed.json());
    critical_.resize(totals_.size());
  }

  void add_lifetimes() {
    Packed packed;
    trace_.for_each_lifetime(filter_, [&](const Lifetime& life) {
      packed.add({blocks_(life.block), tensors_(life.tensor), life.address, life.first_cycle,
                  life.last_cycle - life.first_cycle});
    });
    printer_.fact("lifetimes", packed.json());
  }

  void add_critical_path() {
    const std::vector<PathStep> path = critical_path(trace_);
    Packed packed;
    for (const PathStep& step : path) {
      const Index pipe = step.form == nullptr ? -1 : static_cast<Index>(step.pipe);
      packed.add(
          {step.cycles(), step.instruction, pipe, step.form == nullptr ? -1 : blocks_(step.block)});
      if (step.form != nullptr) critical_.at(forms_(step.form)) += step.cycles();
    }
    printer_.fact("critical_path", packed.json());
    show_path_sums(trace_, path, printer_);
  }

  void add_forms() {
    begin_table("forms", {"op", "pipe", "path", "dtype", "arguments", "frames", "operands", "bytes",
                          "macs", "lanes", "peak_rate", "count", "busy", "issuing", "stall",
                          "critical", "recorded_busy"});
    for (std::size_t i = 0; i < forms_.items.size(); ++i) {
      const Form& form = *forms_.items[i];
      std::string operands;
      for (const Form::Use& use : form.operands) {
        operands += operands.empty() ? "[" : ", ";
        operands += use.tensor == nullptr
                        ? "null"
                        : fmt::format(R"({{"tensor": {}, "address": {}, "bytes": {}, "runs": {}}})",
                                      tensors_(use.tensor), use.address, use.bytes, use.runs);
      }
      const Total& total = totals_[i];
      printer_.row({cell(form.name()), cell(key_of(form.pipe)),
                    form.path ? Cell(key_of(*form.path)) : Cell(),
                    form.dtype ? cell(name_of(*form.dtype)) : Cell(), form.arguments,
                    Call(form).frames_json(), RawJson{operands + ']'}, form.bytes, form.macs,
                    form.lanes, form.peak_rate, total.count, total.busy, total.issuing, total.stall,
                    critical_[i], recorded_busy_[i]});
    }
    printer_.end_table();
  }

  void add_tensors_and_blocks() {
    begin_table("tensors", {"name", "buffer", "dtype", "element_bytes", "shape", "bytes"});
    for (const Tensor* tensor : tensors_.items) {
      printer_.row({tensor->name, cell(key_of(tensor->buffer)), cell(name_of(tensor->dtype)),
                    size_of(tensor->dtype), tensor->shape, tensor->bytes});
    }
    printer_.end_table();
    begin_table("blocks", {"launch", "block", "core"});
    for (const Block* block : blocks_.items) {
      printer_.row({block->launch, block->block, to_string(block->core)});
    }
    printer_.end_table();
    begin_table("cores", {"core"});
    for (const CoreId core : trace_.cores()) printer_.row({to_string(core)});
    printer_.end_table();
  }

  void add_files() {
    begin_table("files", {"name", "lines"});
    for (const auto& [name, lines] : trace_.files()) {
      std::string list;
      for (const std::string& line : lines) list += (list.empty() ? "" : ", ") + json_string(line);
      printer_.row({name, RawJson{'[' + list + ']'}});
    }
    printer_.end_table();
  }

  const Trace& trace_;
  const Filter& filter_;
  Printer printer_;
  Numbering<Form> forms_;
  Numbering<Tensor> tensors_;
  Numbering<Block> blocks_;
  std::vector<Total> totals_;         // By form.
  std::vector<Index> critical_;       // By form.
  std::vector<Index> recorded_busy_;  // By form.
};

std::string_view page_file(std::string_view name) {
  return std::ranges::find(kPageFiles, name, [](const auto& file) { return file.first; })->second;
}

}  // namespace

void write_html(const Trace& trace, const Filter& filter, std::ostream& out) {
  for (std::string_view rest = page_file("page.html");;) {
    const std::size_t open = rest.find("{{");
    out << rest.substr(0, open);
    if (open == std::string_view::npos) return;
    const std::size_t close = rest.find("}}", open);
    const std::string_view name = rest.substr(open + 2, close - open - 2);
    if (name == "title") {
      out << escape_markup(trace.report().kernel.name + " on " + trace.report().chip);
    } else if (name == "data") {
      PageData(trace, filter, out).write();
    } else {
      out << page_file(name);
    }
    rest.remove_prefix(close + 2);
  }
}

}  // namespace tiksim::trace
