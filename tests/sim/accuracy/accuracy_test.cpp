#include "tiksim/accuracy.hpp"

#include <gmock/gmock.h>

#include <set>

#include "tiksim/chips.hpp"
#include "tiksim/files.hpp"

namespace tiksim {
namespace {

using testing::HasSubstr;

std::vector<Measurement> parsed(std::string_view text,
                                const std::function<void(const std::string&)>& warn = {}) {
  const ScratchFolder folder;
  write_file(folder.path() / "my board.csv", {text});
  return load_measurements(folder.path() / "my board.csv", warn);
}

std::string refusal(std::string_view text) {
  try {
    parsed(text);
  } catch (const RequestError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Measurements, ComeAsSpreadsheetsSaveThem) {
  for (const char* text : {"id,kernel,params,measured_us,mte2_us,note\n\"a, "
                           "\"\"b\"\"\",stream,rows=8 to=l1,12.5,3,x\n",
                           "\xEF\xBB\xBFID;Kernel;Params;Measured_us;MTE2_us\r\na, \"b\"; stream "
                           ";rows=8  to=l1;12.5;3\r\n;;;;\r\n",
                           "\nmeasured_us\tmte2_us\tparams\tkernel\tid\tl2\r1.25e1\t3\t\"rows="
                           "8\nto=l1\"\tstream\ta, \"b\""}) {
    const std::vector<Measurement> rows = parsed(text);
    ASSERT_EQ(rows.size(), 1);
    EXPECT_EQ(rows[0].id, "a, \"b\"");
    EXPECT_EQ(rows[0].scenario.kernel, "stream");
    EXPECT_EQ(rows[0].scenario.params.at("to"), ParamValue("l1"));
    EXPECT_EQ(rows[0].time_us, 12.5);
    EXPECT_EQ(rows[0].busy_us[Pipe::MTE2], 3);
    EXPECT_FALSE(rows[0].busy_us[Pipe::V]);
  }
}

TEST(Measurements, MistakesNameTheLineAndTheColumn) {
  EXPECT_THAT(refusal(""), HasSubstr("needs a line of column names"));
  EXPECT_THAT(refusal("Op Name,Task Duration(us)\nAdd,1\n"), HasSubstr("--program"));
  EXPECT_THAT(refusal("kernel,us\nstream,1\n"), HasSubstr("measured_us among them"));
  EXPECT_THAT(refusal("kernel,measured_us,Measured us\nstream,1,2\n"),
              HasSubstr("two columns are named measured_us"));
  EXPECT_THAT(refusal("kernel,measured_us,format_version\nstream,1,2\n"),
              HasSubstr("this tiksim reads 1"));
  EXPECT_THAT(refusal("kernel,measured_us\nstream,1,5\n"), HasSubstr(".csv:2: 3 cells"));
  EXPECT_THAT(refusal("kernel,measured_us\n\n\"stream,1\n"),
              HasSubstr(".csv:3: a quote is never closed"));
  EXPECT_THAT(refusal("kernel,measured_us,params\nstream,1,rows\n"), HasSubstr("NAME=VALUE"));
  EXPECT_THAT(refusal("kernel,measured_us,known\nstream,1,exakt\n"),
              HasSubstr("did you mean 'exact'"));
  for (const std::string time : {"", "0", "-1", "nan", "inf", "1e999", "12 us", "1,5"}) {
    EXPECT_THAT(refusal("kernel;measured_us\nstream;" + time), HasSubstr(".csv:2: measured_us"));
  }
}

TEST(Measurements, AMisspeltColumnIsNotIgnoredInSilence) {
  std::string warnings;
  parsed("kernel,measured_us,param,\nstream,1,rows=8,\n",
         [&](const std::string& text) { warnings += text; });
  EXPECT_THAT(warnings, HasSubstr("ignoring the unknown column 'param'; did you mean 'params'?"));
}

Prediction prediction(const std::string& id, double measured, double predicted,
                      bool fitted = false) {
  Prediction row;
  row.measured.id = id;
  row.measured.group = "one problem";
  row.measured.fitted = fitted;
  row.measured.time_us = measured;
  row.predicted.time_us = predicted;
  return row;
}

TEST(Accuracy, CountsErrorsAndPairsInTheWrongOrder) {
  const Accuracy accuracy = assess(
      {prediction("a", 100, 100, true), prediction("<b>", 110, 143), prediction("c", 200, 120)});
  const std::string text = to_text(accuracy, false);
  EXPECT_THAT(text, HasSubstr("exact: mean error 23.3%, worst 40.0%, over 3 cases"));
  EXPECT_THAT(text, HasSubstr("exact, not fitted: mean error 35.0%"));
  EXPECT_THAT(text, HasSubstr("right for 1 of the 2 pairs"));
  EXPECT_THAT(text, HasSubstr("<b> should beat c"));
  EXPECT_THAT(to_svg(accuracy), HasSubstr("<title>&#60;b&#62;: +30.0%</title>"));
}

/// The other cases take seconds each; `tiksim accuracy` runs them.
TEST(Accuracy, TheQuickPublishedCasesStayClose) {
  Index cases = 0;
  for (const Measurement& row : builtin_measurements()) {
    if (!row.exact || row.time_us > 280 || row.scenario.params.contains("passes")) continue;
    const Report report = run(find_kernel(row.scenario.kernel), options_of(row.scenario)).report;
    EXPECT_NEAR(report.timing.value().time_us / row.time_us, 1, 0.1) << row.id;
    ++cases;
  }
  EXPECT_EQ(cases, 22);
}

TEST(Accuracy, AQuickPublishedCaseOfEveryClassStaysClose) {
  const std::map<std::string, double> limits{
      {"catlass_basic_k4000", 0.08},  {"catlass_guide_5", 0.12},    {"tilelang_64_fp16", 0.08},
      {"devkit_add_a2_case5", 0.03},  {"bw_add_b64", 0.05},         {"bw_mul_b1", 0.05},
      {"devkit_copy_a2_ub_s3", 0.04}, {"gen1_add_f32_589824", 0.06}};
  std::set<std::string> classes;
  std::set<std::string> held;
  for (const Measurement& row : builtin_measurements()) {
    EXPECT_THAT(row.source, HasSubstr("@")) << row.id;
    classes.insert(row.kind);
    if (!limits.contains(row.id)) continue;
    const Report report = run(find_kernel(row.scenario.kernel), options_of(row.scenario)).report;
    EXPECT_NEAR(report.timing.value().time_us / row.time_us, 1, limits.at(row.id)) << row.id;
    held.insert(row.kind);
  }
  EXPECT_EQ(held, classes);
}

TEST(Accuracy, ARunThatAnAssumedFigureLimitsIsNotCalibrated) {
  for (const char* chip : {"910b3", "910b4"}) {
    const Scenario scenario{
        .kernel = "elementwise", .chip = chip, .params = {{"n", 4 << 20}}, .timing_only = true};
    const Report report = run(find_kernel(scenario.kernel), options_of(scenario)).report;
    EXPECT_EQ(report.calibrated, scenario.chip == "910b3");
    if (report.calibrated) continue;
    ASSERT_FALSE(report.assumptions.empty());
    EXPECT_EQ(report.assumptions[0].figure, "hbm.read_gb_per_s");
    // 16 MiB at 710 GB/s
    EXPECT_NEAR(report.assumptions[0].share * report.timing.value().time_us, 23.63, 0.01);
  }
}

TEST(Fit, FindsAFigureAndJudgesEachFamilyByTheOthers) {
  // In this world, a case takes 155,200 us over the bandwidth: 100 us on a 910b3.
  const Simulate simulate = [](const std::vector<Measurement>& cases) {
    std::vector<Prediction> rows;
    for (const Measurement& row : cases) {
      const auto figures = figures_of(load_chip(row.scenario.chip, row.scenario.overrides));
      rows.push_back({row, {}});
      rows.back().predicted.time_us =
          155'200 / std::ranges::find(figures, "hbm.read_gb_per_s", &ChipFigure::key)->value;
    }
    return rows;
  };
  std::vector<Measurement> cases(21);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    cases[i].family = i < 20 ? std::to_string(i % 2) : "odd one";
    cases[i].time_us = i < 20 ? 125 : 250;
  }
  const Accuracy accuracy = fit(simulate(cases), {"hbm.read_gb_per_s"}, simulate);
  ASSERT_EQ(accuracy.figures.size(), 1);
  EXPECT_NEAR(accuracy.figures[0].after, 1552 / 1.25, 5);
  EXPECT_THAT(to_text(accuracy, false),
              HasSubstr("odd one, left out of the fit: mean error 50.0%"));
  EXPECT_THROW(fit(simulate(cases), {"hbm.speed"}, simulate), RequestError);
}

TEST(Profile, LaunchesAreMatchedByNameAndComparedByTheirMedians) {
  Report report;
  report.launch_list = {{"add", 1, 0, 9}, {"add_custom", 1, 0, 11}, {"idle", 1, 0, 1}};
  for (const std::string header : {"\xEF\xBB\xBFOp Name,Task Duration(us)", "Name,Duration(us)"}) {
    const ScratchFolder folder;
    write_file(folder.path() / "p.csv",
               {header,
                "\r\nAddCustom_1a_0,30\t\r\nAddCustom_1a_0,10\r\nAddCustom_1a_0,9\r\n"
                "_Z3addPh,6\r\nCast,2\r\nCast,N/A\r\n"});
    std::string warnings;
    const std::vector<Prediction> rows =
        match_launches(load_profile(folder.path() / "p.csv"), {}, report,
                       [&](const std::string& text) { warnings += text; });
    ASSERT_EQ(rows.size(), 2);
    EXPECT_DOUBLE_EQ(rows[0].error(), 0.5);
    EXPECT_NEAR(rows[1].error(), 0.1, 1e-9);
    EXPECT_THAT(warnings,
                testing::AllOf(HasSubstr("Cast matches no"), HasSubstr("idle is not in")));
  }
}

}  // namespace
}  // namespace tiksim
