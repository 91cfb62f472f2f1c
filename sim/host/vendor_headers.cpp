#include "host/vendor_headers.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace tiksim {

bool is_of_a_framework(std::string_view header) {
  constexpr std::array kPrefixes{"torch/", "torch_npu/", "ATen/",
                                 "c10/",   "pybind11/",  "acl/acl_prof.h"};
  return header.find("..") == std::string_view::npos &&
         std::ranges::any_of(kPrefixes,
                             [&](const char* prefix) { return header.starts_with(prefix); });
}

std::string_view stand_in_for(std::string_view header) {
  // The first pattern that matches counts.
  static const std::vector<std::pair<std::string_view, std::vector<const char*>>> kStandIns{
      {"host/template_arguments.h",
       {"*host_api/tiling/template_argument.h", "*tiling/template_argument.h", "graph/c_types.h"}},
      {"host/helpers.h",
       {"*util/math_util.h", "*util/platform_util.h", "*util/shape_util.h",
        "*infershape_elewise_util.h", "*infershape_broadcast_util.h",
        "op_host/tiling_base_util.h"}},
      {"host/operator.h",
       {"register/*.h", "exe_graph/runtime/*.h", "graph/types.h", "graph/tensor.h",
        "graph/utils/type_utils.h", "platform/platform_*.h", "platform/soc_spec.h",
        "op_common/log/log.h", "err/ops_err.h", "log/error_code.h", "tiling/tiling_api.h"}},
      {"host/framework.h",
       {"*toolchain/slog.h", "*alog_pub.h", "base/err_msg.h", "base/dlog_pub.h",
        "*error_manager/error_manager.h", "graph/operator_reg.h"}},
      {"host/numbers.h", {"opdev/fp16_t.h", "opdev/bfloat16.h", "util/fp16.h", "util/bfloat16.h"}},
      {"library/matmul.h",
       {"*lib/matmul_intf.h", "*/matmul/matmul_intf.h", "*/matmul/matmul.h", "*/matmul/tiling.h"}},
      {"library/matmul_tiling.h",
       {"lib/*_tiling*.h", "adv_api/*_tiling*.h", "adv_api/tiling_api.h"}},
      {"acl/acl.h", {"acl/acl_rt.h", "acl/acl_base.h"}},
      {"kernel_operator.h",
       {"kernel_common.h", "kernel_event.h", "kernel_log.h", "kernel_macros.h", "kernel_tensor.h",
        "kernel_tpipe.h", "kernel_type.h", "kernel_utils.h", "kernel_operator_*intf.h",
        "kernel_basic_intf.h", "kernel_tiling/kernel_tiling.h", "basic_api/kernel_*.h", "lib/*.h",
        "adv_api/*.h", "utils/debug/asc_*.h"}},
  };
  for (const auto& [ours, patterns] : kStandIns) {
    for (const char* pattern : patterns) {
      if (header.find("..") == std::string_view::npos && !header.starts_with('/') &&
          fnmatch(pattern, std::string(header).c_str(), 0) == 0)
        return ours;
    }
  }
  return {};
}

}  // namespace tiksim
