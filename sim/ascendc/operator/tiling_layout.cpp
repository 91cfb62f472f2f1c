// Each field is aligned to its own size, and each struct to 8 B.
#include "ascendc/operator/tiling_layout.hpp"

#include <fmt/format.h>

#include <set>
#include "tiksim/ascendc/tilings.hpp"

namespace tiksim::ascendc {
namespace {

using optiling::TilingDef;

constexpr Index kStructAlignment = 8;

/// Calls `visit(path, field, its bytes, offset)` for each number or array, and gives the end.
template <class Visit>
Index for_each_field(const TilingDef& tiling, const std::string& prefix, Index offset,
                     const Visit& visit) {
  offset = round_up(offset, kStructAlignment);
  for (const TilingDef::Field& field : tiling.fields()) {
    if (field.bind == nullptr) {
      offset = for_each_field(tiling.nested(field), prefix + field.name + '.', offset, visit);
      continue;
    }
    const std::span bytes(static_cast<const char*>(tiling.member(field)),
                          std::max<std::size_t>(field.count, 1) * field.bytes);
    offset = round_up(offset, static_cast<Index>(field.bytes));
    visit(prefix + field.name, field, bytes, offset);
    offset += std::ssize(bytes);
  }
  return round_up(offset, kStructAlignment);
}

void write_struct(const TilingDef& tiling, std::set<std::string>& written, std::string& text) {
  if (!written.insert(tiling.type()).second) return;
  std::string members;
  for (const TilingDef::Field& field : tiling.fields()) {
    if (field.bind == nullptr) write_struct(tiling.nested(field), written, text);
    members += fmt::format("  {} {}{};\n", field.type, field.name,
                           field.count > 0 ? fmt::format("[{}]", field.count) : "");
  }
  text +=
      fmt::format("struct alignas({1}) {0} {{\n{2}}};\n", tiling.type(), kStructAlignment, members);
}

}  // namespace

std::string structs_for_kernel(const OperatorRegistry& registry, const std::string& type,
                               std::uint64_t key) {
  std::string text;
  // The library's own structs are in the kernel's headers already.
#define TIKSIM_NAME(Name, FIELDS) #Name,
  std::set<std::string> written{TIKSIM_TILINGS(TIKSIM_NAME)};
#undef TIKSIM_NAME
  for (const auto& [owner, make] : registry.tilings) write_struct(*make(), written, text);
  for (const std::string& owner : {fmt::format("{}_{}", type, key), type}) {
    if (registry.tilings.contains(owner))
      return text + fmt::format("using TiksimTiling = {};\n", registry.tilings.at(owner)()->type());
  }
  return text;
}

}  // namespace tiksim::ascendc

// NOLINTBEGIN(readability-identifier-naming): the names are the vendor's
size_t optiling::TilingDef::GetDataSize() const {
  return tiksim::ascendc::for_each_field(*this, "", 0, [](auto&&...) {});
}

void optiling::TilingDef::save_if_bound() {
  tiksim::ascendc::OperatorCall* call = tiksim::ascendc::call_being_tiled();
  if (call != nullptr && call->data.GetData() == buffer_)
    SaveToBuffer(buffer_, call->data.GetCapacity());
}

void optiling::TilingDef::SaveToBuffer(void* buffer, size_t capacity, tiksim::ascendc::Line at) {
  using namespace tiksim::ascendc;
  if (GetDataSize() > capacity) {
    return note_failure(at("SaveToBuffer"), fmt::format("{} needs {} B, but the buffer has {} B",
                                                        type_, GetDataSize(), capacity)
                                                .c_str());
  }
  std::vector<std::function<void(Binder&)>> listings;
  for_each_field(*this, "", 0,
                 [&](const std::string& path, const Field& field, std::span<const char> bytes,
                     tiksim::Index offset) {
                   char* place = static_cast<char*>(buffer) + offset;
                   std::ranges::copy(bytes, place);
                   listings.emplace_back([path, place, bind = field.bind](Binder& binder) {
                     bind(binder, path.c_str(), place);
                   });
                 });
  if (OperatorCall* call = call_being_tiled(); call != nullptr && call->data.GetData() == buffer) {
    call->list_fields = [listings](Binder& binder) {
      for (const auto& list : listings) list(binder);
    };
  }
}
// NOLINTEND(readability-identifier-naming)
