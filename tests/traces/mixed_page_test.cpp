// The HTML report of a kernel on cube and vector cores, parts of runs, and the page of a sweep.
#include <fstream>

#include "page.hpp"
#include "tiksim/report_format.hpp"
#include "tiksim/sweep.hpp"

namespace tiksim::test {
namespace {

using ::testing::AllOf;
using ::testing::Ne;

class MixedPage : public Page {
 protected:
  void open_attention() {
    record(find_kernel("sparse_attention"), {.params = {{"heads", 2}}, .timing_only = true});
    open();
  }

  fs::path sweep_page() const {
    Sweep sweep{{.kernel = "elementwise", .timing_only = true}};
    sweep.vary({Axis::Of::parameter, "n", {"65536"}});
    sweep.vary({Axis::Of::parameter, "tile", {"1024", "2048"}});
    sweep.vary({Axis::Of::parameter, "buffers", {"1", "2"}});
    const fs::path page = scratch.path() / "sweep.html";
    std::ofstream(page) << to_html(run_sweep(sweep));
    return page;
  }

  /// What Firefox finds in `script` once the page has loaded. It is given no way to a network.
  std::string seen_by_firefox(const fs::path& page, const std::string& script) const {
    const ScratchFolder profile;
    std::ofstream(profile.path() / "user.js") << R"(
      user_pref("browser.dom.window.dump.enabled", true);
      user_pref("network.dns.disabled", true);
      user_pref("network.proxy.type", 0);
      user_pref("network.captive-portal-service.enabled", false);
      user_pref("network.connectivity-service.enabled", false);)";
    std::ofstream(page, std::ios::app) << "<script>dump(" << script << " + '\\n')</script>";
    const std::string home = profile.path().string();
    return run_program({"env", "HOME=" + home, "timeout", "120", "firefox-esr", "--headless",
                        "--no-remote", "--profile", home, "--screenshot", home + "/page.png",
                        "file://" + page.string()})
        .output;
  }
};

TEST_F(MixedPage, OpensOnTheCriticalPathAndKeepsItInView) {
  open_attention();
  const std::string core = browser->evaluate("criticalCores()[0]");
  EXPECT_THAT(browser->text_of("path-cores"), AllOf(HasSubstr("cube "), HasSubstr("vector ")));
  EXPECT_THAT(browser->text_of("details"), HasSubstr(" of " + core + ","));
  EXPECT_THAT(browser->text_of("pipes"), AllOf(HasSubstr("cube MTE2"), HasSubstr("vector MTE2")));

  const std::string written_in_head = R"({
    const { prototype } = CanvasRenderingContext2D, { fillText } = prototype, texts = [];
    prototype.fillText = function (text, x, y) {
      if (this.getTransform().f === 0 && y < HEAD) texts.push(text);
    };
    byId('lanes').scrollTop = 1500;
    byId('zoom-fit').click();
    prototype.fillText = fillText;
    texts.join() })";
  EXPECT_THAT(browser->evaluate(written_in_head).get<std::string>(),
              AllOf(HasSubstr("critical path"), HasSubstr(core), HasSubstr("cycle,")));
}

TEST_F(MixedPage, LeadsFromAWaitToTheOtherCore) {
  open_attention();
  const json counts = browser->evaluate(R"({
    let after = 0, led = 0;
    for (let i = 1; i < steps.count; i++) {
      const follows = formOf(i - 1).op === 'cross_core_wait' && steps.stall[i - 1] > 0 &&
        steps.block[i] === steps.block[i - 1] && followLink(i, steps.link).cause === 'issue';
      after += follows;
      led += follows && coreOf(waitOf(waitOf(i).other).other) !== coreOf(i);
    }
    [after, led] })");
  EXPECT_GT(counts[0], 50);
  EXPECT_EQ(counts[1], counts[0]);
}

TEST_F(MixedPage, GivesEachTensorAColourAndListsTheLargestFirst) {
  open_attention();
  const json colours = browser->evaluate(
      "[...byId('legend').querySelectorAll('i')].map((i) => getComputedStyle(i).backgroundColor)");
  EXPECT_GT(colours.size(), 6);
  EXPECT_EQ(std::set<json>(colours.begin(), colours.end()).size(), colours.size());
  const auto sizes = browser
                         ->evaluate(R"([...byId('legend').querySelectorAll('code')].map(
      (name) => tensors.find((each) => each.name === name.textContent).bytes))")
                         .get<std::vector<Index>>();
  EXPECT_TRUE(std::ranges::is_sorted(sizes, std::greater{}));
}

