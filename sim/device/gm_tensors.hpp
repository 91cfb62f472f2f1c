// The GM tensors that a kernel declares: their places, their first contents, and their last check.
#pragma once

#include <map>

#include "device/session.hpp"
#include "support/npy.hpp"
#include "tiksim/run_options.hpp"
#include "tiksim/tensor_options.hpp"

namespace tiksim {

constexpr bool is_given(TensorRole role) {
  return role != TensorRole::output && role != TensorRole::workspace;
}
constexpr bool is_result(TensorRole role) {
  return role == TensorRole::output || role == TensorRole::inout;
}

/// The type and shape of a user's tensor, without its elements. A raw file holds as many
/// elements of `raw_type` as fit. Throws RequestError.
StoredArray stored_in(const TensorSource& source, DType raw_type);

class GmTensors {
 public:
  GmTensors(Session& session, const RunOptions& options, std::vector<std::string>& notes)
      : session_(session), machine_(session.machine()), options_(options), notes_(notes) {}

  /// Empty for an optional input that the user did not give.
  Operand declare(TensorDescription tensor, const GmOptions& options, const check::Where& where);

  /// Enters a tensor that a program allocated, or corrects the entry of one whose type and role
  /// showed only as the kernel ran.
  void describe(exec::GmTensor& tensor, TensorRole role);

  /// Lists a tensor that gets no memory, for a description.
  void mention(const TensorDescription& tensor) { declared_.push_back(tensor); }

  const std::vector<TensorDescription>& declared() const { return declared_; }
  const std::vector<exec::GmTensor*>& results() const { return results_; }
  const Array& initial_values(const Operand& tensor);

  /// Reports the undefined bytes of every result.
  void check_results() const;

 private:
  /// The shape of the user's own tensor of that name, where `tensor` has room for it.
  Shape shape_within(const TensorDescription& tensor);
  void require_room(const TensorDescription& tensor) const;
  exec::GmTensor::Maker first_contents(const TensorDescription& tensor, const GmOptions& options);

  Session& session_;
  exec::Machine& machine_;
  const RunOptions& options_;
  std::vector<std::string>& notes_;
  std::vector<TensorDescription> declared_;
  std::set<std::string> named_;  // Only workspaces may share a name.
  std::vector<exec::GmTensor*> results_;
  std::map<const TensorInfo*, Array> initial_;  // Of in-out tensors.
};

}  // namespace tiksim
