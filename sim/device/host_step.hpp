// A host step is opaque C++, so what its results depend on is learnt by changing what it reads.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "exec/gm_tensor.hpp"

namespace tiksim {

class HostStep {
 public:
  using Tensors = std::vector<exec::GmTensor*>;

  HostStep(Tensors reads, Tensors writes, const std::function<void()>& body)
      : reads_(std::move(reads)), writes_(std::move(writes)), body_(body) {}

  const Tensors& reads() const { return reads_; }
  const Tensors& writes() const { return writes_; }

  /// Runs the step, and tags the results that depend on undefined bytes.
  void run();
  /// The first element of a tensor that is no input on which `result` depends. Call it before
  /// `run`.
  std::optional<Operand> source_of(const Operand& result);

 private:
  struct Bytes {
    exec::GmTensor* tensor;
    TaggedRange range;
  };

  /// What the step writes when these bytes are inverted. What it reads is left as it was.
  std::vector<Array> trial(const std::vector<Bytes>& inverted);

  Tensors reads_;
  Tensors writes_;
  const std::function<void()>& body_;
};

}  // namespace tiksim
