#include "ascendc/operator/attributes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tiksim/error.hpp"
#include "tiksim/text.hpp"

namespace tiksim::ascendc {
namespace {

using Held = std::shared_ptr<const void>;

template <class T>
Held list_of(std::vector<T> values) {
  struct List : gert::ContinuousVector {
    std::vector<T> values;
  };
  auto list = std::make_shared<List>(List{{}, std::move(values)});
  list->size = list->values.size();
  list->data = list->values.data();
  return std::static_pointer_cast<const gert::ContinuousVector>(list);
}

/// Reads one attribute, with its default as the argument.
struct AttributeReader {
  Parameters& parameters;
  const std::string& name;
  std::string_view help;

  Held operator()(std::int64_t fallback) const {
    return std::make_shared<std::int64_t>(parameters.integer(name, fallback, help, {}));
  }
  Held operator()(bool fallback) const {
    return std::make_shared<std::uint64_t>(parameters.boolean(name, fallback, help));
  }
  Held operator()(float fallback) const {
    // By way of its shortest text, so that 0.1F is shown as 0.1.
    const double shown = parse_number<double>(fmt::to_string(fallback)).value_or(fallback);
    return std::make_shared<std::array<float, 2>>(
        std::array{static_cast<float>(parameters.real(name, shown, help)), 0.0F});
  }
  Held operator()(const std::string& fallback) const {
    const auto text = std::make_shared<std::string>(parameters.choice(name, fallback, help, {}));
    return {text, text->c_str()};
  }
  Held operator()(const std::vector<std::int64_t>& fallback) const {
    return list_of(parameters.list(name, fallback, help, {}));
  }
  Held operator()(const std::vector<bool>& fallback) const {
    const std::vector<Index> flags =
        parameters.list(name, {fallback.begin(), fallback.end()}, help, {0, 1});
    return list_of(std::vector<std::uint8_t>(flags.begin(), flags.end()));
  }
  Held operator()(const std::vector<float>& fallback) const {
    std::string text =
        parameters.choice(name, fmt::format("[{}]", fmt::join(fallback, ",")), help, {});
    std::erase_if(text, [](char letter) { return std::strchr("[] ", letter) != nullptr; });
    std::vector<float> values;
    for (const std::string& item : text.empty() ? std::vector<std::string>() : split(text, ',')) {
      const std::optional<float> value = parse_number<float>(item);
      if (!value)
        throw RequestError(
            fmt::format("parameter {} has '{}', but must be numbers, such as [0.5,2]", name, item));
      values.push_back(*value);
    }
    return list_of(std::move(values));
  }
};

}  // namespace

gert::RuntimeAttrs read_attributes(const Operator& op, Parameters& parameters) {
  gert::RuntimeAttrs attributes;
  for (const ops::OpAttrDef& attribute : op.attributes) {
    attributes.values.push_back(std::visit(
        AttributeReader{parameters, attribute.name,
                        is_required(attribute) ? "a required attribute" : "an attribute"},
        attribute.value));
  }
  return attributes;
}

}  // namespace tiksim::ascendc
