#include "support/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "tiksim/error.hpp"
#include "tiksim/memory/buffer.hpp"

namespace tiksim {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kMaxHeaderBytes = 65536;
constexpr std::size_t kMaxAxes = 64;
constexpr PerDType<std::string_view> kTypeCodes{
    {"f2", "V2", "f4", "f8", "", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"}};

std::string read_header_bytes(std::istream& in, std::size_t count) {
  std::string bytes(count, '\0');
  if (!in.read(bytes.data(), std::ssize(bytes))) throw RequestError("its .npy header is cut short");
  return bytes;
}

std::string_view skip_any(std::string_view text, std::string_view letters) {
  return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

/// The text from the value of `key` onward, in the header's Python dictionary.
std::string_view header_value(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) {
    throw RequestError(fmt::format("its .npy header has no '{}'", key));
  }
  return skip_any(header.substr(colon + 1), " ");
}

void read_type(std::string_view value, StoredArray& stored) {
  std::string_view descr = "record";
  if (value.starts_with('\'') || value.starts_with('"')) {
    descr = value.substr(1, std::min<std::size_t>(value.find(value[0], 1) - 1, 16));
  }
  const std::string_view code = skip_any(descr, "<>|=");
  const auto* found = std::ranges::find(kTypeCodes.slots, code == "b1" ? "u1" : code);
  if (code.empty() || found == kTypeCodes.slots.end()) {
    throw RequestError(fmt::format(
        "its elements are of type '{}'. Accepted: float16 to float64, integers, bool, and bfloat16 "
        "as <u2 or <V2",
        descr));
  }
  stored.dtype = static_cast<DType>(found - kTypeCodes.slots.begin());
  stored.big_endian = descr.starts_with('>');
}

Shape read_shape(std::string_view value) {
  constexpr std::string_view kMalformed = "the shape in its .npy header is not a tuple of sizes";
  if (!value.starts_with('(')) throw RequestError(std::string(kMalformed));
  Shape shape;
  for (value = skip_any(value.substr(1), " "); !value.starts_with(')');) {
    Index extent = 0;
    const auto [end, error] = std::from_chars(value.begin(), value.end(), extent);
    if (error != std::errc{} || extent < 0 || shape.size() == kMaxAxes) {
      throw RequestError(std::string(kMalformed));
    }
    shape.push_back(extent);
    value = skip_any({end, value.end()}, "L, ");  // Python 2 wrote (3L, 4L).
  }
  return shape;
}

Array from_fortran_order(const Array& stored) {
  const Shape& shape = stored.shape();
  const Index width = size_of(stored.dtype());
  Shape strides(shape.size(), width);
  for (std::size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * shape[axis];

  Array array(stored.dtype(), shape);
  Shape position(shape.size());
  Index offset = 0;
  for (Index flat = 0; flat < stored.size(); ++flat) {
    std::memcpy(&array.bytes()[offset], &stored.bytes()[flat * width], width);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      offset += strides[axis];
      if (++position[axis] < shape[axis]) break;
      offset -= strides[axis] * shape[axis];
      position[axis] = 0;
    }
  }
  return array;
}

}  // namespace

StoredArray read_npy_header(std::istream& in) {
  std::string start(kMagic.size() + 2, '\0');
  in.read(start.data(), std::ssize(start));
  if (!start.starts_with(kMagic)) {
    throw RequestError("it is not a .npy file; write it with numpy.save, or name raw data .bin");
  }
  const int version = static_cast<unsigned char>(start[kMagic.size()]);
  if (version < 1 || version > 3) {
    throw RequestError(fmt::format("it is .npy version {}. Accepted: 1 to 3", version));
  }

  std::uint32_t length = 0;
  const std::string length_bytes = read_header_bytes(in, version == 1 ? 2 : 4);
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > kMaxHeaderBytes) {
    throw RequestError(fmt::format("its .npy header is longer than {} bytes", kMaxHeaderBytes));
  }

  const std::string header = read_header_bytes(in, length);
  StoredArray stored;
  read_type(header_value(header, "descr"), stored);
  stored.fortran_order = header_value(header, "fortran_order").starts_with("True");
  stored.shape = read_shape(header_value(header, "shape"));
  return stored;
}

Array read_elements(std::istream& in, const StoredArray& stored) {
  const Index width = size_of(stored.dtype);
  const Index count = element_count(stored.shape);
  const auto start = in.tellg();
  const Index present = in.seekg(0, std::ios::end).tellg() - start;
  if (present % width != 0 || present / width != count) {
    throw RequestError(fmt::format("it holds {} bytes of data, but {} {} needs {} elements of {}",
                                   with_commas(present), name_of(stored.dtype),
                                   to_string(stored.shape), with_commas(count),
                                   width == 1 ? "1 byte" : fmt::format("{} bytes", width)));
  }

  Array array(stored.dtype, stored.shape);
  char* const data = reinterpret_cast<char*>(array.bytes().data());
  if (!in.seekg(start).read(data, present)) throw RequestError("reading it failed");
  if (stored.big_endian) {
    for (Index at = 0; at < present; at += width) std::reverse(data + at, data + at + width);
  }
  if (stored.fortran_order && count > 0) return from_fortran_order(array);
  return array;
}

std::string npy_header(const Array& array) {
  const bool packed = array.dtype() == DType::i4;
  const DType type = array.dtype() == DType::bf16 ? DType::u16 : packed ? DType::u8 : array.dtype();
  std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  size_of(type) == 1 ? '|' : '<', kTypeCodes[type], fmt::join(array.shape(), ", "),
                  array.shape().size() == 1 ? "," : "");
  constexpr Index kPrefixBytes = 10;
  header.resize(round_up(kPrefixBytes + std::ssize(header) + 1, 64) - kPrefixBytes, ' ');
  header.back() = '\n';
  return std::string(kMagic) + '\1' + '\0' + static_cast<char>(header.size() % 256) +
         static_cast<char>(header.size() / 256) + header;
}

}  // namespace tiksim
