// What a core has worked out about the kernel's code. The blocks of a launch run the same code, so
// a core that ends leaves this to the next one. No result depends on which one a core gets.
#pragma once

#include <mutex>

#include "exec/call_path.hpp"
#include "exec/forms.hpp"

namespace tiksim::exec {

struct CoreCache {
  explicit CoreCache(check::Sites& sites) : calls(sites) {}

  CallPath calls;
  Forms forms;
  check::Cells cells;
};

/// Safe to use from several threads.
class CoreCaches {
 public:
  explicit CoreCaches(check::Sites& sites) : sites_(sites) {}

  /// It has no history of accesses or calls, and comes back when the pointer is dropped. What is
  /// legal depends on the kind of core, so each kind has its own.
  std::shared_ptr<CoreCache> borrow(CoreKind kind);

 private:
  struct Slot {
    std::unique_ptr<CoreCache> cache;
    bool is_lent = false;
  };

  check::Sites& sites_;
  std::mutex mutex_;
  EnumArray<CoreKind, std::vector<Slot>, 3> slots_;
};

}  // namespace tiksim::exec
