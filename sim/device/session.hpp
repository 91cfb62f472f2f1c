// The device as a host program sees it: allocate, copy, launch, finish. Every front end is a
// client.
#pragma once

#include <deque>
#include <memory>
#include <span>

#include "advice/advisor.hpp"
#include "device/explain.hpp"
#include "exec/launch.hpp"
#include "tiksim/run_options.hpp"
#include "timing/simulate.hpp"

namespace tiksim {

struct LaunchRequest {
  std::string name;
  Unit unit;
  Index blocks;
  std::function<void(exec::CoreRun&)> body;
  Index vectors_per_cube = 2;
};

class Session {
 public:
  /// Both references must outlive the session. Throws RequestError.
  Session(const RunOptions& options, bool computes_values, const isa::Vocabulary& words);

  const Chip& chip() const { return machine_.chip; }
  exec::Machine& machine() { return machine_; }
  const exec::Machine& machine() const { return machine_; }
  check::FindingLog& log() { return tally_.log; }
  advice::Advisor& advisor() { return advisor_; }
  Explainer* explainer() const { return explainer_.get(); }

  /// A line of host code.
  check::Where here(check::Place at);
  const check::Where& last_call() const { return last_call_; }

  // GM

  /// Throws RequestError unless GM has room for such a tensor.
  void require_room(const std::string& name, DType dtype, const Shape& shape) const;
  /// The tensor's bytes are undefined, and so is its padding up to `info.bytes`.
  exec::GmTensor& allocate(TensorInfo info, const check::Where& where);
  /// Enters a tensor in the address map, so that a kernel can reach it through this pointer.
  std::byte* map(exec::GmTensor& tensor);
  /// Takes a mapped tensor out of the address map, and drops its bytes.
  void free(exec::GmTensor& tensor);
  /// The mapped tensor in or near which `pointer` lies, if any. Safe during a launch.
  Operand find(const void* pointer) const;

  // Copies. The operands lie in GM, and the bytes inside them.

  void copy_in(const Operand& to, std::span<const std::byte> from);
  /// Reports undefined bytes. Those that no computation made are a warning, since the host may not
  /// use them.
  void copy_out(std::span<std::byte> to, const Operand& from, const check::Where& where);
  void copy(const Operand& to, const Operand& from, Index bytes);

  // Launches

  /// Before the first launch.
  void start_recorders();
  /// Runs and times the launch. Throws `check::Stop` where a finding ends the run.
  void launch(LaunchRequest request, check::Place at);
  Index launches() const { return launches_; }
  /// When the last launch ended.
  double now_us() const;

  /// Fills in what the device knows. Without `completed`, there is no timing.
  void finish(Report& report, bool completed);
  /// Once the report is whole.
  void finish_recorders(Report& report);

 private:
  struct Launched {
    timing::Launch launch;
    SiteId site;
  };
  struct Mapped {
    exec::Mapping* mapping;
    exec::GmTensor* tensor;
  };

  void time(const Launched& launched, LaunchTime& entry, bool observed);
  void fill_counts(Report& report) const;

  const RunOptions& options_;
  exec::Machine machine_;
  exec::Tally tally_;
  check::Where last_call_;
  std::unique_ptr<Explainer> explainer_;

  Index next_address_ = 0;
  Index bytes_in_use_ = 0;
  std::map<const void*, Mapped> mapped_;  // By the end of the mapping.

  Index launches_ = 0;
  std::set<Unit> units_;
  std::vector<LaunchTime> launch_list_;
  std::deque<Launched> kept_;  // For recorders, and for the second pass of a warm run.
  Index queue_calls_ = 0;
  std::optional<L2Cache> l2_;
  std::optional<timing::Timeline> timeline_;
  advice::Advisor advisor_;
};

}  // namespace tiksim
