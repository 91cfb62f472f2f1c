// One pass through a kernel's host code, with everything behind `Tik`.
#pragma once

#include <memory>

#include "device/explain.hpp"
#include "device/gm_tensors.hpp"
#include "device/parameters.hpp"
#include "exec/launch.hpp"

namespace tiksim {

class KernelRun {
 public:
  enum class Mode : std::uint8_t { run, describe };

  using HostCode = std::function<void(KernelRun&)>;

  KernelRun(std::string name, HostCode host_code, const RunOptions& options, Mode mode);

  Result run();
  KernelDescription describe();

  // For `Tik`

  const Chip& chip() const { return machine_.chip; }
  const std::string& name() const { return name_; }
  bool computes_values() const { return machine_.computes_values; }
  Parameters& parameters() { return parameters_; }
  GmTensors& tensors() { return tensors_; }
  Report& report() { return report_; }

  Operand declare(const TensorDescription& tensor, const GmOptions& options, Source at);
  void launch(Unit unit, Index blocks, std::function<void(exec::CoreRun&)> body, Source at);
  void host_step(std::string_view name, const std::vector<Operand>& reads,
                 const std::vector<Operand>& writes, bool steers, const std::function<void()>& body,
                 Source at);
  const Array& values(const Operand& operand);
  Array& writable(const Operand& operand);
  void reference(const Operand& output, Tolerance tolerance,
                 const std::function<std::vector<double>()>& expected);

 private:
  struct Reference {
    exec::GmTensor* tensor;
    Tolerance tolerance;
    std::optional<std::vector<double>> expected;
  };

  check::Where here(Source at);
  exec::GmTensor& gm_tensor(const Operand& operand);
  /// False where a finding stopped the kernel.
  bool run_body();
  KernelDescription description() const;
  /// The first name of the request that `kernel` does not know, as a message.
  std::optional<std::string> unknown_name(const KernelDescription& kernel) const;
  void require_known_names();
  void compare_results();
  void time_launches();
  void fill_report();

  std::string name_;
  HostCode host_code_;
  const RunOptions& options_;
  Mode mode_;
  Report report_;

  exec::Machine machine_;
  exec::Tally tally_;
  check::Where last_call_;
  Parameters parameters_;
  GmTensors tensors_;
  std::unique_ptr<Explainer> explainer_;

  HostStep::Tensors writable_;
  std::vector<Reference> references_;
  std::vector<timing::Launch> launches_;
  std::vector<SiteId> launch_sites_;
  std::set<Unit> units_;
};

}  // namespace tiksim
