#include "tiksim/memory/buffer.hpp"

namespace tiksim {

std::string_view name_of(Buffer buffer) {
  constexpr PerBuffer<std::string_view> kNames{
      {"GM", "L1", "L0A", "L0B", "L0C", "UB", "BT", "FB", "CMP"}};
  return kNames[buffer];
}

std::string_view key_of(Buffer buffer) {
  constexpr PerBuffer<std::string_view> kKeys{
      {"gm", "l1", "l0a", "l0b", "l0c", "ub", "bt", "fb", "cmp"}};
  return kKeys[buffer];
}

Index alignment_of(Buffer buffer, DType type) {
  switch (buffer) {
    case Buffer::GM:
      return size_of(type);
    case Buffer::L0A:
    case Buffer::L0B:
      return kFractalBytes;
    case Buffer::L0C:
      return kTileElements * size_of(type);
    case Buffer::BT:
      return 2 * kBlockBytes;
    default:
      return kBlockBytes;
  }
}

}  // namespace tiksim
