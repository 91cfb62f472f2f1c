#include "exec/mapping.hpp"

#include <sys/mman.h>

#include <new>

namespace tiksim::exec {
namespace {

constexpr Index kLeastMargin = Index{16} << 20;

}  // namespace

Mapping::Mapping(Index bytes)
    : margin_(round_up(bytes + 1, kLeastMargin)), size_(bytes + 2 * margin_) {
  void* start = mmap(nullptr, size_, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  start_ = static_cast<std::byte*>(start);
}

Mapping::~Mapping() { munmap(start_, size_); }

void Mapping::discard() { madvise(start_, size_, MADV_DONTNEED); }

}  // namespace tiksim::exec
