// One pass through a kernel's host code. It gives the kernel its parameters and its named tensors,
// and compares the results. The device itself is the session.
#pragma once

#include "device/compare.hpp"
#include "device/gm_tensors.hpp"
#include "device/parameters.hpp"

namespace tiksim {

class KernelRun {
 public:
  enum class Mode : std::uint8_t { run, describe };

  using HostCode = std::function<void(KernelRun&)>;

  KernelRun(std::string name, HostCode host_code, const RunOptions& options, Mode mode,
            const isa::Vocabulary& words = isa::kDslVocabulary);

  Result run();
  KernelDescription describe();

  // For front ends

  const Chip& chip() const { return session_.chip(); }
  Session& session() { return session_; }
  const RunOptions& options() const { return options_; }
  bool describes() const { return mode_ == Mode::describe; }
  const std::string& name() const { return name_; }
  bool computes_values() const { return session_.machine().computes_values; }
  Parameters& parameters() { return parameters_; }
  GmTensors& tensors() { return tensors_; }
  Report& report() { return report_; }

  /// For host code that cannot tell more of itself without running.
  [[noreturn]] static void end_description();
  /// Throws RequestError for a name in the request that the kernel does not know.
  void require_known_names();
  Operand declare(const TensorDescription& tensor, const GmOptions& options, check::Place at);
  void launch(LaunchRequest request, check::Place at);
  void host_step(std::string_view name, const std::vector<Operand>& reads,
                 const std::vector<Operand>& writes, bool steers, const std::function<void()>& body,
                 check::Place at);
  const Array& values(const Operand& operand);
  Array& writable(const Operand& operand);
  void reference(const Operand& output, Tolerance tolerance,
                 const std::function<std::vector<double>()>& expected);
  void reference(const Operand& output, Tolerance tolerance, const ExpectedParts& expected);
  void allow_instructions(Index count);

 private:
  struct Reference {
    exec::GmTensor* tensor;
    Tolerance tolerance;
    std::optional<std::vector<double>> expected = {};
    std::optional<Comparison> compared = {};  ///< Already, as it came in parts.
  };

  exec::GmTensor& gm_tensor(const Operand& operand);
  /// False where a finding stopped the kernel.
  bool run_body();
  KernelDescription description() const;
  /// The first name of the request that `kernel` does not know, as a message.
  std::optional<std::string> unknown_name(const KernelDescription& kernel) const;
  /// With what the user has set in its place.
  Tolerance as_asked(const std::string& output, Tolerance tolerance) const;
  void compare_results();

  std::string name_;
  HostCode host_code_;
  const RunOptions& options_;
  Mode mode_;
  Report report_;

  Session session_;
  Parameters parameters_;
  GmTensors tensors_;

  HostStep::Tensors writable_;
  std::vector<Reference> references_;
  Index allowed_instructions_ = 0;
  Index launches_ = 0;  // Also while describing, when the session sees none.
};

}  // namespace tiksim
