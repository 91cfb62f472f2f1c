// The recorder behind --dump.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "device/recorder.hpp"
#include "tiksim/tensor_file.hpp"
#include "tiksim/text.hpp"
#include "tiksim/trace/record.hpp"

namespace tiksim::trace {
namespace {

/// The matrix that `tensor` holds. A shape of four extents counts fractals, and one of two
/// elements.
FractalMatrix matrix_in(const TensorInfo& tensor, const Dump& dump) {
  const Shape& shape = tensor.shape;
  FractalMatrix matrix{*dump.layout, 0, 0,
                       tensor.buffer == Buffer::L0C ? kFractalRows : per_block(tensor.dtype)};
  if (shape.size() == 2) {
    matrix.rows = shape[0];
    matrix.cols = shape[1];
  } else if (shape.size() == 4) {
    const bool by_columns = matrix.layout == Layout::zN;
    const bool inner_rows = matrix.layout != Layout::nZ;
    matrix.rows = shape[by_columns ? 1 : 0] * (inner_rows ? kFractalRows : matrix.c0);
    matrix.cols = shape[by_columns ? 0 : 1] * (inner_rows ? matrix.c0 : kFractalRows);
  }
  matrix.rows = dump.rows.value_or(matrix.rows);
  matrix.cols = dump.cols.value_or(matrix.cols);
  const Index held = element_count(shape);
  if (matrix.rows == 0 || matrix.cols == 0) {
    throw RequestError(fmt::format(
        "--dump: {} has the shape {}, which does not give its matrix; add ,rows=R,cols=C",
        tensor.name, to_string(shape)));
  }
  if (matrix.rows > held || matrix.cols > held || element_count(matrix.shape()) > held) {
    throw RequestError(fmt::format("--dump: {} has {}, too few for a {} x {} matrix in fractals",
                                   tensor.name, counted(held, "element"), matrix.rows,
                                   matrix.cols));
  }
  return matrix;
}

Array unpacked(const Array& stored, const FractalMatrix& matrix) {
  Array fractals(stored.dtype(), matrix.shape());
  std::ranges::copy(stored.bytes().first(fractals.bytes().size()), fractals.bytes().begin());
  Array rows_first(stored.dtype(), {matrix.rows, matrix.cols});
  from_fractals(fractals, matrix, rows_first);
  return rows_first;
}

class DumpRecorder final : public Recorder {
 public:
  DumpRecorder(std::filesystem::path folder, Dump dump)
      : folder_(std::move(folder)), dump_(std::move(dump)) {}

  void begin(const exec::Machine& machine, const RunOptions& options) override {
    if (options.timing_only) throw RequestError("--dump needs values; leave out --timing-only");
    machine_ = &machine;
  }

  void allocated(const exec::TensorScope& scope) override {
    const std::string& name = scope.tensor.tensor->name;
    names_.insert(name);
    if (name == dump_.tensor) copies_[scope.core].push_back(scope.tensor);
  }

  void released(const exec::TensorScope& scope) noexcept override {
    const auto found = copies_.find(scope.core);
    if (found == copies_.end()) return;
    std::erase_if(found->second,
                  [&](const Operand& copy) { return copy.allocation == scope.tensor.allocation; });
  }

  void executed(const exec::Execution& execution) override {
    if (done_) return;
    const check::Where& where = execution.where;
    const CorePlacement placement{execution.launch, where.block, where.core};
    if (placement_ && placement != *placement_) return;
    std::vector<Operand>& copies = copies_[where.core];
    const bool uses_it = bring_used_copy_last(copies, execution.footprint);
    if (!is_on_line(where.site)) {
      if (uses_it) users_.insert(where.site);
      done_ = taken_.has_value();
    } else if (!copies.empty() && dump_.block.value_or(where.block) == where.block) {
      placement_ = placement;
      if (dump_.execution.value_or(executions_) == executions_) take(copies.back(), execution);
      done_ = dump_.execution == executions_++;
    }
  }

