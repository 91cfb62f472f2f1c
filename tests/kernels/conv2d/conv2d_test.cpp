#include <gmock/gmock.h>

#include "tiksim/dsl/random.hpp"
#include "tiksim/run.hpp"

namespace tiksim {
namespace {

using Params = std::map<std::string, ParamValue>;

Params sizes(Index n, Index h, Index w, Index cin, Index cout, Index hf, Index wf,
             const std::vector<Index>& stride, const std::vector<Index>& padding) {
  return {{"n", n},   {"h", h},   {"w", w},           {"cin", cin},        {"cout", cout},
          {"hf", hf}, {"wf", wf}, {"stride", stride}, {"padding", padding}};
}

class Conv2d : public testing::TestWithParam<const char*> {
 protected:
  static Result run_verified(const Params& params,
                             const std::map<std::string, TensorSource>& inputs = {}) {
    Result result = run(find_kernel("conv2d"),
                        {.chip = load_chip(GetParam()), .params = params, .inputs = inputs});
    for (const Finding& finding : result.report.findings) ADD_FAILURE() << finding.message;
    EXPECT_EQ(result.report.verified, true);
    return result;
  }
};

TEST_P(Conv2d, GivesAHandWorkedResult) {
  const std::vector<double> x{1, 2, 3, 4, 5, 6};
  const std::vector<double> filter{1, 10, 100, 0};
  const Result result =
      run_verified(sizes(1, 2, 3, 1, 1, 2, 2, {1}, {1, 0, 0, 0}),
                   {{"x", Array::from_doubles(DType::f16, {1, 2, 3, 1}, x)},
                    {"filter", Array::from_doubles(DType::f16, {2, 2, 1, 1}, filter)}});
  EXPECT_THAT(result.outputs.at("y").to_doubles(), testing::ElementsAre(100, 200, 421, 532));
  EXPECT_EQ(result.report.instructions.contains(Op::load3d), load_chip(GetParam()).has(Op::load3d));
}

TEST_P(Conv2d, VerifiesForRandomShapes) {
  Random random(1);
  const auto pick = [&](Index least, Index most) { return random.integer(least, most); };
  for (int trial = 0; trial < 20; ++trial) {
    SCOPED_TRACE(trial);
    const std::vector<Index> stride{pick(1, 3), pick(1, 3)};
    const std::vector<Index> padding{pick(0, 4), pick(0, 4), pick(0, 4), pick(0, 4)};
    run_verified(sizes(pick(1, 2), pick(4, 12), pick(4, 24), pick(1, 40), pick(1, 140), pick(1, 4),
                       pick(1, 4), stride, padding));
  }
}

TEST_P(Conv2d, VerifiesForOnePixelAndForMoreChannelsThanL1Holds) {
  run_verified(sizes(1, 3, 3, 5, 7, 3, 3, {1}, {0}));
  run_verified(sizes(1, 3, 2000, 50, 8, 3, 1, {1, 9}, {0}));
}

INSTANTIATE_TEST_SUITE_P(, Conv2d, testing::Values("310", "910a", "910b3"));

TEST(Conv2dRequest, IsRefusedWithItsCause) {
  const auto refuses = [](const Params& params, const char* cause) {
    EXPECT_THAT([&] { run(find_kernel("conv2d"), {.chip = load_chip("910a"), .params = params}); },
                testing::ThrowsMessage<RequestError>(testing::HasSubstr(cause)));
  };
  refuses(sizes(1, 2, 2, 1, 1, 3, 3, {1}, {0}),
          "the filter is 3 x 3, but the padded image only 2 x 2");
  refuses(sizes(1, 8, 8, 1, 1, 3, 3, {1}, {1, 1}), "top, bottom, left, right");
  refuses(sizes(1, 8, 8, 1, 1, 3, 3, {1, 1, 1}, {1}), "down, across");
  refuses(sizes(1, 8, 30000, 1, 1, 3, 3, {1}, {1}), "of L1 are needed");
}

}  // namespace
}  // namespace tiksim
