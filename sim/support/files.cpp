#include "tiksim/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "tiksim/error.hpp"
#include "tiksim/text.hpp"

namespace tiksim {
namespace fs = std::filesystem;
namespace {

RequestError file_error(std::string_view verb, const fs::path& file, int code) {
  return RequestError{fmt::format("cannot {} '{}': {}", verb, file.string(), std::strerror(code))};
}

bool write_in_place(const fs::path& file, const std::function<void(std::ostream&)>& write) {
  std::ofstream out(file, std::ios::binary);
  if (out) write(out);
  out.close();
  return out.good();
}

}  // namespace

std::string extension_of(const fs::path& file) { return lower_case(file.extension().string()); }

std::ifstream open_file(const fs::path& file) {
  std::ifstream in(file, std::ios::binary);
  if (!in) throw file_error("read", file, errno);
  if (fs::is_directory(file)) throw file_error("read", file, EISDIR);
  return in;
}

std::string read_text(const fs::path& file, Index max_bytes) {
  std::ifstream in = open_file(file);
  std::string text;
  std::array<char, 16384> chunk{};
  while (in.read(chunk.data(), chunk.size()).gcount() > 0) {
    text.append(chunk.data(), in.gcount());
    if (std::ssize(text) > max_bytes) {
      throw RequestError(fmt::format("'{}' is larger than the limit of {} bytes for such a file",
                                     file.string(), with_commas(max_bytes)));
    }
  }
  if (in.bad()) throw file_error("read", file, errno);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::string head_of(const fs::path& file) {
  if (!fs::is_regular_file(file)) return {};
  std::string head(4096, '\0');
  head.resize(open_file(file).read(head.data(), std::ssize(head)).gcount());
  return head;
}

void require_own_file(const fs::path& file, std::string_view option,
                      const std::function<bool(const std::string&)>& is_own) {
  const std::string head = head_of(file);
  if (head.empty() || is_own(head)) return;
  throw RequestError(
      fmt::format("{0} would replace '{1}', which no earlier {0} wrote. Choose another name, or "
                  "delete it first",
                  option, file.string()));
}

void require_own_file(const fs::path& file, std::string_view option, std::string_view signature) {
  require_own_file(file, option, [&](const std::string& head) {
    return head.find(signature) != std::string::npos;
  });
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) throw file_error("make the folder", folder, error.value());
}

void write_file(const fs::path& file, std::initializer_list<std::string_view> parts) {
  stream_file(file, [&](std::ostream& out) {
    for (const std::string_view part : parts) out << part;
  });
}

void stream_file(const fs::path& file, const std::function<void(std::ostream&)>& write) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(file, ignored);
  // Renaming onto a link, a pipe or a device would replace it instead of writing to it.
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    if (fs::is_regular_file(file, ignored)) {
      stream_file(fs::canonical(file), write);
    } else if (!write_in_place(file, write)) {
      throw file_error("write", file, errno);
    }
    return;
  }

  make_folder(file.parent_path());
  const fs::path partial = file.parent_path() / fmt::format(".tiksim-{}.partial", gettid());
  try {
    if (!write_in_place(partial, write) || std::rename(partial.c_str(), file.c_str()) != 0) {
      throw file_error("write", file, errno);
    }
  } catch (...) {
    fs::remove(partial, ignored);
    throw;
  }
}

fs::path path_from(const fs::path& folder, const fs::path& file) {
  const fs::path from = fs::weakly_canonical(fs::absolute(folder / "."));
  const fs::path to = fs::weakly_canonical(fs::absolute(file).parent_path()) / file.filename();
  const auto shared = std::distance(from.begin(), std::ranges::mismatch(from, to).in1);
  return shared > 1 ? to.lexically_relative(from) : to;
}

std::uint64_t stable_hash(std::string_view bytes, std::uint64_t salt) {
  std::uint64_t hash = 0xcbf29ce484222325 ^ salt;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

std::string fingerprint(std::string_view bytes) {
  return fmt::format("{:016x}", stable_hash(bytes));
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  make_folder(parent);
  std::string name = parent / ".tiksim-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw file_error("write in", parent, errno);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace tiksim
