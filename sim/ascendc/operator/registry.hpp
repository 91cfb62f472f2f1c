// What the host code of an operator project registers while it loads.
#pragma once

#include "tiksim/ascendc/sdk/host/tiling_data.h"

namespace tiksim::ascendc {

struct OperatorRegistry {
  struct Definition {
    Call at;
    ops::OpDef (*make)();
  };

  std::map<std::string, Definition> definitions;
  std::map<std::string, OperatorFunctions> functions;
  std::map<std::string, std::shared_ptr<optiling::TilingDef> (*)()> tilings;  ///< By their owners.
};

/// An operator as it is for one chip.
struct Operator {
  /// Throws RequestError.
  Operator(const std::shared_ptr<OperatorRegistry>& registry, const std::string& type,
           const std::string& chip);

  Call defined_at;  ///< With its type.
  std::deque<ops::OpParamDef> inputs, outputs;
  std::deque<ops::OpAttrDef> attributes;
  OperatorFunctions functions;
  std::map<std::string, std::string> settings;
  bool is_for_this_chip = false;
};

}  // namespace tiksim::ascendc
