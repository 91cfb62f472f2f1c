// A traced run, exported and open in a browser.
#pragma once

#include "browser.hpp"

namespace tiksim::test {

class Page : public Traced {
 protected:
  static void SetUpTestSuite() { browser = std::make_unique<Browser>(); }
  static void TearDownTestSuite() { browser.reset(); }
  void TearDown() override {
    EXPECT_THAT(std::exchange(browser->complaints, {}), ::testing::IsEmpty());
  }

  void open() { browser->open(exported(trace::Format::html, "report.html")); }

  /// A point of an element, by shares of its width and height, once it is on the screen.
  static json point_in(const std::string& id, double across = 0.5, double down = 0.5) {
    const json box = browser->evaluate("{ const part = document.getElementById('" + id +
                                       "'); part.scrollIntoView({block: 'center'}); "
                                       "part.getBoundingClientRect().toJSON() }");
    return {{"x", box["x"].get<double>() + across * box["width"].get<double>()},
            {"y", box["y"].get<double>() + down * box["height"].get<double>()}};
  }

  static std::pair<Index, Index> visible_cycles() {
    browser->evaluate("new Promise(requestAnimationFrame)");
    std::string range = browser->text_of("visible-range");
    std::erase(range, ',');
    const std::vector<std::string> words = split(range, ' ');
    return {std::stoll(words.at(1)), std::stoll(words.at(3))};
  }

  /// The middle of the first patch of the timeline, below the critical path, in a pipe's colour.
  static json first_patch_of(const std::string& pipe) {
    point_in("timeline");
    return browser->evaluate(R"({
      const canvas = document.getElementById('timeline');
      const { width, height } = canvas;
      const pixels = canvas.getContext('2d').getImageData(0, 0, width, height).data;
      const wanted = parseInt(getComputedStyle(canvas).getPropertyValue('--)" +
                             pipe + R"(').slice(1), 16);
      const has = (i) => (pixels[4 * i] << 16 | pixels[4 * i + 1] << 8 | pixels[4 * i + 2]) === wanted;
      let at = 76 * width;
      while (at < width * height && !(has(at) && has(at + 1) && has(at + 2))) at++;
      const box = canvas.getBoundingClientRect();
      ({ x: box.x + at % width + 1, y: box.y + Math.floor(at / width) + 1 }) })");
  }

  static void press(const std::string& key, int code) {
    browser->call("Input.dispatchKeyEvent", {{"type", "keyDown"},
                                             {"key", key},
                                             {"windowsVirtualKeyCode", code},
                                             {"text", key == "Enter" ? "\r" : ""}});
    browser->call("Input.dispatchKeyEvent", {{"type", "keyUp"}, {"key", key}});
  }

  inline static std::unique_ptr<Browser> browser;
};

}  // namespace tiksim::test
