// Operator projects: their definitions, their tiling, and the commands that take them.
#include "ascendc/rig.hpp"
#include "tiksim/regression.hpp"
#include "tiksim/runner.hpp"
#include "tiksim/sweep.hpp"

namespace tiksim::test {
namespace {

using testing::ElementsAre;

Array array_of(DType type, const std::vector<double>& values) {
  Array array(type, {std::ssize(values)});
  for (Index i = 0; i < array.size(); ++i) array.set(i, values[i]);
  return array;
}

class Operator : public AscendC {
 protected:
  /// The tutorial's project, as an editor on Windows saves it.
  void write_scale() {
    for (const std::string file : {"Scale/op_host/scale.cpp", "Scale/op_kernel/scale.cpp"})
      write(file, with_crlf_and_bom(read(repository() / "kernels/tutorial" / file) + "// 切分\n"));
  }

  Result run(const Scenario& scenario, std::map<std::string, Array> inputs = {}) {
    options = options_of(scenario);
    for (auto& [name, array] : inputs) options.inputs.emplace(name, std::move(array));
    return Target(scenario).prepared(scenario, options).run(scenario, options);
  }
};

TEST_F(Operator, RunsFromItsInputsAloneAndSaysWhatItDoesNotTake) {
  write_scale();
  const Array x = array_of(DType::f16, std::vector<double>(4112, 3));
  const Result result = run({.kernel = "Scale", .params = {{"alpha", 0.5}}}, {{"x", x}});
  EXPECT_EQ(findings_of(result.report), "");
  EXPECT_EQ(result.outputs.at("y").to_doubles(), std::vector<double>(4112, 1.5));
  EXPECT_THAT(to_text(result.report), says("block dim=3", "tileLength=2048"));
  EXPECT_EQ(to_json(parse_report(to_json(result.report))), to_json(result.report));
  EXPECT_EQ(run({.kernel = "Scale"}, {{"x", x}}).outputs.at("y").to_doubles()[0], 6);

  const auto refusal = [&](const Scenario& scenario) { return refusal_of([&] { run(scenario); }); };
  EXPECT_THAT(refusal({.kernel = "Scale"}), says("--in x=FILE"));
  EXPECT_THAT(refusal({.kernel = "Scale", .program = {.tensors = {{"x", "i32:64"}}}}),
              says("does not take x in i32", "f16  f16", "f32  f32"));
  EXPECT_THAT(
      refusal(
          {.kernel = "Scale", .params = {{"alfa", 1}}, .program = {.tensors = {{"x", "f16:64"}}}}),
      says("alfa", "alpha"));

  const Report failed = run({.kernel = "Scale", .program = {.tensors = {{"x", "f16:65"}}}}).report;
  EXPECT_THAT(to_text(failed), says("the tiling function of Scale fails", "length % 16 != 0"));
}

TEST_F(Operator, ABaselineHoldsTheTilingAndASweepNamesTheSmallestShapeThatFails) {
  write_scale();
  const std::string tensors = "\n[tensors]\nx = 'f16:65536'\n";
  write("s.toml", "kernel = 'Scale'" + tensors);
  ASSERT_EQ(test_scenarios({"s.toml"}, {.update = true}).at(0).status, TestResult::Status::updated);

  Sweep sweep{load_scenario("s.toml")};
  sweep.vary({Axis::Of::tensor, "x", {"f16:4100", "f16:64", "f16:72", "f16:4096"}});
  const SweepTable table = run_sweep(sweep);
  ASSERT_NE(table.smallest_failure(), nullptr);
  EXPECT_THAT(table.smallest_failure()->values, ElementsAre("f16:72"));

  write("s.toml", "kernel = 'Scale'\ndefine = ['TILE_LENGTH=1024']" + tensors);
  const TestResult moved = test_scenarios({"s.toml"}).at(0);
  EXPECT_EQ(moved.status, TestResult::Status::failed);
  EXPECT_THAT(moved.details, testing::ContainsRegex("tileLength +2,?048.*1,?024"));
  EXPECT_THAT(moved.details, says("cycles"));
}

/// The newer style: a plain struct, registrations in several files, and a template entry.
constexpr const char* kSumTiling = R"(#include "ascendc/host_api/tiling/template_argument.h"
struct SumTiling { int32_t members; int64_t shift; };
int helper() { return 1; }
ASCENDC_TPL_ARGS_DECL(Sum, ASCENDC_TPL_UINT_DECL(kScale, 4, ASCENDC_TPL_UI_LIST, 1, 10, 100),
                      ASCENDC_TPL_BOOL_DECL(kBias, 0, 1));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(kScale, ASCENDC_TPL_UI_LIST, 1, 10),
                                     ASCENDC_TPL_BOOL_SEL(kBias, 0, 1)));
)";

