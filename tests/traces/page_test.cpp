// The HTML report, in a real browser and with real input events.
#include "page.hpp"

namespace tiksim::test {
namespace {

TEST_F(Page, ShowsTheRunZoomsAndAnswersAClick) {
  const Report report = record_relay();
  open();
  EXPECT_THAT(browser->text_of("figures"),
              HasSubstr(with_commas(report.timing->cycles) + " cycles"));
  EXPECT_THAT(browser->text_of("advice"), HasSubstr(report.advice.at(0).text));
  EXPECT_THAT(browser->text_of("dataflow"), HasSubstr("48 KiB"));
  // 24,576 products over 98,304 bytes.
  EXPECT_THAT(browser->text_of("roofline"), HasSubstr("L2: 0.25 ops/B"));
  EXPECT_THAT(browser->text_of("legend"), HasSubstr("tile"));

  browser->click(first_patch_of("v"));
  const std::string details = browser->text_of("details");
  EXPECT_THAT(details, HasSubstr("vmuls"));
  EXPECT_THAT(details, HasSubstr("rig.cpp:1005"));
  EXPECT_THAT(details, HasSubstr("data_move on MTE2, line 1003"));
  EXPECT_THAT(details, HasSubstr("from " + with_commas(instructions()[1]["start"])));

  EXPECT_EQ(visible_cycles(), std::pair(Index{0}, report.timing->cycles));
  json wheel = point_in("timeline");
  wheel.update({{"deltaX", 0}, {"deltaY", -480}, {"modifiers", 2}});
  browser->mouse("mouseWheel", wheel);  // With Ctrl.
  const auto [from, to] = visible_cycles();
  EXPECT_NEAR(to - from, report.timing->cycles / 4.0, 2);

  browser->mouse("mousePressed", point_in("timeline", 0.6));
  browser->mouse("mouseMoved", point_in("timeline", 0.4));
  browser->mouse("mouseReleased", point_in("timeline", 0.4));
  EXPECT_GT(visible_cycles().first, from);
  EXPECT_EQ(browser->text_of("details"), details) << "a drag is no click";
  browser->click(point_in("zoom-fit"));
  EXPECT_EQ(visible_cycles().first, 0);

  const std::string background = "getComputedStyle(document.body).backgroundColor";
  const json light = browser->evaluate(background);
  browser->click(point_in("theme"));
  EXPECT_NE(browser->evaluate(background), light);
}

TEST_F(Page, KeepsNamesAndSourceAsText) {
  record_awkward();
  open();
  EXPECT_THAT(browser->evaluate("document.title").get<std::string>(), HasSubstr(kAwkwardName));
  EXPECT_THAT(browser->text_of("details"), HasSubstr(kAwkwardName));
  EXPECT_THAT(browser->text_of("source"), HasSubstr(kAwkwardSource));
  EXPECT_EQ(browser->text_of("files"), kAwkwardFile);
  EXPECT_EQ(browser->evaluate("document.querySelectorAll('img, script').length"), 1);
}

TEST_F(Page, ShowsStoppedEmptyAndLimitedRuns) {
  record({"stuck", [](Tik& tik) {
            tik.launch(Unit::vector, 1, [](Core& core) { core.wait_flag(Pipe::MTE2, Pipe::V, 0); });
          }});
  open();
  EXPECT_EQ(browser->text_of("verdict"), "failed");
  EXPECT_THAT(browser->text_of("findings"), HasSubstr("waits for a flag that is never set"));

  record({"empty", [](Tik&) {}});
  open();
  EXPECT_THAT(browser->text_of("figures"), HasSubstr("0 cycles"));

  record_relay({}, {trace::CoreSet::parse("1"), trace::Window::parse("2500:4000")});
  open();
  EXPECT_THAT(browser->text_of("timeline-note"),
              HasSubstr("1 of 2 cores and cycles 2,500 to 4,000"));
}

TEST_F(Page, DrawsAMillionInstructionsByThePixel) {
  record({"million", [](Tik& tik) {
            tik.launch(Unit::vector, 40, [](Core& core) {
              for (Index i = 0; i < 25'000; ++i) core.scalar_work(10 + i % 7);
            });
          }});
  open();
  EXPECT_THAT(browser->text_of("figures"), HasSubstr("1,000,000 instructions"));

  browser->evaluate(R"({
    window.drawn = 0;
    const { fillRect } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillRect = function (...box) { drawn++; fillRect.apply(this, box); }; })");
  for (int halvings = 1; halvings <= 11; ++halvings) {
    EXPECT_THAT(browser->evaluate("drawn = 0; document.getElementById('zoom-in').click(); drawn")
                    .get<int>(),
                ::testing::AllOf(::testing::Gt(100), ::testing::Lt(25'000)));
  }
  const std::string before = browser->text_of("details");
  browser->click(first_patch_of("s"));
  EXPECT_THAT(browser->text_of("details"),
              ::testing::AllOf(HasSubstr("scalar_work"), ::testing::Ne(before)));
}

}  // namespace
}  // namespace tiksim::test
