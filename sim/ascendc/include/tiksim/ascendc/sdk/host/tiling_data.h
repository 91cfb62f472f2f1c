// Tiling structs that macros define. The host sees a class with a getter and a setter for each
// field. The kernel sees a plain struct, which tiksim writes from the same list of fields.
#pragma once

#include "op_def.h"

// NOLINTBEGIN(readability-identifier-naming): the names are the vendor's
namespace optiling {

class TilingDef {
 public:
  struct Field {
    const char* name;
    const char* type;
    size_t count;     ///< 0 unless it is an array.
    size_t bytes;     ///< Of one element, unless it is a struct.
    ptrdiff_t place;  ///< Of the member, from the start of this object.
    /// Gives the member to a binder. Null for a struct.
    void (*bind)(tiksim::ascendc::Binder&, const char* name, void* member);
  };

  explicit TilingDef(const char* type) : type_(type) {}

  size_t GetDataSize() const;
  void SaveToBuffer(void* buffer, size_t capacity, TIKSIM_HERE);
  /// The fields are saved there when this object ends, with no call of `SaveToBuffer`.
  void SetDataPtr(void* buffer) { buffer_ = buffer; }

  const char* type() const { return type_; }
  const std::vector<Field>& fields() const { return fields_; }
  const TilingDef& nested(const Field& field) const {
    return *static_cast<const TilingDef*>(member(field));
  }
  const void* member(const Field& field) const {
    return reinterpret_cast<const char*>(this) + field.place;
  }

 protected:
  void save_if_bound();
  template <class T>
  bool add_field(const char* name, const char* type, T& member) {
    const ptrdiff_t place = reinterpret_cast<char*>(&member) - reinterpret_cast<char*>(this);
    if constexpr (std::is_base_of_v<TilingDef, T>) {
      fields_.push_back({name, member.type(), 0, 0, place, nullptr});
    } else {
      fields_.push_back({name, type, std::extent_v<T>, sizeof(std::remove_extent_t<T>), place,
                         [](tiksim::ascendc::Binder& binder, const char* path, void* value) {
                           binder(path, *static_cast<T*>(value));
                         }});
    }
    return true;
  }

 private:
  const char* type_;
  void* buffer_ = nullptr;
  std::vector<Field> fields_;
};

}  // namespace optiling
// NOLINTEND(readability-identifier-naming)

namespace tiksim::ascendc {

/// `owner` is an operator's type, or that with "_KEY" after it.
bool register_tiling(const char* owner, std::shared_ptr<optiling::TilingDef> (*make)());

}  // namespace tiksim::ascendc

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define BEGIN_TILING_DATA_DEF(Name)           \
  class Name : public ::optiling::TilingDef { \
   public:                                    \
    Name() : TilingDef(#Name) {}              \
    ~Name() { save_if_bound(); }
#define TILING_DATA_FIELD_DEF(T, name)                 \
  T name##_ = {};                                      \
  bool name##_listed_ = add_field(#name, #T, name##_); \
  void set_##name(T value) { name##_ = value; }        \
  T get_##name() const { return name##_; }
#define TILING_DATA_FIELD_DEF_ARR(T, count, name)                                     \
  T name##_[count] = {};                                                              \
  bool name##_listed_ = add_field(#name, #T, name##_);                                \
  void set_##name(const T* values) { std::memmove(name##_, values, sizeof name##_); } \
  T* get_##name() { return name##_; }
#define TILING_DATA_FIELD_DEF_STRUCT(T, name) \
  T name;                                     \
  bool name##_listed_ = add_field(#name, #T, name);
#define END_TILING_DATA_DEF \
  }                         \
  ;
#define REGISTER_TILING_DATA_CLASS(owner, Name)                                          \
  static const bool tiksim_tiling_##owner##_##Name = ::tiksim::ascendc::register_tiling( \
      #owner,                                                                            \
      []() -> std::shared_ptr<::optiling::TilingDef> { return std::make_shared<Name>(); });
// NOLINTEND(bugprone-macro-parentheses)
