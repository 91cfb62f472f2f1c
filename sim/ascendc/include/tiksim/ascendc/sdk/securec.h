// The C library's copies with a bound on the destination, as the vendor's host code uses them.
#pragma once

#include <cerrno>
#include <cstdio>
#include <cstring>

// NOLINTBEGIN(readability-identifier-naming): the names are the vendor's
using errno_t = int;
inline constexpr errno_t EOK = 0;
// NOLINTEND(readability-identifier-naming)

inline errno_t memcpy_s(void* dst, size_t room, const void* src, size_t bytes) {
  if (dst == nullptr || src == nullptr) return EINVAL;
  if (bytes > room) return ERANGE;
  std::memcpy(dst, src, bytes);
  return EOK;
}

inline errno_t memset_s(void* dst, size_t room, int value, size_t bytes) {
  if (dst == nullptr) return EINVAL;
  std::memset(dst, value, bytes < room ? bytes : room);
  return bytes > room ? ERANGE : EOK;
}

template <class... Values>
int snprintf_s(char* dst, size_t room, size_t most, const char* format, const Values&... values) {
  const int length = std::snprintf(dst, most < room ? most + 1 : room, format, values..., 0);
  return length < 0 || static_cast<size_t>(length) > most ? -1 : length;
}
