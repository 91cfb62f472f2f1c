// What the token pass writes in place of `__global__` and `<<<>>>`.
//
//   __global__ void add(GM_ADDR x) { BODY }    void add(GM_ADDR x) { enter(..., [](x) { BODY }, x);
//   } add<<<8, nullptr, stream>>>(x);            add(x), launch(8, nullptr, stream);
//
// So the host calls an entry like any function, and C++ picks the overload, the template arguments
// and the conversions. The call only puts the body and its arguments aside; `launch` then runs them
// on every core.
#pragma once

#include <cstring>
#include <tuple>
#include <typeinfo>
#include <vector>

#include "tiksim/ascendc/bridge.hpp"
#include "tiksim/ascendc/elements.hpp"

namespace tiksim::ascendc {

enum class KernelType : std::uint8_t { deduced, vector, cube, mixed_1_1, mixed_1_2 };

/// Bits for the kinds of work that an entry can reach.
inline constexpr int kVectorWork = 1;
inline constexpr int kCubeWork = 2;

struct Entry {
  Call defined_at;  ///< With its name.
  KernelType type;
  std::initializer_list<const char*> parameters;
  int system_workspace;         ///< The parameter that points to it, or -1.
  bool skips_system_workspace;  ///< The entry gets what lies after it.
};

using Body = void (*)();

/// `key` is the same in the cube build and in the vector build of one entry.
bool register_body(const char* key, Body body, int work);
/// The type that the selected template arguments give the entry; or nothing, if none are selected.
bool register_selection(std::optional<KernelType> type);
/// `pointers` has the place of each argument that is a pointer, and null for the others.
void stage(const Entry& entry, const char* key, const std::vector<void*>& pointers);
/// After `stage`, which may have moved the workspace pointer.
void stage_call(std::function<void(Body)> call);
void launch_staged(Index blocks, const Call& at);

template <class Lambda, int kWork>
inline const bool kRegistered =
    register_body(typeid(Lambda).name(), reinterpret_cast<Body>(+Lambda{}), kWork);

template <class T>
void* place_if_pointer(T& argument) {
  if constexpr (std::is_pointer_v<T>) return static_cast<void*>(&argument);
  return nullptr;
}

template <int kWork, class Lambda, class... Arguments>
void enter(const Entry& entry, Lambda body, Arguments... arguments) {
  if (on_cube_core() || on_vector_core()) return body(arguments...);  // One entry calls another.
  static_cast<void>(kRegistered<Lambda, kWork>);
  stage(entry, typeid(Lambda).name(), {place_if_pointer(arguments)...});
  stage_call(
      [=](Body of_this_core) { reinterpret_cast<decltype(+body)>(of_this_core)(arguments...); });
}

/// The second and third items, the size of a dynamic UB and the stream, change nothing here.
template <class... Rest>
void launch(const Call& at, Index blocks, const Rest&... /*rest*/) {
  launch_staged(blocks, at);
}

/// For the CPU debug mode: device memory that the host reads and writes directly, and the type of
/// the entries that name none.
void* allocate_shared(std::size_t bytes, const Call& at);
void set_default_type(KernelType type);

// Launches by name, for ACLRT_LAUNCH_KERNEL and --entry

/// Gives an entry its arguments, in order.
class Binder {
 public:
  virtual ~Binder() = default;

  /// `dtype` is `u8` for `GM_ADDR`.
  virtual void* pointer(const char* name, DType dtype) = 0;
  /// `count` is 1 but for an array. A `bool` has the type `u8`.
  virtual void numbers(const char* name, DType dtype, bool is_bool, void* values, Index count) = 0;
  /// Whether the struct's fields should follow, each under its own name.
  virtual bool structure(const char* name, void* bytes, Index size) = 0;

  template <class T>
  bool operator()(const char* name, T& value) {
    using Element = std::remove_all_extents_t<T>;
    if constexpr (std::is_pointer_v<T>) {
      using Target = std::conditional_t<std::is_void_v<std::remove_pointer_t<T>>, char,
                                        std::remove_pointer_t<T>>;
      value = static_cast<T>(pointer(
          name, sizeof(Target) == 1 && !std::is_same_v<std::remove_cv_t<Target>, std::int8_t>
                    ? DType::u8
                    : dtype_for<Target>()));
    } else if constexpr (Number<Element> || std::is_enum_v<Element>) {
      constexpr Index kElementBytes = sizeof(Element);
      numbers(name, dtype_for<Element>(), std::is_same_v<Element, bool>, &value,
              Index{sizeof(value)} / kElementBytes);
    } else {
      return structure(name, &value, sizeof(value));
    }
    return false;
  }
};

bool register_entry(const Call& defined_at, void (*call)(Binder&));

template <class... Parameters, class Bind>
void call_bound(void (*entry)(Parameters...), const Bind& bind) {
  std::tuple<std::remove_cvref_t<Parameters>...> arguments{};
  std::apply(bind, arguments);
  std::apply(entry, arguments);
}

/// One argument of ACLRT_LAUNCH_KERNEL.
struct HostArgument {
  template <class T>
  explicit HostArgument(const T& value) {
    if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
      pointer = value;
    } else if constexpr (Number<T>) {
      number = immediate(value);
    } else if constexpr (std::is_enum_v<T>) {
      number = static_cast<Index>(value);
    } else {
      pointer = &value;
    }
  }

  const void* pointer = nullptr;
  std::optional<Immediate> number;
};

void launch_by_name(const char* name, Index blocks, const std::vector<HostArgument>& arguments,
                    const Call& at);

struct NamedLaunch {
  const char* name;
  Line at;

  template <class... Arguments>
  std::uint32_t operator()(Index blocks, const void* /*stream*/,
                           const Arguments&... arguments) const {
    launch_by_name(name, blocks, {HostArgument(arguments)...}, at("ACLRT_LAUNCH_KERNEL"));
    return 0;
  }
};

/// Stands between a cast to `__ubuf__ T*` and its operand, which may be an address in UB.
class UbAddress {
 public:
  template <class T>
  explicit UbAddress(T address) {
    if constexpr (std::is_integral_v<T>) {
      pointer_ = ub_pointer(address);
    } else {
      pointer_ = const_cast<void*>(static_cast<const volatile void*>(address));
    }
  }
  template <class T>
  explicit operator T*() const {
    return static_cast<T*>(pointer_);
  }

 private:
  void* pointer_;
};

template <class Pointer, class T>
Pointer ub_cast(T address) {
  return static_cast<Pointer>(UbAddress(address));
}

}  // namespace tiksim::ascendc
