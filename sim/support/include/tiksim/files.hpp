// Reading users' files, and writing results so that a failure loses nothing.
#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "tiksim/memory/index.hpp"

namespace tiksim {

/// ".npy" for "X.NPY".
std::string extension_of(const std::filesystem::path& file);

/// Throws RequestError, which names the file and the cause.
std::ifstream open_file(const std::filesystem::path& file);

/// The whole file, less a byte-order mark. Throws RequestError, also past `max_bytes`.
std::string read_text(const std::filesystem::path& file, Index max_bytes);

/// Its first 4 KiB; empty unless it is a regular file.
std::string head_of(const std::filesystem::path& file);

/// Throws RequestError if `file` holds something other than an earlier output of the same kind,
/// which `is_own` tells from the file's head. `option` is how the user named it.
void require_own_file(const std::filesystem::path& file, std::string_view option,
                      const std::function<bool(const std::string&)>& is_own);
/// The same, where the head of such an output holds `signature`.
void require_own_file(const std::filesystem::path& file, std::string_view option,
                      std::string_view signature);

/// Creates the folder and its parents where they are missing. Throws RequestError.
void make_folder(const std::filesystem::path& folder);

/// Replaces `file` by the joined `parts` in one step, or throws RequestError and leaves it as it
/// was. Makes the folder.
void write_file(const std::filesystem::path& file, std::initializer_list<std::string_view> parts);

/// The same for what `write` puts into a stream. It may throw.
void stream_file(const std::filesystem::path& file,
                 const std::function<void(std::ostream&)>& write);

/// `file` as seen from `folder`: relative, unless the two share nothing but the root.
std::filesystem::path path_from(const std::filesystem::path& folder,
                                const std::filesystem::path& file);

/// FNV-1a, which unlike std::hash is the same on every host. Each `salt` gives another hash.
std::uint64_t stable_hash(std::string_view bytes, std::uint64_t salt = 0);

/// Sixteen hexadecimal digits that change with `bytes`, and are the same on every host.
std::string fingerprint(std::string_view bytes);

/// A new hidden folder inside `parent`, removed with all it holds on destruction.
class ScratchFolder {
 public:
  explicit ScratchFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace tiksim
