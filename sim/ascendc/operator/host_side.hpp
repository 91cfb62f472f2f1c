// What the framework does before it launches an operator: it settles the types and the shapes, and
// calls the tiling function.
#pragma once

#include "ascendc/operator/types.hpp"
#include "device/kernel_run.hpp"

namespace tiksim::ascendc {

class HostSide {
 public:
  /// A tensor of the request. The members of a list are called "x.0", "x.1" and so on.
  struct Tensor {
    std::string name;
    std::size_t declaration;  ///< Counted through the inputs and then the outputs.
    std::string type = {};    ///< As the request has it, if it does.
    bool is_from_file = false;
    std::optional<Shape> shape = {};
    Operand memory = {};
    TensorRole role = TensorRole::inout;
  };

  /// `stated` has the texts of --tensor. Throws RequestError.
  HostSide(KernelRun& run, const Operator& op, std::map<std::string, std::string> stated);

  /// Declares the tensors. Throws RequestError, or `check::Stop` where the operator's code fails.
  void settle_tensors();
  /// Adds the tiling to the report. Throws `check::Stop`.
  void tile();

  const OperatorCall& call() const { return call_; }
  const Combination& combination() const { return combinations_.front(); }
  const std::vector<Tensor>& tensors() const { return tensors_; }
  const ops::OpParamDef& declaration(std::size_t index) const;

 private:
  bool is_output(const Tensor& tensor) const { return tensor.declaration >= op_.inputs.size(); }
  void find_tensors();
  bool add_if_given(const std::string& name, std::size_t declaration);
  void describe_without_inputs();
  void keep_combinations_of(const Tensor& tensor, bool must_fit);
  void fill_call(OperatorTensors& side, std::size_t first, std::size_t count);
  void settle_output_types();
  void settle_output_shapes();
  void declare(Tensor& tensor);
  /// Calls one of the operator's functions, and stops the run if that fails.
  void invoke(std::string_view what, const Call& registered_at,
              const std::function<ge::graphStatus()>& function);

  KernelRun& run_;
  const Operator& op_;
  std::map<std::string, std::string> stated_;
  std::vector<Combination> combinations_;  // Those that are still possible.
  std::vector<Tensor> tensors_;
  OperatorCall call_;
};

}  // namespace tiksim::ascendc
