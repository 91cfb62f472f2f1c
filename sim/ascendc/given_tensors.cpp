#include "ascendc/given_tensors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tiksim/error.hpp"
#include "tiksim/files.hpp"
#include "tiksim/text.hpp"

namespace tiksim::ascendc {

StoredArray parse_tensor(KernelRun& run, const std::string& name, const std::string& text,
                         std::string* type) {
  const std::size_t colon = text.find(':');
  const std::optional<DType> dtype = parse_dtype(text.substr(0, colon));
  if ((!dtype && type == nullptr) || colon == std::string::npos) {
    throw RequestError(fmt::format(
        "--tensor {} is '{}', but must be a type and a shape, such as f16:8x1024", name, text));
  }
  if (type != nullptr) *type = text.substr(0, colon);

  std::string extents;
  for (std::string extent : split(text.substr(colon + 1), 'x')) {
    if (!extent.empty() && std::isupper(static_cast<unsigned char>(extent[0])) != 0) {
      if (!run.options().params.contains(extent))
        throw RequestError(
            fmt::format("--tensor {0} has the extent {1}, which needs -p {1}=VALUE", name, extent));
      extent =
          std::to_string(run.parameters().integer(extent, 0, "an extent of --tensor", {.min = 0}));
    }
    extents += (extents.empty() ? "" : "x") + extent;
  }
  const std::map<std::string, ParamValue> given{{name, extents}};
  return {dtype.value_or(DType::u8), Parameters(given).list(name, {}, {}, {.min = 0})};
}

void settle_roles(KernelRun& run,
                  const std::vector<std::pair<exec::GmTensor*, TensorRole>>& tensors) {
  for (auto [tensor, role] : tensors) {
    if (role == TensorRole::inout && !tensor->stored_by_core() &&
        !run.options().expect.contains(tensor->info().name))
      role = TensorRole::input;
    run.tensors().describe(*tensor, role);
    if (is_result(role)) tensor->unmap();
  }
}

}  // namespace tiksim::ascendc
