// Headless Chromium, driven over the DevTools protocol through a pair of pipes.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "rig.hpp"
#include "support/program.hpp"

namespace tiksim::test {

class Browser {
 public:
  Browser() {
    launch();
    const json target = call("Target.createTarget", {{"url", "about:blank"}})["targetId"];
    session_ =
        call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}})["sessionId"];
    for (const char* domain : {"Page.enable", "Runtime.enable", "Log.enable"}) call(domain);
  }
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser() {
    close(to_);  // It ends when its pipe does.
    close(from_);
    waitpid(process_, nullptr, 0);
  }

  void open(const fs::path& page) {
    loaded_ = false;
    call("Page.navigate", {{"url", "file://" + page.string()}});
    while (!loaded_) receive();
  }

  json evaluate(const std::string& script) {
    const json answer =
        call("Runtime.evaluate",
             {{"expression", script}, {"returnByValue", true}, {"awaitPromise", true}});
    if (answer.contains("exceptionDetails")) throw std::runtime_error(answer.dump());
    return answer["result"].value("value", json());
  }

  std::string text_of(const std::string& id) {
    return evaluate("document.getElementById('" + id + "').textContent");
  }

  /// `event` holds the place, and whatever else its type needs.
  void mouse(const std::string& type, json event) {
    event.update(
        {{"type", type}, {"button", type == "mouseWheel" ? "none" : "left"}, {"clickCount", 1}});
    call("Input.dispatchMouseEvent", event);
  }

  void click(const json& place) {
    mouse("mousePressed", place);
    mouse("mouseReleased", place);
  }

  json call(const std::string& method, const json& params = json::object()) {
    json message{{"id", ++last_id_}, {"method", method}, {"params", params}};
    if (!session_.empty()) message["sessionId"] = session_;
    const std::string text = message.dump() + '\0';
    if (write(to_, text.data(), text.size()) != std::ssize(text)) fail("has gone");
    json answer;
    while ((answer = receive()).value("id", 0) != last_id_) continue;
    if (answer.contains("error")) fail("refused " + method + ": " + answer.dump());
    return answer["result"];
  }

  /// Everything that reached the console, and any dialog.
  std::vector<std::string> complaints;

 private:
  static constexpr int kPatienceMs = 120'000;

  [[noreturn]] void fail(const std::string& what) const {
    throw std::runtime_error("chromium " + what + '\n' + contents(profile_.path() / "log"));
  }

  void launch() {
    std::signal(SIGPIPE, SIG_IGN);
    std::vector<std::string> words = split(
        "chromium --headless --remote-debugging-pipe --window-size=1400,1000 --disable-gpu "
        "--disable-quic --no-first-run --disable-background-networking --disable-component-update "
        "--disable-sync --disable-extensions --disable-dev-shm-usage",
        ' ');
    words.emplace_back("--host-resolver-rules=MAP * ~NOTFOUND");
    words.push_back("--user-data-dir=" + profile_.path().string());
    if (geteuid() == 0) words.emplace_back("--no-sandbox");  // It will not start as root with one.

    std::array<int, 2> in{};
    std::array<int, 2> out{};
    if (pipe2(in.data(), O_CLOEXEC) != 0 || pipe2(out.data(), O_CLOEXEC) != 0) fail("has no pipes");
    const int log = ::open((profile_.path() / "log").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    process_ = start_program(words, {{STDERR_FILENO, log}, {3, in[0]}, {4, out[1]}});
    close(log);
    close(in[0]);
    close(out[1]);
    to_ = in[1];
    from_ = out[0];
  }

  json receive() {
    while (pending_.find('\0') == std::string::npos) {
      pollfd ready{from_, POLLIN, 0};
      std::array<char, 65536> bytes{};
      const ssize_t count =
          poll(&ready, 1, kPatienceMs) == 1 ? read(from_, bytes.data(), bytes.size()) : 0;
      if (count <= 0) fail("does not answer");
      pending_.append(bytes.data(), count);
    }
    const std::size_t end = pending_.find('\0');
    json message = json::parse(pending_.substr(0, end));
    pending_.erase(0, end + 1);

    const std::string event = message.value("method", "");
    loaded_ = loaded_ || event == "Page.loadEventFired";
    if (event == "Runtime.exceptionThrown" || event == "Runtime.consoleAPICalled" ||
        event == "Log.entryAdded" || event == "Page.javascriptDialogOpening") {
      complaints.push_back(message.dump());
    }
    return message;
  }

  ScratchFolder profile_;
  pid_t process_ = 0;
  int to_ = -1;
  int from_ = -1;
  int last_id_ = 0;
  std::string session_;
  std::string pending_;
  bool loaded_ = false;
};

}  // namespace tiksim::test
