#include "fuzz/targets.hpp"

#include <algorithm>

#include "ascendc/source/translate.hpp"
#include "batch/regression/baseline.hpp"
#include "tiksim/accuracy.hpp"
#include "tiksim/files.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/sweep.hpp"
#include "tiksim/tensor_file.hpp"
#include "tiksim/tik.hpp"

namespace tiksim::fuzz {
namespace {

using namespace std::string_literals;
using File = const std::filesystem::path&;

constexpr const char* kScenario = R"(format_version = 1
kernel = "matmul"
chip = "910b1"
l2 = "warm"
seed = 3
[params]
m = 512
b_layout = "nk"
shape = [2, 3]
[inputs]
a = "a.npy"
)";

constexpr const char* kChip = R"(extends = "910b3"
name = "mine"
clock_mhz = { value = 1650, measured = "my board" }
[cores]
cube = 2
vector = 4
[l2]
capacity_mib = 8
[hbm]
read_gb_per_s = 800
)";

constexpr const char* kPlatform = R"([version]
SoC_version=Ascend910B4
Short_SoC_version=Ascend910B
[SoCInfo]
ai_core_cnt=2
vector_core_cnt=4
l2_size=1048576
[AICoreSpec]
cube_freq=1500
l0_a_size=65536
l0_b_size=65536
l0_c_size=131072
l1_size=524288
ub_size=131072
)";

constexpr const char* kMeasurements = R"(id,kernel,chip,params,measured_us,mte2_us,source
small,matmul,910b1,m=64 n=64,12.5,3,"my ""own"" board, twice"
)";

constexpr const char* kBaseline = R"(format_version = 1
[910b3]
model = "0123456789abcdef"
cycles = 1200
"bytes.gm_to_ub" = 4096
)";

std::string npy_sample() {
  const std::string header = "{'descr': '>f4', 'fortran_order': True, 'shape': (2, 3), }\n";
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + std::string(24, '?');
}

std::string sweep_sample() {
  return to_csv(SweepTable{"0123456789abcdef",
                           "matmul",
                           2,
                           {"m"},
                           {{.point = 0, .values = {"16"}, .cycles = 9, .time_us = 0.5},
                            {.point = 1, .values = {"a,\"b"}, .reason = "=1"}}});
}

/// Gives the bytes to `read` as a file of that name.
auto as_file(const char* name, const std::function<void(File)>& read) {
  return [=](std::string_view bytes) {
    static const ScratchFolder folder;
    std::ofstream(folder.path() / name, std::ios::binary) << bytes;
    read(folder.path() / name);
  };
}

void use_chip(File file) {
  run(find_kernel("elementwise"),
      {.chip = load_chip(file.string()), .params = {{"n", 4096}}, .timing_only = true});
}

void every_kind_of_parameter(Tik& tik) {
  tik.param("integer", 1, "", {.min = -64, .max = 64, .multiple_of = 1});
  tik.param("real", 1.0, "");
  tik.param("flag", true, "");
  tik.param("type", DType::f16, "", {DType::f16, DType::f32});
  tik.list_param("list", {1}, "");
  tik.optional_param("optional", std::nullopt, "");
  tik.output<float>("y", {3, 4}, {.zeroed = true});
}

/// "NAME=VALUE" is a parameter, and anything else an element to explain.
void take_argument(std::string_view text) {
  static const RunOptions defaults;
  RunOptions options = defaults;
  if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
    options.params[std::string(text.substr(0, equals))] = std::string(text.substr(equals + 1));
  } else {
    options.explain = text;
  }
  run({"parameters", every_kind_of_parameter}, options);
}

constexpr const char* kAscendC = R"(# 1 "k.asc"
struct Part { int16_t offset[2]; };
struct Tiling { float scale = 1.5e+0f; Part part; };
enum class CubeFormat { ND };
template <typename T, int kStep>
__global__ __aicore__ void step(__gm__ uint8_t* y, Tiling tiling, __gm__ uint8_t* workspace) {
  tiksim_kernel_type(KERNEL_TYPE_AIV_ONLY);
  if (tiksim_tiling_key == 1) *(__ubuf__ T*)(address + 1'024) = u8"核\\"[0];
}
struct S { template <int N = 0> void f(); template <> void f<1>() {} };
class Step : public OpDef { Step() { AICore().SetTiling(tile); } };
ge::graphStatus tile(gert::TilingContext* context) { return ge::GRAPH_FAILED; }
int main() { step<int, (2 > 1)><<<8, nullptr, stream>>>(y, {}, R"x()x"); }
)";

/// As each kind of source. Findings name lines, so the user's must all stay.
void translate_every_way(std::string_view text) {
  using Options = ascendc::TranslateOptions;
  for (const Options& options :
       {Options{.launches_by_name = true}, Options{.entry = "step", .drops_host_code = true},
        Options{.entry = "step<int, 1>", .workspace_from_end = 1},
        Options{.entry = "step", .tiling_key = 1}, Options{.is_operators_host = true}}) {
    if (std::ranges::count(ascendc::translate(text, options).text, '\n') <
        std::ranges::count(text, '\n'))
      throw std::logic_error("the token pass has lost a line");
  }
}

}  // namespace

std::vector<Target> targets() {
  const std::string program = "\0\1"s + std::string(64, '\7');
  return {
      {"program", program, run_program},
      {"npy", npy_sample(),
       as_file("x.npy",
               [](File file) {
                 std::vector<std::string> notes;
                 load_tensor(file, {"x", DType::f16, {2, 3}}, notes);
               })},
      {"scenario", kScenario,
       as_file("s.toml",
               [](File file) {
                 const Scenario scenario = load_scenario(file);
                 to_toml(scenario, file.parent_path());
                 to_command(scenario);
               })},
      {"chip", kChip, as_file("chip.toml", use_chip)},
      {"platform", kPlatform, as_file("platform.ini", use_chip)},
      {"measurements", kMeasurements,
       as_file("measured.csv", [](File file) { load_measurements(file); })},
      {"baseline", kBaseline, as_file("s.baseline", load_baselines)},
      {"sweep", sweep_sample(),
       as_file("sweep.csv", [](File file) { to_html(merge_sweep({file})); })},
      {"report", to_json(run_program(program)),
       [](std::string_view json) { to_text(parse_report(json)); }},
      {"ascendc", kAscendC, translate_every_way},
      {"values", "1,2..4,64..256:64,16..256:x2,[1,2]", parse_values},
      {"parameter", "list=[1, 2, 3]", take_argument},
      {"element", "y[2, 3]", take_argument},
  };
}

}  // namespace tiksim::fuzz
