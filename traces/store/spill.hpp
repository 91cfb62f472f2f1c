// Queues that wait on disk, so that a trace of any length takes little memory.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <span>

#include "tiksim/memory/index.hpp"

namespace tiksim::trace {

/// The file that all the queues of a trace share. It has no name, so it goes with its process.
class SpillFile {
 public:
  explicit SpillFile(const std::filesystem::path& folder);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

 private:
  friend class SpillQueue;

  /// A queue's pages form a chain.
  struct Page {
    Index next = 0;
    std::size_t used = 0;
    std::array<std::uint8_t, 8176> bytes{};
  };

  Index reserve() { return pages_++; }
  void write(Index number, const Page& page) const;
  void read(Index number, Page& page) const;

  int descriptor_;
  Index pages_ = 0;
};

/// Records of a few integers, first in and first out. Every push comes before the first pop.
class SpillQueue {
 public:
  void push(SpillFile& file, std::span<const Index> record);

  template <std::size_t N>
  std::array<Index, N> pop(SpillFile& file) {
    std::array<Index, N> record;
    pop_into(file, record);
    return record;
  }

  bool empty() const { return records_ == 0; }

 private:
  void pop_into(SpillFile& file, std::span<Index> record);

  std::unique_ptr<SpillFile::Page> page_;
  Index first_page_ = 0;
  Index last_page_ = 0;
  Index records_ = 0;
  bool popping_ = false;
  std::size_t read_ = 0;
};

}  // namespace tiksim::trace
