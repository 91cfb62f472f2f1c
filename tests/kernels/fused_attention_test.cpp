// Grouped heads, decoding, bf16 and pages; and sizes that come from the files.
#include <cmath>

#include "kernels/running.hpp"

namespace tiksim::test {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Array random_array(DType type, const Shape& shape) {
  Array array(type, shape);
  Random(shape.back()).fill(array);
  return array;
}

TEST(SparseAttention, VerifiesWithGroupedHeadsAndEarlierTokens) {
  Random random(11);
  for (int trial = 0; trial < 32; ++trial) {
    const bool split_cores = trial % 3 != 0;
    const Index seq = one_of<Index>(random, {1, 3, 16, 17, random.integer(18, 200)});
    const Index kv_heads = random.integer(1, 2);
    run_verified("sparse_attention", split_cores ? "910b3" : "910a",
                 {{"pattern", std::array{"dense", "causal", "fixed", "blocks"}[trial % 4]},
                  {"heads", kv_heads * one_of<Index>(random, {1, 3, 8})},
                  {"kv_heads", kv_heads},
                  {"seq", seq},
                  {"kv_seq", seq + random.integer(0, 700)},
                  {"dim", one_of<Index>(random, {16, 48, 128})},
                  {"dtype", split_cores && trial % 5 < 2 ? "bf16" : "f16"},
                  {"split_keys", trial % 8 < 4}});
  }
}

TEST(SparseAttention, DecodingSharesTheKeysAmongTheCores) {
  Params decode{
      {"pattern", "causal"}, {"heads", 8}, {"kv_heads", 1}, {"seq", 1}, {"kv_seq", 16384}};
  const Report shared = run_timed("sparse_attention", "910b3", decode);
  EXPECT_EQ(shared.launch_list.front().blocks, 20);
  // The group's eight heads read k and v once.
  EXPECT_LT(shared.bytes.at({Buffer::GM, Buffer::L1}), 1.1 * 2 * 16384 * 128 * 2);
  decode["split_keys"] = false;
  EXPECT_GT(time_us("sparse_attention", "910b3", decode), 4 * shared.timing->time_us);
}

TEST(SparseAttention, IsBelowThePublishedTimeOfPtosKernel) {
  EXPECT_LT(
      time_us("sparse_attention", "910b2", {{"pattern", "dense"}, {"heads", 1}, {"seq", 4096}}),
      88.9);
}

TEST(SparseAttention, RefusesGroupsAndLengthsThatCannotBe) {
  EXPECT_THAT(refusal("sparse_attention", "910b3", {{"kv_heads", 3}}),
              HasSubstr("multiple of kv_heads"));
  EXPECT_THAT(refusal("sparse_attention", "910b3", {{"kv_seq", 5}}), HasSubstr("at least seq"));
  EXPECT_THAT(refusal("sparse_attention", "910a", {{"dtype", "bf16"}}), HasSubstr("no bf16"));
}

TEST(PagedAttention, VerifiesOnRandomShapes) {
  Random random(12);
  for (int trial = 0; trial < 12; ++trial) {
    const Index kv_heads = random.integer(1, 4);
    const Index page_size = one_of<Index>(random, {8, 24, 128});
    run_verified("paged_attention", trial % 3 == 0 ? "910a" : "910b3",
                 {{"batch", random.integer(1, 3)},
                  {"heads", kv_heads * one_of<Index>(random, {1, 5, 24})},
                  {"kv_heads", kv_heads},
                  {"dim", one_of<Index>(random, {32, 80, 128})},
                  {"page_size", page_size},
                  {"table_pages", 600 / page_size},
                  {"dtype", trial % 3 == 1 ? "bf16" : "f16"},
                  {"split_keys", trial % 2 == 0}});
  }
}

/// With q = 0 all keys weigh the same. Every value of token t of page p is 2p + t.
Inputs three_pages(const std::vector<double>& table, const std::vector<double>& lengths) {
  Array values(DType::f16, {3, 2, 1, 16});
  for (Index i = 0; i < values.size(); ++i) values.set(i, std::floor(static_cast<double>(i) / 16));
  return {{"q", Array(DType::f16, {2, 1, 16})},
          {"v_cache", values},
          {"block_table", array_of(DType::i64, {2, 2}, table)},
          {"seq_lens", array_of(DType::i64, {2}, lengths)}};
}

TEST(PagedAttention, FollowsTheTableToEachSequencesEnd) {
  const Array y = run_verified("paged_attention", "910b3", {}, three_pages({2, 0, -1, -1}, {3, 0}))
                      .outputs.at("y");
  EXPECT_THAT((std::array{y.get(15), y.get(16)}),
              ElementsAre(DoubleNear((4 + 5 + 0) / 3.0, 1e-3), 0));

  const auto run_with = [](const Inputs& inputs) {
    return [inputs] { run(find_kernel("paged_attention"), {.inputs = inputs}); };
  };
  EXPECT_THAT(run_with(three_pages({2, 3, 0, 0}, {3, 1})),
              ThrowsMessage<RequestError>(HasSubstr("block_table[0, 1] is 3")));
  EXPECT_THAT(run_with(three_pages({2, 0, 0, 0}, {3, 5})),
              ThrowsMessage<RequestError>(HasSubstr("seq_lens[1] is 5")));
}

TEST(DsdMatmul, TakesRowMajorTensorsAndBf16) {
  for (const auto& [chip, dtype] : {std::pair("310", "f16"), {"910a", "f16"}, {"910b3", "bf16"}}) {
    for (const char* schedule : {"tuned", "reference"}) {
      run_verified("dsd_matmul", chip,
                   {{"layout", "rows"},
                    {"dtype", dtype},
                    {"schedule", schedule},
                    {"batch", 2},
                    {"heads", 3},
                    {"seq", 320},
                    {"dim", 48}});
    }
  }
}

/// Each kernel runs once with parameters, and again with only its input files.
TEST(Library, TakesSizesAndTypesFromTheFiles) {
  const Params attention{{"batch", 2}, {"heads", 4}, {"seq", 128}, {"dim", 32}};
  const Params product{{"m", 5}, {"n", 40}, {"k", 24}};
  const std::vector<std::pair<std::string, Params>> requests{
      {"matmul", {{"m", 5}, {"n", 40}, {"k", 24}, {"dtype", "bf16"}}},
      {"elementwise", {{"n", 300}, {"inputs", 3}, {"dtype", "i32"}}},
      {"softmax", {{"rows", 3}, {"cols", 50}, {"dtype", "f32"}}},
      {"stream", {{"rows", 30}, {"cols", 48}}},
      {"conv2d", {{"n", 2}, {"h", 6}, {"w", 7}, {"cin", 3}, {"cout", 20}, {"hf", 1}, {"wf", 5}}},
      {"gemm", {{"m", 5}, {"n", 40}, {"k", 24}, {"batch", 3}, {"batch_mode", "broadcast_b"}}},
      {"gemm_grad", product},
      {"affine", {{"m", 5}, {"n", 40}, {"k", 24}, {"bias_shape", Shape{10, 20}}}},
      {"affine_grad", product},
      {"quant_matmul", {{"x_shape", Shape{2, 5, 24}}, {"y_shape", Shape{24, 7}}}},
      {"bcsr_linear", product},
      {"mbconv", {{"h", 5}, {"w", 6}, {"cin", 4}, {"ct", 10}, {"cout", 7}, {"kind", "float"}}},
      {"dsd_matmul",
       {{"heads", 3}, {"seq", 128}, {"dim", 32}, {"layout", "rows"}, {"dtype", "bf16"}}},
      {"dsd_matmul", attention},
      {"dds_matmul", attention},
      {"dsd_grad", attention},
      {"dds_grad", attention},
      {"sparse_attention",
       {{"heads", 6}, {"kv_heads", 2}, {"seq", 3}, {"kv_seq", 70}, {"dim", 32}, {"dtype", "bf16"}}},
      {"paged_attention",
       {{"batch", 2},
        {"heads", 6},
        {"kv_heads", 2},
        {"dim", 32},
        {"page_size", 4},
        {"table_pages", 3}}}};
  for (const auto& [name, params] : requests) {
    const KernelDescription wanted = describe(find_kernel(name), {.params = params});
    Inputs files;
    for (const TensorDescription& tensor : wanted.tensors) {
      if (tensor.role == TensorRole::input) files[tensor.name] = Array(tensor.dtype, tensor.shape);
    }
    for (const Parameter& found : describe(find_kernel(name), {.inputs = files}).params) {
      if (!params.contains(found.name)) continue;
      EXPECT_EQ(to_string(found.value), to_string(params.at(found.name)))
          << name << ' ' << found.name;
    }
  }
}

TEST(Library, NamesTheFileWhoseSizeItCannotTake) {
  const Inputs odd{{"q", random_array(DType::f16, {1, 2, 8, 20})}};
  EXPECT_THAT([&] { run(find_kernel("sparse_attention"), {.inputs = odd}); },
              ThrowsMessage<RequestError>(HasSubstr("q has shape [1, 2, 8, 20], so dim is 20")));
}

TEST(Library, HasNoCliffAtAPowerOfTwo) {
  const auto ratio = [](const char* kernel, Params params, const char* size, Index a, Index b) {
    params[size] = a;
    const double first = time_us(kernel, "910b3", params);
    params[size] = b;
    return first / time_us(kernel, "910b3", params);
  };
  EXPECT_NEAR(ratio("gemm", {{"m", 128}, {"n", 128}}, "k", 8191, 8192), 1, 0.1);
  EXPECT_NEAR(ratio("matmul", {{"m", 1}, {"k", 256}}, "n", 65520, 65536), 1, 0.35);
}

TEST(Library, GivesWhatEachHostStepWouldCost) {
  const Report report = run_timed("matmul", "910a", {{"m", 32}, {"n", 64}, {"k", 16}});
  ASSERT_EQ(report.host_step_costs.size(), 3);
  EXPECT_EQ(report.host_step_costs[0].read_bytes, 32 * 16 * 2);
  EXPECT_EQ(report.host_step_costs[2].written_bytes, 32 * 64 * 2);
  EXPECT_NEAR(report.host_step_costs[2].pass_us, 2 * 4096 / 1024e3, 1e-4);  // At 1,024 GB/s.
  EXPECT_THAT(run_timed("quant_matmul", "910b3").kernel.host_steps,
              testing::Each(testing::Not(HasSubstr("x"))));
}

}  // namespace
}  // namespace tiksim::test
