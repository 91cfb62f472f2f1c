#include "kernels/running.hpp"

namespace tiksim::test {
namespace {

using enum DType;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Indices = std::vector<Index>;
using Doubles = std::vector<double>;

const std::vector<std::string> kTensors{"a",  "f1", "w1", "b1", "f2", "w2",
                                        "b2", "f3", "w3", "b3", "c"};

Params sized(Index h, Index w, Index cin, Index ct, Index cout, Params others = {}) {
  others.insert({{"h", h}, {"w", w}, {"cin", cin}, {"ct", ct}, {"cout", cout}});
  return others;
}

/// One channel of a row of pixels, with four terms in the first sum. Every shift is 0, and every
/// tensor that is not `given` changes nothing.
Doubles run_plain(const Doubles& a, Params params, const std::map<std::string, double>& given) {
  const Index pixels = std::ssize(a) / 4;
  params.insert({{"hf", 1}, {"scale_a", -2}, {"scale_f1", -4}, {"scale_c", -4}});
  Inputs inputs{{"a", array_of(i8, {1, 1, pixels, 4}, a)},
                {"f1", array_of(i8, {4, 1}, {1, 1, 1, 1})},
                {"f2", array_of(i8, {1, 1, 1}, {1})},
                {"f3", array_of(i8, {1, 1}, {1})}};
  for (const std::string stage : {"1", "2", "3"}) {
    params.insert({{"scale_f" + stage, 0}, {"scale_w" + stage, 0}, {"scale_b" + stage, -4}});
    for (const auto& [name, usual] : {std::pair("w" + stage, 1.0), std::pair("b" + stage, 0.0)})
      inputs[name] = array_of(i8, {1}, {given.contains(name) ? given.at(name) : usual});
  }
  const Result result = run_verified("mbconv", "910b3", sized(1, pixels, 4, 1, 1, params), inputs);
  return result.outputs.at("c").to_doubles();
}

TEST(Mbconv, HalvesEachOperandOfTheTreeTowardsZero) {
  const Doubles a{7, -3, 5, 0, 3, 3, 3, 3, -3, -3, -3, -3, -7, 0, 0, 0};
  EXPECT_THAT(run_plain(a, {{"sum", "tree"}}, {{"b1", 10}}), ElementsAre(12, 12, 8, 9));
  EXPECT_THAT(run_plain(a, {{"sum", "exact"}}, {{"b1", 10}}), ElementsAre(12, 13, 7, 9));
}

TEST(Mbconv, ClipsToSixAndThenWrapsOrSaturates) {
  const Doubles a{-8, -8, -8, -8, 40, 40, 40, 40, 120, 120, 120, 120};
  EXPECT_THAT(run_plain(a, {}, {}), ElementsAre(0, 40, 96));
  EXPECT_THAT(run_plain(a, {}, {{"w3", 2}}), ElementsAre(0, 80, 192 - 256));
  EXPECT_THAT(run_plain(a, {{"saturate", true}}, {{"w3", -2}}), ElementsAre(0, -80, -128));
}

TEST(Mbconv, WrapsASixteenBitGainProductBeforeRelu6) {
  // The offset is shifted left by 2, and (0 + 400) x 100 passes 32,767.
  const Doubles a{0, 0, 0, 0, -100, -100, -100, -100};
  EXPECT_THAT(run_plain(a, {{"scale_b1", -2}, {"saturate", true}}, {{"b1", 100}, {"w1", 100}}),
              ElementsAre(0, 96));
}

// The expected figures are those of SeeDot's compiler (microsoft/EdgeML at 81025fc).
TEST(Mbconv, DerivesSeeDotsShiftsAndCeilings) {
  Params params = sized(5, 5, 1, 6, 5, {{"hf", 1}, {"wf", 3}});
  params.insert({{"bits_b1", 16}, {"bits_w2", 16}, {"bits_c", 16}});
  params["profile_scales"] = Indices{-12, -13, -13};
  const Indices scales{-2, -1, -5, -4, -4, -13, -4, -4, -2, -4, -13};
  for (std::size_t i = 0; i < scales.size(); ++i) params["scale_" + kTensors[i]] = scales[i];
  const Report report = run_verified("mbconv", "910b3", params).report;
  EXPECT_EQ(figure(report, "depths"), "0,2,3");
  EXPECT_EQ(figure(report, "shifts"), "-1,0,5,1,-1,6,0,-9,2");
  EXPECT_EQ(figure(report, "ceilings"), "3072,1572864");
}

Params random_block(Random& random) {
  const auto channels = [&] {
    return one_of<Index>(random, {1, 8, random.integer(2, 40), random.integer(60, 140)});
  };
  const Index hf = one_of<Index>(random, {1, 3, 3, 5});
  const Index wf = one_of<Index>(random, {1, 3, 3, 7});
  Indices padding(4);
  for (Index& side : padding) side = random.integer(0, 3);
  Params params =
      sized(std::max(random.integer(1, 9), hf - padding[0] - padding[1]),
            std::max(random.integer(1, 9), wf - padding[2] - padding[3]), channels(), channels(),
            channels(), {{"n", random.integer(1, 2)}, {"hf", hf}, {"wf", wf}});
  params["padding"] = padding;
  params["stride"] = Indices{random.integer(1, 3), one_of<Index>(random, {1, 1, 2, 40})};
  params.insert({{"patch_h", random.integer(3, 6)}, {"patch_w", random.integer(3, 7)}});
  return params;
}

TEST(Mbconv, MatchesItsReferenceOnRandomShapesWidthsAndScales) {
  Random random(1);
  for (int trial = 0; trial < 24; ++trial) {
    Params params = random_block(random);
    params["saturate"] = trial % 2 == 0;
    params["bits"] = one_of<Index>(random, {8, 16});
    for (const std::string& tensor : kTensors) {
      if (trial % 3 == 0) params["bits_" + tensor] = one_of<Index>(random, {8, 16});
    }
    params["profile_scales"] =
        Indices{random.integer(-17, -11), random.integer(-17, -11), random.integer(-19, -11)};
    for (const char* sum : {"tree", "exact"}) {
      params["sum"] = sum;
      run_verified("mbconv", "910b3", params);
    }
  }
}

TEST(Mbconv, MatchesItsReferenceInFloat) {
  Random random(2);
  for (int trial = 0; trial < 12; ++trial) {
    Params params = random_block(random);
    params.insert({{"kind", "float"}, {"sum", trial % 2 == 0 ? "tree" : "exact"}});
    run_verified("mbconv", "910b1", params);
  }
}

TEST(Mbconv, SumsSixteenBitProductsBeyondThirtyTwoBits) {
  // Stage 1's shifts are 0 and nothing is clipped, so the last bit of its sum reaches c.
  const Doubles a{32767,  -32768, 32767,  -32768, 32767, 32767, 32767, 32767,
                  -32768, -32768, -32768, -32768, 0,     0,     0,     0};
  Params params = sized(1, 2, 8, 1, 1, {{"bits", 16}, {"hf", 1}, {"sum", "exact"}});
  params.insert({{"scale_a", -7}, {"scale_f1", -8}, {"scale_c", -12}});
  Inputs inputs{{"a", array_of(i16, {1, 1, 2, 8}, a)},
                {"f1", array_of(i16, {8, 1}, {32767, 32767, 32767, 32767, 1, 0, 0, 0})},
                {"f2", array_of(i16, {1, 1, 1}, {1})},
                {"f3", array_of(i16, {1, 1}, {1})}};
  for (const std::string stage : {"1", "2", "3"}) {
    params.insert({{"scale_f" + stage, 0}, {"scale_w" + stage, 0}, {"scale_b" + stage, -12}});
    inputs["w" + stage] = array_of(i16, {1}, {1});
    inputs["b" + stage] = array_of(i16, {1}, {stage == "1" ? 10000.0 : 0.0});
  }
  // The first sum is -32,767, whose eighth is -4,095.875. The second is nearly -2^32.
  EXPECT_THAT(run_verified("mbconv", "910b3", params, inputs).outputs.at("c").to_doubles(),
              ElementsAre(10000 - 4095, 0));
}

TEST(Mbconv, RunsManyRoundsOfPatches) {
  for (const char* sum : {"tree", "exact"}) {
    run_verified("mbconv", "910b3",
                 sized(13, 15, 2, 66, 3, {{"patch_h", 1}, {"patch_w", 1}, {"sum", sum}}));
  }
}

TEST(Mbconv, CutsALargePatchIntoBatches) {
  for (const char* sum : {"tree", "exact"}) {
    const Params patch{{"patch_h", 11}, {"patch_w", 13}, {"bits", 16}, {"sum", sum}};
    run_verified("mbconv", "910b3", sized(12, 13, 35, 72, 66, patch));
  }
}

TEST(Mbconv, NeverStoresTheExpandedTensorForTheTree) {
  const Params params = sized(14, 14, 8, 48, 8);
  const Report report = run_timed("mbconv", "910b3", params);
  EXPECT_EQ(report.bytes.at({Buffer::UB, Buffer::GM}), 14 * 14 * 8);
  EXPECT_EQ(report.macs, 0);
  EXPECT_EQ(report.timing.value().cycles,
            run_verified("mbconv", "910b3", params).report.timing.value().cycles);
}

TEST(Mbconv, KeepsLessThanTheExpandedTensorInGmForTheCube) {
  const RunOptions options{.chip = load_chip("910b3"), .params = {{"sum", "exact"}}};
  Index largest = 0;
  for (const TensorDescription& tensor : describe(find_kernel("mbconv"), options).tensors)
    largest = std::max(largest, element_count(tensor.shape));
  EXPECT_LT(largest, 56 * 56 * 144);
}

TEST(Mbconv, IsFasterWithTheCube) {
  EXPECT_LT(3 * time_us("mbconv", "910b3", {{"sum", "exact"}}), time_us("mbconv", "910b3"));
}

TEST(Mbconv, RefusesWhatItCannotRun) {
  const auto why = [](const Params& params) { return refusal("mbconv", "910b3", params); };
  EXPECT_THAT(refusal("mbconv", "910a", {}), HasSubstr("data_move_pad"));
  EXPECT_THAT(why({{"wf", 4}}), HasSubstr("must be odd"));
  EXPECT_THAT(why({{"h", 2}, {"padding", 0}}), HasSubstr("Raise padding"));
  EXPECT_THAT(why({{"scale_b2", -40}}), HasSubstr("stage 2 would shift its offset right by 36"));
  EXPECT_THAT(why({{"scale_w1", 6}}), HasSubstr("too coarse for ReLU6"));
  EXPECT_THAT(why({{"patch_h", 56}, {"patch_w", 56}}), HasSubstr("Lower patch_h or patch_w"));
  EXPECT_THAT(why({{"n", 1000}}), HasSubstr("use sum=exact"));
}

}  // namespace
}  // namespace tiksim::test
