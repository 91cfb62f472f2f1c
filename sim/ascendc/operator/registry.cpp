#include "ascendc/operator/registry.hpp"

#include <fmt/format.h>

#include "ascendc/module.hpp"
#include "tiksim/dsl/scope.hpp"
#include "tiksim/error.hpp"

namespace tiksim::ascendc {
namespace {

OperatorRegistry& current_registry() {
  std::shared_ptr<OperatorRegistry>& registry = registrations().operators;
  if (!registry) registry = std::make_shared<OperatorRegistry>();
  return *registry;
}

/// A chip's own declaration of a tensor takes the place of the general one.
void redeclare(std::deque<ops::OpParamDef>& tensors, const std::deque<ops::OpParamDef>& own) {
  for (const ops::OpParamDef& tensor : own)
    ops::Signature::named(tensors, tensor.name.c_str()) = tensor;
}

}  // namespace

OperatorFunctions& functions_of(const char* type) { return current_registry().functions[type]; }

bool register_operator(const Call& type, ops::OpDef (*define)()) {
  return current_registry().definitions.try_emplace(type.name, type, define).second;
}

bool register_tiling(const char* owner, std::shared_ptr<optiling::TilingDef> (*make)()) {
  return current_registry().tilings.try_emplace(owner, make).second;
}

Operator::Operator(const std::shared_ptr<OperatorRegistry>& registry, const std::string& type,
                   const std::string& chip) {
  if (!registry || !registry->definitions.contains(type))
    throw RequestError(fmt::format("no OP_ADD({}) is compiled for this chip", type));
  // The definition's constructor goes on registering functions.
  registrations().operators = registry;
  const Scope leave([] { registrations().operators.reset(); });
  ops::OpDef definition = registry->definitions.at(type).make();
  defined_at = registry->definitions.at(type).at;
  functions = registry->functions[type];
  inputs = std::move(definition.inputs);
  outputs = std::move(definition.outputs);
  attributes = std::move(definition.attributes);

  // The A2 and the A3 have the same cores.
  const bool is_a3 = chip.starts_with("910_93");
  for (const char* name :
       {is_a3 ? "ascend910_93" : "ascend910b", is_a3 ? "ascend910b" : "ascend910_93"}) {
    const auto config = definition.core.configs.find(name);
    if (config == definition.core.configs.end()) continue;
    redeclare(inputs, config->second.inputs);
    redeclare(outputs, config->second.outputs);
    settings = config->second.settings;
    is_for_this_chip = true;
    break;
  }
}

}  // namespace tiksim::ascendc
