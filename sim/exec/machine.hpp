// What all the cores of a run share.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "check/leftovers.hpp"
#include "check/origins.hpp"
#include "check/sites.hpp"
#include "exec/core_cache.hpp"
#include "exec/gm_tensor.hpp"
#include "exec/observer.hpp"
#include "tiksim/chip.hpp"

namespace tiksim::exec {

/// On-chip tensors as they were declared. Safe to use from several threads.
class TensorTable {
 public:
  const TensorInfo& intern(const TensorInfo& info);

 private:
  std::mutex mutex_;
  std::map<std::tuple<SiteId, Buffer, DType, std::string, Shape, Index>, TensorInfo> tensors_;
};

struct Machine {
  Machine(const Chip& on, const isa::Vocabulary& words) : chip(on), sites(words) {}

  /// The tag of results that depend on no undefined byte.
  Tag clean() const { return computes_values ? kDefined : kSkipped; }
  GmTensor& gm_tensor(const Operand& operand) { return gm[operand.tensor->gm_index]; }

  const Chip& chip;
  bool computes_values = true;
  int threads = 1;
  Index max_instructions = 0;
  check::KindSet muted = 0;
  std::optional<bool> auto_sync;  ///< As the user asked.
  std::vector<Observer*> observers;

  check::Sites sites;
  CoreCaches core_caches{sites};
  check::Origins origins;
  check::Leftovers leftovers;
  TensorTable tensors;
  std::deque<GmTensor> gm;
};

}  // namespace tiksim::exec
