#include "exec/machine.hpp"

namespace tiksim::exec {

const TensorInfo& TensorTable::intern(const TensorInfo& info) {
  const std::scoped_lock lock(mutex_);
  return tensors_
      .try_emplace({info.site, info.buffer, info.dtype, info.name, info.shape, info.bytes}, info)
      .first->second;
}

}  // namespace tiksim::exec
