// Reads trace.db. Whatever is wrong with the file is a RequestError.
#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "store/database.hpp"
#include "store/format.hpp"
#include "tiksim/report.hpp"
#include "tiksim/trace/selection.hpp"

namespace tiksim::trace {

struct Tensor {
  std::string name;
  Buffer buffer = Buffer::GM;
  DType dtype = DType::f16;
  std::string shape;
  Index bytes = 0;
  const Location* location = nullptr;
};

/// What the executions of a line have in common.
struct Form {
  struct Use {
    const Tensor* tensor = nullptr;  ///< Null in a slot that is not used.
    Index address = 0;
    Index bytes = 0;
    Index runs = 0;
  };

  Index id = 0;
  const Location* location = nullptr;
  Op op = Op::data_move;
  Pipe pipe = Pipe::S;
  std::optional<Path> path = {};
  std::optional<DType> dtype = {};
  std::string arguments;
  Index bytes = 0;
  Index macs = 0;
  Index lanes = 0;
  Index peak_rate = 0;  ///< The most MACs or lanes that a core does in a cycle, in this type.
  std::array<Use, kOperandSlots> operands = {};
  std::string call = {};  ///< What the kernel called; empty in the DSL.

  /// "data_move", or "EnQue: set_flag".
  std::string name() const { return (call.empty() ? "" : call + ": ") + std::string(name_of(op)); }
};

/// What one core runs of one block.
struct Block {
  Index launch = 0;
  Index block = 0;
  CoreId core;
  Index sub_block = 0;  ///< Which of a mixed block's two vector cores.
};

struct Instruction {
  StepRow row;
  const Form* form;
  const Block* block;

  Index cycle(Moment moment) const;
  Link link(Moment moment) const;
  /// Instructions on a pipe overlap, but their spans from here to the end do not.
  Index busy_from() const { return row.end - row.busy; }
  /// "y[128] <- x_ub, bias", with offsets in elements.
  std::string operands_text() const;
};

struct Lifetime {
  const Block* block;
  const Tensor* tensor;
  Index address;
  Index first_cycle;
  Index last_cycle;
};

/// The chip, as far as views need it. Rates are in bytes a cycle.
struct ChipFacts {
  struct Way {
    Pipe pipe;
    double rate;
  };

  double clock_mhz = 1;
  bool split = false;
  Index cube_cores = 0;
  Index vector_cores = 0;
  double l2_rate = 0;
  double hbm_rate = 0;
  std::map<Path, Way> paths;
};

class Trace {
 public:
  using Visitor = std::function<void(const Instruction&)>;

  /// What of an instruction has to meet a filter's window.
  enum class Span : std::uint8_t { from_start, from_issue };

  /// `run` is a run's folder, or the file itself.
  explicit Trace(const std::filesystem::path& run);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  static std::filesystem::path file_of(const std::filesystem::path& run);

  const Report& report() const { return report_; }
  const ChipFacts& chip() const { return chip_; }
  Index cycles() const { return report_.timing ? report_.timing->cycles : 0; }
  double microseconds(Index cycles) const { return static_cast<double>(cycles) / chip_.clock_mhz; }
  /// Of the run, whether or not they were recorded.
  Index instructions() const { return instructions_; }
  Index last_instruction() const { return last_instruction_; }

  /// Those that were recorded.
  const std::vector<CoreId>& cores() const { return cores_; }
  CycleRange window() const { return window_; }
  /// "2 of 20 cores and cycles 0 to 900". Empty if the whole run was recorded.
  std::string limits() const;
  /// Throws unless the run was timed.
  void require_timing() const;

  /// In the order of launch, block, core and program.
  void for_each(const Filter& filter, const Visitor& visit, Span span = Span::from_start) const;
  std::optional<Instruction> find(Index id) const;
  void for_each_lifetime(const Filter& filter,
                         const std::function<void(const Lifetime&)>& visit) const;

  /// The lines of each source file, as it was when the kernel ran.
  const std::map<std::string, std::vector<std::string>>& files() const;
  /// Without its indentation. Empty if it was not at hand.
  std::string source(const SourceLine& line) const;

  [[noreturn]] void damaged(std::string_view why) const { database_.fail(why); }

 private:
  void require_format(const std::filesystem::path& file) const;
  void read_run();
  void require_names(const Filter& filter) const;
  /// Prepares `sql`, a literal, only once.
  Statement& query(std::string_view sql, Index key) const;
  const Form& form(Index id) const;
  const Tensor& tensor(Index id) const;
  const Location& location(Index site) const;
  const Block& block(Index id) const;
  Instruction instruction_in(const Statement& row) const;

  Database database_;
  Report report_;
  ChipFacts chip_;
  Index instructions_ = 0;
  Index last_instruction_ = -1;
  CycleRange window_;
  std::vector<CoreId> cores_;

  // Each is read when it is first needed, so that a small question stays quick.
  mutable std::unordered_map<Index, Form> forms_;
  mutable std::unordered_map<Index, Tensor> tensors_;
  mutable std::unordered_map<Index, Location> locations_;
  mutable std::unordered_map<Index, Block> blocks_;
  mutable std::map<std::string, std::vector<std::string>> files_;
  mutable std::map<std::string_view, Statement> queries_;
};

}  // namespace tiksim::trace
