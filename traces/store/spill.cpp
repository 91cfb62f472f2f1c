#include "store/spill.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "store/varint.hpp"
#include "tiksim/error.hpp"

namespace tiksim::trace {
namespace {

[[noreturn]] void fail_to_spill(int code) {
  throw RequestError(fmt::format("cannot write the trace: {}", std::strerror(code)));
}

}  // namespace

SpillFile::SpillFile(const std::filesystem::path& folder) {
  std::string name = folder / "spill-XXXXXX";
  descriptor_ = mkstemp(name.data());
  if (descriptor_ < 0) fail_to_spill(errno);
  unlink(name.c_str());
}

SpillFile::~SpillFile() { close(descriptor_); }

void SpillFile::write(Index number, const Page& page) const {
  const auto* bytes = reinterpret_cast<const char*>(&page);
  for (Index done = 0; done < Index{sizeof(Page)};) {  // Only the call after a short one says why.
    const Index more =
        pwrite(descriptor_, bytes + done, sizeof(Page) - done, number * Index{sizeof(Page)} + done);
    if (more < 0) fail_to_spill(errno);
    done += more;
  }
}

void SpillFile::read(Index number, Page& page) const {
  if (pread(descriptor_, &page, sizeof(Page), number * Index{sizeof(Page)}) != sizeof(Page)) {
    fail_to_spill(EIO);
  }
}

void SpillQueue::push(SpillFile& file, std::span<const Index> record) {
  if (!page_) {
    page_ = std::make_unique<SpillFile::Page>();
    first_page_ = last_page_ = file.reserve();
  }
  if (page_->used + record.size() * kMaxVarintBytes > page_->bytes.size()) {
    page_->next = file.reserve();
    file.write(std::exchange(last_page_, page_->next), *page_);
    page_->used = 0;
  }
  std::uint8_t* out = page_->bytes.data() + page_->used;
  for (const Index value : record) out = write_varint(out, value);
  page_->used = out - page_->bytes.data();
  ++records_;
}

void SpillQueue::pop_into(SpillFile& file, std::span<Index> record) {
  if (records_-- == 0) throw InternalError("the trace lacks an instruction that was issued");
  if (!std::exchange(popping_, true) && first_page_ != last_page_) {
    file.write(last_page_, *page_);
    file.read(first_page_, *page_);
  }
  if (read_ == page_->used) {
    file.read(page_->next, *page_);
    read_ = 0;
  }
  const std::uint8_t* in = page_->bytes.data() + read_;
  for (Index& value : record) value = read_varint(in);
  read_ = in - page_->bytes.data();
}

}  // namespace tiksim::trace