constexpr const char* kSumDefinition = R"(#include "register/op_def_registry.h"
#include "../op_kernel/sum_tiling.h"
struct Sum : ops::OpDef {
  explicit Sum(const char* name) : OpDef(name) {
    Input("x").ParamType(ops::DYNAMIC).DataType({ge::DT_INT32});
    Input("bias").ParamType(ops::OPTIONAL).DataType({ge::DT_INT32});
    Output("y").DataType({ge::DT_INT32});
    Output("odd").DataType({ge::DT_BOOL});
    Attr("steps").AttrType(ops::OPTIONAL).ListInt({10, 5});
    AICore().AddConfig("ascend910b");
  }
};
OP_ADD(Sum);
)";

constexpr const char* kSumHost = R"(#include "register/op_impl_registry.h"
#include "base/alog_pub.h"
#include "../op_kernel/sum_tiling.h"
static ge::graphStatus Tile(gert::TilingContext* context) {
  const int64_t* steps = context->GetAttrs()->GetListInt(0)->GetData();
  if (steps[1] < 0) return *(volatile int*)nullptr;
  auto* tiling = context->GetTilingData<SumTiling>();
  *tiling = {(int32_t)context->GetComputeNodeInfo()->GetInputInstanceInfo(0)->GetInstanceNum(), steps[1]};
  context->SetTilingKey(GET_TPL_TILING_KEY(steps[0], context->GetOptionalInputShape(1) != nullptr));
  context->GetWorkspaceSizes(1)[0] = (16 << 20) + 64;
  return context->SetBlockDim(1);
}
IMPL_OP_OPTILING(Sum).Tiling(Tile);
)";

constexpr const char* kSumKernel = R"(#include "kernel_operator.h"
#include "sum_tiling.h"
using namespace AscendC;
template <int kScale, bool kBias>
__global__ __aicore__ void sum(GM_ADDR x, GM_ADDR bias, GM_ADDR y, GM_ADDR odd, GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(SumTiling);
  GET_TILING_DATA_WITH_STRUCT(SumTiling, plan, tiling);
  DTYPE_Y total = kBias ? *(__gm__ int32_t*)bias : 0;
  for (int i = 0; i < plan.members; ++i) total += *ListTensorDesc(x).GetDataPtr<DTYPE_X>(i);
  *(__gm__ int32_t*)(workspace + 60) = total;
  *(__gm__ bool*)odd = total % 2;
  LocalTensor<int32_t> result(TPosition::VECOUT, 0, 8);
  result.SetValue(0, total * kScale + plan.shift);
  GlobalTensor<int32_t> yGm;
  yGm.SetGlobalBuffer((__gm__ int32_t*)y);
  DataCopyPad(yGm, result, DataCopyExtParams{1, 4, 0, 0, 0});
})";

TEST_F(Operator, TakesListsOptionalInputsAndTemplateArguments) {
  write("Sum/op_kernel/sum_tiling.h", kSumTiling);
  write("Sum/op_kernel/sum_arch22.cpp", kSumKernel);
  write("Sum/op_kernel/sum.cpp", "#error for another chip\n__global__ void sum();");
  write("Sum/op_host/sum_def.cpp", kSumDefinition);
  write("Sum/op_host/sum_tiling.cpp", kSumHost);
  Scenario scenario{.kernel = "Sum", .program = {.tensors = {{"y", "i32:1"}, {"odd", "u8:1"}}}};
  std::map<std::string, Array> inputs{{"x.0", array_of(DType::i32, {3})},
                                      {"x.1", array_of(DType::i32, {4})}};
  const Result plain = run(scenario, inputs);
  EXPECT_EQ(findings_of(plain.report), "");
  EXPECT_THAT(plain.outputs.at("y").to_doubles(), ElementsAre(75));
  EXPECT_THAT(plain.outputs.at("odd").to_doubles(), ElementsAre(1));

  inputs.emplace("bias", array_of(DType::i32, {20}));
  scenario.params["steps"] = "[1,2]";
  EXPECT_THAT(run(scenario, inputs).outputs.at("y").to_doubles(), ElementsAre(29));

  // Without the compiler's help, nothing orders the copy after SetValue.
  write("Sum/CMakeLists.txt", "add_ops_compile_options(ALL OPTIONS --cce-auto-sync=off)\n");
  EXPECT_EQ(findings_of(run(scenario, inputs).report), "race 13 16");

  scenario.params["steps"] = "[100,2]";
  EXPECT_THAT(to_text(run(scenario, inputs).report), says("no ASCENDC_TPL_ARGS_SEL lists"));

  scenario.params["steps"] = "[1,-1]";
  scenario.program.tensors.insert({"x.0", "i32:1"});
  EXPECT_THAT(to_text(run_scenario(scenario)), says("crashed", "sum_tiling.cpp:6"));
}

}  // namespace
}  // namespace tiksim::test
