// An Ascend C program, once it is compiled and loaded.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "tiksim/ascendc/launch.hpp"
#include "tiksim/finding.hpp"

namespace tiksim::ascendc {

struct OperatorRegistry;

/// What one shared object registers while it loads.
struct Registrations {
  struct Code {
    Body body;
    int work;
  };

  struct ByName {
    void (*call)(Binder&);
    Call defined_at;
  };

  std::shared_ptr<OperatorRegistry> operators;  ///< Null unless it is the host code of some.
  bool is_selected = true;  ///< The entry's template arguments are among those that it allows.
  KernelType selected_type = KernelType::deduced;
  std::map<std::string, Code, std::less<>> bodies;
  std::map<std::string, ByName, std::less<>> entries;
};

/// The loader takes them from here.
Registrations& registrations();

struct Module {
  Registrations vector_build;  ///< Also the host's.
  Registrations cube_build;    ///< The same, unless the source asks at compile time where it runs.
  int (*main)(int, char**, char**) = nullptr;
  /// The lines at some addresses of code, innermost first, without tiksim's and the system's.
  std::function<std::vector<SourceLine>(std::span<const void* const>)> lines_at;
  std::vector<std::string> library_folders;  ///< Those of template libraries.
};

}  // namespace tiksim::ascendc