  void finish(Report& report) override {
    if (!taken_ && !report.timing) {
      report.notes.push_back(
          fmt::format("the run stopped before {} could be dumped", dump_.tensor));
      return;
    }
    if (!taken_) throw RequestError("--dump: " + why_nothing_was_taken());
    const TensorInfo& tensor = *taken_->tensor;
    const Array array =
        dump_.layout ? unpacked(taken_->values, matrix_in(tensor, dump_)) : taken_->values;
    save_tensor(folder_ / dump_.file_name(), array);
    std::string note =
        fmt::format("{} holds {} {} from {}, in block {} on {}", dump_.file_name(),
                    name_of(array.dtype()), to_string(array.shape()), name_of(tensor.buffer),
                    placement_->block, to_string(placement_->core));
    if (taken_->undefined > 0) {
      note += fmt::format("; {} saved as {}", counted(taken_->undefined, "undefined element"),
                          is_float(array.dtype()) ? "NaN" : "0");
    }
    report.notes.push_back(note);
  }

 private:
  struct CorePlacement {
    Index launch;
    Index block;
    CoreId core;

    bool operator==(const CorePlacement&) const = default;
  };

  struct Snapshot {
    const TensorInfo* tensor;
    Array values;
    Index undefined = 0;
  };

  /// Of the copies in a ring, the one that was used last is meant.
  static bool bring_used_copy_last(std::vector<Operand>& copies, const isa::Footprint& footprint) {
    for (const isa::Access& access : footprint.accesses) {
      const auto used = std::ranges::find(copies, access.operand.allocation, &Operand::allocation);
      if (used == copies.end() || access.operand.buffer() == Buffer::GM) continue;
      std::rotate(used, used + 1, copies.end());
      return true;
    }
    return false;
  }

  bool is_on_line(SiteId site) {
    const auto [entry, is_new] = on_line_.try_emplace(site);
    if (is_new) entry->second = dump_.line.matches(machine_->sites.locate(site));
    return entry->second;
  }

  void take(const Operand& copy, const exec::Execution& execution) {
    const TensorInfo& tensor = *copy.tensor;
    Snapshot& snapshot = taken_.emplace(Snapshot{&tensor, Array(tensor.dtype, tensor.shape)});
    const std::span<std::byte> bytes = snapshot.values.bytes();
    std::memcpy(bytes.data(), execution.memory.peek(copy), bytes.size());

    std::vector<TaggedRange> undefined;
    execution.memory.find_undefined(copy, {copy.base, copy.base + std::ssize(bytes)}, undefined);
    const Index width = size_of(tensor.dtype);
    for (const auto& [range, tag] : undefined) {
      const Index end = ceil_div(range.end - copy.base, width);
      for (Index at = (range.begin - copy.base) / width; at < end; ++at, ++snapshot.undefined) {
        snapshot.values.set(at, is_float(tensor.dtype) ? NAN : 0.0);
      }
    }
  }

  std::string why_nothing_was_taken() const {
    if (!names_.contains(dump_.tensor)) {
      return unknown_name_message("on-chip tensor", dump_.tensor, {names_.begin(), names_.end()});
    }
    if (placement_) {
      return fmt::format("line {} issues {} in block {}, so there is no execution {}",
                         dump_.line.line, counted(executions_, "instruction"), placement_->block,
                         *dump_.execution);
    }
    std::set<int> lines;
    for (const SiteId site : users_) lines.insert(machine_->sites.locate(site).line);
    return fmt::format(
        "line {} issues no instruction{} while {} is in scope{}", dump_.line.line,
        dump_.block ? fmt::format(" in block {}", *dump_.block) : "", dump_.tensor,
        lines.empty() ? "" : fmt::format(". These lines use it: {}", fmt::join(lines, ", ")));
  }

  std::filesystem::path folder_;
  Dump dump_;
  const exec::Machine* machine_ = nullptr;

  std::set<std::string> names_;
  std::set<SiteId> users_;
  std::map<SiteId, bool> on_line_;
  std::map<CoreId, std::vector<Operand>> copies_;  // In scope, under the wanted name.
  std::optional<CorePlacement> placement_;
  Index executions_ = 0;
  std::optional<Snapshot> taken_;
  bool done_ = false;
};

}  // namespace

std::shared_ptr<Recorder> dump_recorder(const std::filesystem::path& folder, const Dump& dump) {
  return std::make_shared<DumpRecorder>(folder, dump);
}

}  // namespace tiksim::trace
