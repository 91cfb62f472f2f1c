// A folder for a test's files, and a check of refusals.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>

#include "tiksim/error.hpp"
#include "tiksim/files.hpp"

namespace tiksim::test {

/// Each test works in a new folder with an awkward name, which also holds tiksim's cache.
class InFolder : public testing::Test {
 protected:
  InFolder() {
    const std::filesystem::path folder = scratch_.path() / "größe $x #1";
    make_folder(folder);
    std::filesystem::current_path(folder);
    setenv("TIKSIM_CACHE", (folder / ".cache").c_str(), 1);
  }
  ~InFolder() override { std::filesystem::current_path(home_); }

  static void write(const std::string& file, std::string_view text) { write_file(file, {text}); }
  static std::string read(const std::string& file) { return read_text(file, 1 << 24); }

  const std::filesystem::path& repository() const { return home_; }

 private:
  std::filesystem::path home_ = std::filesystem::current_path();
  ScratchFolder scratch_;
};

/// The message of the RequestError that `request` throws.
template <class Request>
std::string refusal_of(const Request& request) {
  try {
    request();
  } catch (const RequestError& error) {
    return error.what();
  }
  return "(it was not refused)";
}

/// Holds every one of `parts`.
template <class... Parts>
auto says(const Parts&... parts) {
  return testing::Matcher<const std::string&>(testing::AllOf(testing::HasSubstr(parts)...));
}

/// As Notepad saves it.
inline std::string with_crlf_and_bom(std::string_view text) {
  std::string saved = "\xEF\xBB\xBF";
  for (const char letter : text) saved += letter == '\n' ? "\r\n" : std::string(1, letter);
  return saved;
}

}  // namespace tiksim::test
