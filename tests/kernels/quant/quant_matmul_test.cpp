#include <cmath>

#include "batch/sweep/csv.hpp"
#include "kernels/running.hpp"
#include "quant/format.hpp"

namespace tiksim::test {
namespace {

using enum DType;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kKernel = "quant_matmul";

/// `keys` apply to both operands.
Params config(const std::string& format, const Params& keys = {}, Params others = {}) {
  others.insert({{"format", format}, {"x_shape", Shape{20, 64}}});
  for (const auto& [key, value] : keys)
    others.insert({{"data_in_" + key, value}, {"weight_" + key, value}});
  return others;
}

std::string datapath(const Params& params, const Inputs& inputs = {}) {
  return figure(run_verified(kKernel, "910b3", params, inputs).report, "datapath");
}

/// Values whose size changes from row to row and from column to column.
Array uneven(Random& random, const Shape& shape) {
  Array array(f32, shape);
  for (Index i = 0; i < array.size(); ++i) {
    const Index place = i / shape.back() / 7 + i % shape.back() / 11;
    array.set(i, std::ldexp(static_cast<double>(random.integer(-999, 999)),
                            static_cast<int>(place % 5) - 11));
  }
  return array;
}

TEST(QuantMatmul, ScalesAndRoundsTheProductDown) {
  // In halves, x is (1.5 -1) and y has the columns (0.5 1), (3.5 -4) and (1.5 0.5).
  const Result result = run_verified(kKernel, "910b3",
                                     config("integer", {{"width", 4}, {"frac_width", 1}},
                                            {{"x_shape", Shape{1, 2}},
                                             {"y_shape", Shape{2, 3}},
                                             {"data_out_width", 4},
                                             {"data_out_frac_width", 1}}),
                                     {{"x", array_of(f32, {1, 2}, {1.4, -1})},
                                      {"y", array_of(f32, {2, 3}, {0.5, 5, 1.5, 1, -5, 0.5})}});
  EXPECT_THAT(result.outputs.at("xq").to_doubles(), ElementsAre(1.5, -1));
  EXPECT_THAT(result.outputs.at("out").to_doubles(), ElementsAre(-0.5, 3.5, 1.5));
  // Unquantized, the product is (-0.3 12 1.6).
  EXPECT_EQ(figure(result.report, "max_error"), "8.5");
  EXPECT_EQ(figure(result.report, "relative_error"), "0.7021");
}

TEST(QuantMatmul, TakesTheNarrowestTypeThatHoldsTheFormat) {
  EXPECT_EQ(datapath(config("integer")), "i8");
  EXPECT_EQ(datapath(config("integer", {{"width", 9}})), "f16");
  EXPECT_EQ(datapath(config("integer", {{"width", 12}, {"frac_width", 30}})), "f16");
  EXPECT_EQ(datapath(config("integer", {{"width", 13}})), "f32");
  EXPECT_EQ(datapath(config("integer", {}, {{"bypass", true}})), "f32");
  EXPECT_EQ(datapath(config("binary", {{"bipolar", false}})), "i8");
  EXPECT_EQ(datapath(config("minifloat_denorm", {{"exponent_width", 5}})), "f16");
  EXPECT_EQ(datapath(config("minifloat_ieee")), "f16");
  EXPECT_EQ(datapath(config("minifloat_ieee", {{"exponent_width", 5}})), "bf16");
  EXPECT_EQ(datapath(config("minifloat_ieee", {{"width", 6}, {"exponent_width", 2}})), "i8");
  EXPECT_EQ(datapath(config("log", {{"width", 3}})), "i8");
  EXPECT_EQ(datapath(config("log", {{"width", 5}})), "f16");
  EXPECT_EQ(datapath(config("log", {{"width", 6}})), "bf16");
  EXPECT_EQ(datapath(config("block_fp")), "f16");
  EXPECT_EQ(datapath(config("block_fp", {},
                            {{"data_in_block_size", Shape{1, -1}}, {"weight_block_size", 1}})),
            "i8");
}

TEST(QuantMatmul, WidensForATinyValueAndSaysSo) {
  const Report report =
      run_verified(kKernel, "910b3", config("minifloat_ieee", {}, {{"x_shape", Shape{1, 2}}}),
                   {{"x", array_of(f32, {1, 2}, {1, 3e-9})}})
          .report;
  EXPECT_EQ(figure(report, "datapath"), "f32");
  EXPECT_EQ(figure(report, "tiny_values"), "1");
}

TEST(QuantMatmul, MatchesItsReferenceInEveryFormat) {
  Random random(1);
  const auto extent = [&] {
    return one_of<Index>(random, {1, random.integer(2, 40), random.integer(41, 300)});
  };
  const std::vector<Shape> leading{{}, {}, {3}, {1}, {2, 1}, {2, 3}};
  for (int round = 0; round < 45; ++round) {
    const std::string format(quant::kFamilyNames[round % 9]);
    const Index k = extent();
    Shape x = one_of(random, leading);
    Shape y = one_of(random, leading);
    x.insert(x.end(), {extent(), k});
    y.insert(y.end(), {k, extent()});
    Params params{{"format", format}, {"x_shape", x}, {"y_shape", y}};
    for (const std::string prefix : {"data_in_", "weight_"}) {
      const auto toss = [&](const char* key) { params[prefix + key] = random.integer(0, 1) == 1; };
      if (format == "binary") {
        toss("stochastic");
        toss("bipolar");
      } else if (format == "ternary") {
        toss("scaling_factor");
      } else {
        params[prefix + "width"] = random.integer(2, format.ends_with("log") ? 8 : 14);
      }
      if (format.starts_with("block")) params[prefix + "block_size"] = Shape{extent(), extent()};
    }
    if (round % 4 == 0) params["data_out_width"] = random.integer(4, 16);
    run_verified(kKernel, "910b3", params, {{"x", uneven(random, x)}, {"y", uneven(random, y)}});
  }
}

TEST(QuantMatmul, GivesTheSameExactProductOnEveryDatapath) {
  Random random(2);
  const Shape x{2, 150, 100};
  const Shape y{2, 100, 270};
  const Inputs inputs{{"x", uneven(random, x)}, {"y", uneven(random, y)}};
  Params params = config("block_fp", {{"width", 6}},
                         {{"x_shape", x},
                          {"y_shape", y},
                          {"data_in_block_size", Shape{3, 24}},
                          {"weight_block_size", Shape{14, 5}},
                          {"datapath", "i8"}});
  const Result in_runs = run_verified(kKernel, "910b3", params, inputs);
  EXPECT_EQ(figure(in_runs.report, "runs"), "12");  // Cut at each multiple of 14 and of 24.
  for (const char* type : {"f16", "bf16", "f32"}) {
    params["datapath"] = type;
    EXPECT_EQ(run_verified(kKernel, "910b3", params, inputs).outputs.at("out"),
              in_runs.outputs.at("out"));
  }
}

TEST(QuantMatmul, CutsASumThatWouldOverflowI32) {
  const Index k = 140'000;
  const std::vector<double> lowest(k, -128);
  const Result result = run_verified(
      kKernel, "910b3",
      config("integer", {{"frac_width", 0}}, {{"x_shape", Shape{1, k}}, {"y_shape", Shape{k, 1}}}),
      {{"x", array_of(f32, {1, k}, lowest)}, {"y", array_of(f32, {k, 1}, lowest)}});
  EXPECT_THAT(result.outputs.at("out").to_doubles(), ElementsAre(128.0 * 128 * k));
}

TEST(QuantMatmul, TakesTheSameCyclesWithoutValues) {
  const Params params = config("block_fp", {}, {{"datapath", "i8"}});
  EXPECT_EQ(run_verified(kKernel, "910b3", params).report.timing->cycles,
            run_timed(kKernel, "910b3", params).timing->cycles);
}

TEST(QuantMatmul, RefusesWithTheCause) {
  const auto why = [](const Params& params) { return refusal(kKernel, "910b3", params); };
  EXPECT_THAT(refusal(kKernel, "910a", {}), HasSubstr("data_move_nd2nz"));
  EXPECT_THAT(why({{"y_shape", Shape{5, 5}}}), HasSubstr("x has 512 columns"));
  EXPECT_THAT(why({{"x_shape", Shape{2, 4, 4}}, {"y_shape", Shape{3, 4, 4}}}),
              HasSubstr("leading extents 2 and 3"));
  EXPECT_THAT(why({{"x_shape", Shape{1 << 20, 1 << 20}}}), HasSubstr("at most 268,435,456"));
  EXPECT_THAT(why(config("log", {}, {{"floor", true}})), HasSubstr("floor is for format=integer"));
  EXPECT_THAT(why(config("block_fp", {{"block_size", 0}})), HasSubstr("data_in_block_size is [0]"));
  EXPECT_THAT(why(config("minifloat_ieee", {}, {{"datapath", "i8"}})),
              HasSubstr("datapath=auto, which gives f16"));
  EXPECT_THAT(
      [] {
        run_verified(kKernel, "910b3", {{"x_shape", Shape{1, 2}}},
                     {{"x", array_of(f32, {1, 2}, {1, INFINITY})}});
      },
      ::testing::ThrowsMessage<RequestError>(HasSubstr("x[0, 1] is inf")));
}

TEST(Sweep, ListsAKernelsOwnFigures) {
  SweepTable table{"s1", kKernel, 2, {"format"}, {}};
  table.rows.push_back({.point = 0, .values = {"log"}, .cycles = 9, .time_us = 1});
  table.rows.push_back({.point = 1, .values = {"binary"}, .cycles = 18, .time_us = 2});
  table.rows[1].figures = {{"datapath", "<i8>"}, {"max_error", "0.25"}};
  EXPECT_EQ(parse_sweep_csv(to_csv(table), "sweep.csv"), table);
  EXPECT_THAT(to_text(table, 9), ::testing::ContainsRegex("datapath +max_error\n.*<i8> +0.25\n"));
  EXPECT_THAT(to_json(table), HasSubstr("\"max_error\": 0.25"));
  EXPECT_THAT(to_html(table), HasSubstr("<td>&#60;i8&#62;</td><td>0.25</td>"));
}

}  // namespace
}  // namespace tiksim::test
