#include "tiksim/accuracy.hpp"

#include <gmock/gmock.h>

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
    EXPECT_THAT(row.source, HasSubstr("@")) << row.id;
    if (!row.exact || row.time_us > 280 || row.scenario.params.contains("passes")) continue;
    const Report report = run(find_kernel(row.scenario.kernel), options_of(row.scenario)).report;
    EXPECT_NEAR(report.timing.value().time_us / row.time_us, 1, 0.1) << row.id;
    ++cases;
  }
  EXPECT_EQ(cases, 15);
}

}  // namespace
}  // namespace tiksim