TEST_F(MixedPage, SaysWhenItShowsOnlyAPart) {
  record(find_kernel("matmul"), {.timing_only = true}, {{}, trace::Window::parse("6000:7000")});
  open();
  EXPECT_THAT(browser->text_of("partial"), HasSubstr("cycles 6,000 to 7,000"));
  const int busiest =
      browser->evaluate(R"(Math.max(...[...byId('dataflow').querySelectorAll('text')]
      .map((text) => Number(text.textContent.match(/^(\d+)% busy/)?.[1] ?? 0))))");
  EXPECT_THAT(busiest, AllOf(::testing::Gt(90), ::testing::Le(100)));

  record_relay();
  open();
  EXPECT_EQ(browser->text_of("partial"), "");
  const fs::path page = scratch.path() / "part.html";
  trace::export_run(folder, trace::Format::html, page, trace::CoreSet::parse("1"),
                    trace::Window::parse("2500:4000"));
  browser->open(page);
  EXPECT_THAT(browser->text_of("partial"), HasSubstr("1 of 2 cores and cycles 2,500 to 4,000"));
}

TEST_F(MixedPage, StatesTheSameSavingAsTheTerminal) {
  const Report report = record_relay();
  open();
  const std::string share =
      browser->evaluate("document.querySelector('.stake strong').textContent");
  EXPECT_THAT(to_text(report),
              HasSubstr(with_commas(report.advice.at(0).cycles) + " cycles (" + share + ")"));
}

TEST_F(MixedPage, HasTheSourceOfTheLibrarysHeaders) {
  record(find_kernel("mbconv"), {.params = {{"h", 8}, {"w", 8}}, .timing_only = true});
  open();
  EXPECT_GT(browser->evaluate("sources.get('kernels/mbconv/lanes.hpp').length"), 10);
}

TEST_F(MixedPage, WorksByKeyboardAndLetsBackReturn) {
  open_attention();
  browser->evaluate("byId('timeline').focus()");
  for (const auto& [key, code] :
       {std::pair{"ArrowDown", 40}, {"ArrowUp", 38}, {"ArrowRight", 39}}) {
    const std::string before = browser->text_of("details");
    press(key, code);
    EXPECT_THAT(browser->text_of("details"), Ne(before)) << key;
  }

  const json top = browser->evaluate("scrollY");
  browser->evaluate(
      "document.querySelector('#details .place button').focus({preventScroll: true})");
  press("Enter", 13);
  EXPECT_EQ(browser->evaluate("document.activeElement.closest('tr').className"), "costly marked");
  const json at_source = browser->evaluate("scrollY");
  EXPECT_NE(at_source, top);
  EXPECT_EQ(browser->evaluate(R"(new Promise((done) => {
              onpopstate = () => requestAnimationFrame(() => requestAnimationFrame(() => done(scrollY)));
              history.back(); }))"),
            top);
  press("Enter", 13);
  EXPECT_EQ(browser->evaluate("document.activeElement.id"), "timeline");
}

TEST_F(MixedPage, LeavesTheWheelAndTheSourcesTextAlone) {
  open_attention();
  const auto range = visible_cycles();
  json wheel = point_in("timeline");
  wheel.update({{"deltaX", 0}, {"deltaY", -480}});
  browser->mouse("mouseWheel", wheel);
  EXPECT_EQ(visible_cycles(), range);

  browser->evaluate("document.querySelector('.costly.marked').cells[1].id = 'code'");
  const json code = point_in("code", 0.1);
  const json top = browser->evaluate("scrollY");
  browser->click(code);
  EXPECT_EQ(browser->evaluate("scrollY"), top);

  browser->call("Emulation.setDeviceMetricsOverride",
                {{"width", 683}, {"height", 768}, {"deviceScaleFactor", 1}, {"mobile", false}});
  EXPECT_GT(browser->evaluate("byId('code').clientWidth"), 380) << "50 characters";
  browser->call("Emulation.clearDeviceMetricsOverride");
}

TEST_F(MixedPage, OfASweepLabelsItsLinesAndCopiesACommand) {
  browser->open(sweep_page());
  EXPECT_THAT(browser->evaluate("document.body.textContent").get<std::string>(),
              AllOf(HasSubstr("On 910b3, with n=65536"), HasSubstr("buffers=2")));
  EXPECT_EQ(browser->evaluate("document.querySelector('svg').querySelectorAll('.label').length"),
            2);
  browser->evaluate(R"(navigator.clipboard.writeText = async (text) => { window.taken = text; };
                       document.querySelector('circle').id = 'dot')");
  browser->click(point_in("dot"));
  EXPECT_THAT(browser->evaluate("taken").get<std::string>(),
              AllOf(HasSubstr("tiksim run elementwise"), HasSubstr("-p tile=")));
}

TEST_F(MixedPage, LoadsInFirefox) {
  open_attention();
  EXPECT_THAT(seen_by_firefox(scratch.path() / "report.html", "byId('details').textContent"),
              HasSubstr(browser->text_of("details")));
  EXPECT_THAT(
      seen_by_firefox(sweep_page(), "'dots: ' + document.querySelectorAll('circle').length"),
      HasSubstr("dots: 8"));
}

}  // namespace
}  // namespace tiksim::test
