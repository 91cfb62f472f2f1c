#include "ascendc/operator/host_side.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ascendc/given_tensors.hpp"
#include "ascendc/operator/attributes.hpp"
#include "ascendc/runtime.hpp"
#include "tiksim/dsl/scope.hpp"
#include "tiksim/error.hpp"
#include "tiksim/files.hpp"
#include "values/elements.hpp"

namespace tiksim::ascendc {
namespace {

struct Failure {
  Call at;
  std::string message;
};

std::optional<Failure> first_failure;  // The deepest cause, since its callers fail after it.
OperatorCall* tiled_call = nullptr;
bool in_host_function = false;

/// Turns a struct's fields into values for the report.
class FieldLister final : public Binder {
 public:
  explicit FieldLister(Report& report) : fields_(report.tiling) {}

  void* pointer(const char* /*name*/, DType /*dtype*/) override { return nullptr; }
  bool structure(const char* /*name*/, void* /*bytes*/, Index /*size*/) override { return false; }

  void numbers(const char* name, DType dtype, bool is_bool, void* values, Index count) override {
    const auto at = [&](Index i) {
      return static_cast<const std::byte*>(values) + i * size_of(dtype);
    };
    // Arrays are made for the largest case, so their unused ends are left out.
    const bool is_array = count > 1;
    while (count > 1 && values::load_bits(at(count - 1), size_of(dtype)) == 0) --count;
    std::vector<Index> integers;
    std::vector<std::string> reals;
    for (Index i = 0; i < count; ++i) {
      integers.push_back(values::load_integer(at(i), is_float(dtype) ? DType::u8 : dtype));
      reals.push_back(with_type(dtype, [&]<class T>(T) {
        return fmt::to_string(static_cast<float>(values::load<T>(at(i))));
      }));
    }
    ParamValue& value = fields_.emplace_back(name, integers).second;
    if (is_float(dtype)) {
      value = is_array ? ParamValue(fmt::format("[{}]", fmt::join(reals, ",")))
                       : std::strtod(reals[0].c_str(), nullptr);
    } else if (!is_array) {
      value = is_bool ? ParamValue(integers[0] != 0) : integers[0];
    }
  }

 private:
  decltype(Report::tiling)& fields_;
};

gert::Shape host_shape(const Shape& extents) {
  gert::Shape shape;
  for (const Index extent : extents) shape.AppendDim(extent);
  return shape;
}

}  // namespace

void note_failure(const Call& at, const char* message) {
  if (!in_host_function && *message != '\0')
    fmt::print(stderr, "{}:{}: {}\n", at.file, at.line, message);
  if (!first_failure || (first_failure->message.empty() && *message != '\0'))
    first_failure = {at, message};
}

OperatorCall* call_being_tiled() { return tiled_call; }

HostSide::HostSide(KernelRun& run, const Operator& op, std::map<std::string, std::string> stated)
    : run_(run), op_(op), stated_(std::move(stated)), combinations_(combinations_of(op)) {
  call_.type = op.defined_at.name;
  call_.attributes = read_attributes(op, run.parameters());
  // A plain layout is what a file has.
  std::ranges::stable_partition(combinations_, [](const Combination& combination) {
    return std::ranges::count(combination, ge::FORMAT_ND, &gert::StorageFormat::format) ==
           std::ssize(combination);
  });
  if (run.describes())
    run.report().kernel.summary = "An operator, for these types:\n" + table_of(op, combinations_);
}

const ops::OpParamDef& HostSide::declaration(std::size_t index) const {
  return index < op_.inputs.size() ? op_.inputs[index] : op_.outputs[index - op_.inputs.size()];
}

bool HostSide::add_if_given(const std::string& name, std::size_t declaration) {
  Tensor tensor{name, declaration};
  const auto& files = is_output(tensor) ? run_.options().expect : run_.options().inputs;
  if (const auto stated = stated_.extract(name)) {
    tensor.shape = parse_tensor(run_, name, stated.mapped(), &tensor.type).shape;
  } else if (const auto given = files.find(name); given != files.end()) {
    const auto* file = std::get_if<std::filesystem::path>(&given->second);
    if (file == nullptr || extension_of(*file) == ".npy") {
      const StoredArray form = stored_in(given->second, DType::u8);
      tensor = {name, declaration, std::string(tiksim::name_of(form.dtype)), true, form.shape};
    } else if (!is_output(tensor)) {
      throw RequestError(
          fmt::format("'{}' has no type or shape. Add them, as in --tensor {}=f16:8x1024",
                      file->string(), name));
    }
  } else {
    return false;
  }
  tensors_.push_back(std::move(tensor));
  return true;
}

void HostSide::find_tensors() {
  std::vector<std::string> missing;
  Index longest_list = 0;
  for (std::size_t index = 0; index < op_.inputs.size() + op_.outputs.size(); ++index) {
    const ops::OpParamDef& declared = declaration(index);
    const bool is_input = index < op_.inputs.size();
    const bool is_list = declared.presence == ops::DYNAMIC;
    const auto member = [&](Index i) {
      return is_list ? fmt::format("{}.{}", declared.name, i) : declared.name;
    };
    // An output with an input's name is that input, changed in place.
    if (!is_input && std::ranges::count(op_.inputs, declared.name, &ops::OpParamDef::name) > 0) {
      for (Tensor tensor : std::vector(tensors_)) {
        if (declaration(std::exchange(tensor.declaration, index)).name == declared.name)
          tensors_.push_back(tensor);
      }
      continue;
    }
    Index count = 0;
    while ((is_list || count == 0) && add_if_given(member(count), index)) ++count;
    if (is_input) {
      if (is_list) longest_list = std::max(longest_list, count);
      if (count == 0 && declared.presence == ops::REQUIRED)
        missing.push_back(fmt::format(
            "the input {0} needs --in {0}=FILE or --tensor {0}=TYPE:SHAPE", declared.name));
    } else if (count == 0) {
      // With nothing to go by, a list of outputs is as long as the lists of inputs.
      for (; count < (is_list ? longest_list : 1); ++count)
        tensors_.push_back({member(count), index});
    }
  }
  if (run_.describes() &&
      (!missing.empty() || std::ranges::none_of(tensors_, [](const Tensor& tensor) {
        return tensor.shape.has_value();
      })))
    describe_without_inputs();

  for (const ops::OpAttrDef& attribute : op_.attributes) {
    if (is_required(attribute) && !run_.options().params.contains(attribute.name))
      missing.push_back(fmt::format("the attribute {0} needs -p {0}=VALUE", attribute.name));
  }
  std::vector<std::string> names;
  names.reserve(combination().size());
  for (std::size_t index = 0; index < op_.inputs.size() + op_.outputs.size(); ++index)
    names.push_back(declaration(index).name +
                    (declaration(index).presence == ops::DYNAMIC ? ".0" : ""));
  const auto refuse_unknown = [&](const auto& given) {
    for (const auto& [name, value] : given) {
      if (std::ranges::count(tensors_, name, &Tensor::name) == 0)
        throw RequestError(
            fmt::format("{}: {}", call_.type, unknown_name_message("tensor", name, names)));
    }
  };
  refuse_unknown(stated_);
  refuse_unknown(run_.options().inputs);
  if (missing.empty()) return;
  if (run_.describes()) describe_without_inputs();
  throw RequestError(fmt::format("{}: {}", call_.type, fmt::join(missing, "; ")));
}

void HostSide::describe_without_inputs() {
  for (std::size_t index = 0; index < combination().size(); ++index) {
    const ops::OpParamDef& declared = declaration(index);
    const bool is_input = index < op_.inputs.size();
    const TensorRole if_input =
        declared.presence == ops::OPTIONAL ? TensorRole::optional_input : TensorRole::input;
    run_.tensors().mention({declared.name + (declared.presence == ops::DYNAMIC ? ".0" : ""),
                            is_input ? if_input : TensorRole::output,
                            storage_of(combination()[index].type).value_or(DType::u8),
                            {kAnyExtent}});
  }
  KernelRun::end_description();
}

void HostSide::keep_combinations_of(const Tensor& tensor, bool must_fit) {
  // A u8 may stand for a bool, but only if the operator takes no u8 there.
  for (const bool loosely : {false, true}) {
    std::vector<Combination> kept = combinations_;
    std::erase_if(kept, [&](const Combination& each) {
      const ge::DataType type = each[tensor.declaration].type;
      return !can_be(tensor.type, loosely && (tensor.is_from_file || type == ge::DT_BOOL), type);
    });
    if (kept.empty()) continue;
    combinations_ = std::move(kept);
    return;
  }
  if (!must_fit) return;
  std::vector<std::string> given;
  for (const Tensor& each : tensors_) {
    if (!each.type.empty() && &each <= &tensor) given.push_back(each.name + " in " + each.type);
  }
  throw RequestError(fmt::format("{} does not take {}. It declares these types:\n{}", call_.type,
                                 fmt::join(given, " with "), table_of(op_, combinations_of(op_))));
}

void HostSide::fill_call(OperatorTensors& side, std::size_t first, std::size_t count) {
  side = {};
  for (std::size_t index = first; index < first + count; ++index) {
    side.declared.push_back({side.present.size(), 0});
    const bool shows_values = declaration(index).host_reads_values ||
                              std::ranges::count(op_.functions.reads_values_of, index) > 0;
    for (const Tensor& tensor : tensors_) {
      if (tensor.declaration != index) continue;
      const gert::Shape shape = host_shape(tensor.shape.value_or(Shape{}));
      side.present.push_back({combination()[index],
                              {shape, shape},
                              shows_values && tensor.memory
                                  ? run_.session().machine().gm_tensor(tensor.memory).data()
                                  : nullptr});
      ++side.declared.back().count;
    }
  }
}

void HostSide::invoke(std::string_view what, const Call& registered_at,
                      const std::function<ge::graphStatus()>& function) {
  first_failure.reset();
  in_host_function = true;
  const Scope leave([] { in_host_function = false; });
  std::string outcome = "fails";
  try {
    if (function() == ge::GRAPH_SUCCESS) return;
  } catch (const RequestError&) {
    throw;
  } catch (const std::exception& error) {
    outcome = "throws";
    first_failure = {registered_at, error.what()};
  }
  Session& session = run_.session();
  const Failure failure = first_failure.value_or(Failure{registered_at, ""});
  session.log().stop(
      Kind::crash,
      fmt::format("{} of {} {} for these tensors and attributes{}{}", what, call_.type, outcome,
                  failure.message.empty() ? "" : ": ", failure.message),
      {{session.here(place_of(failure.at)),
        first_failure && outcome == "fails" ? "gives up here" : "registers it"}});
}

void HostSide::settle_output_types() {
  // A reference is often more exact than the output, so its type is only a hint.
  for (const Tensor& tensor : tensors_) {
    if (is_output(tensor) && !tensor.type.empty() && !tensor.is_from_file)
      keep_combinations_of(tensor, true);
  }
  const auto differs_in_outputs = [&](const Combination& other) {
    return std::ranges::any_of(tensors_, [&](const Tensor& tensor) {
      return other[tensor.declaration].type != combination()[tensor.declaration].type;
    });
  };
  if (op_.functions.infer_type != nullptr &&
      std::ranges::any_of(combinations_, differs_in_outputs)) {
    fill_call(call_.outputs, op_.inputs.size(), op_.outputs.size());
    gert::InferDataTypeContext context(call_);
    invoke("the type inference", op_.defined_at,
           [&] { return op_.functions.infer_type(&context); });
    auto inferred = call_.outputs.present.begin();
    for (const Tensor& tensor : tensors_) {
      if (is_output(tensor))
        keep_combinations_of({tensor.name, tensor.declaration, name_of((inferred++)->type)}, false);
    }
  }
  for (const Tensor& tensor : tensors_) {
    if (is_output(tensor) && tensor.is_from_file) keep_combinations_of(tensor, false);
  }
}

void HostSide::settle_output_shapes() {
  for (Tensor& tensor : tensors_) {
    const auto leader =
        std::ranges::find(tensors_, declaration(tensor.declaration).shape_follows, &Tensor::name);
    if (!tensor.shape && leader != tensors_.end()) tensor.shape = leader->shape;
  }
  const auto unknown =
      std::ranges::find_if(tensors_, [](const Tensor& tensor) { return !tensor.shape; });
  if (unknown == tensors_.end()) return;
  const auto refuse = [&](const Tensor& tensor, std::string_view why) {
    throw RequestError(
        fmt::format("{0} {1}, so its output {2} needs --expect {2}=FILE or --tensor {2}=TYPE:SHAPE",
                    call_.type, why, tensor.name));
  };
  if (op_.functions.infer_shape == nullptr) refuse(*unknown, "has no shape inference");

  fill_call(call_.outputs, op_.inputs.size(), op_.outputs.size());
  gert::InferShapeContext context(call_);
  invoke("the shape inference", op_.defined_at,
         [&] { return op_.functions.infer_shape(&context); });
  auto inferred = call_.outputs.present.begin();
  for (Tensor& tensor : tensors_) {
    if (!is_output(tensor)) continue;
    const Shape shape = (inferred++)->shape.origin.extents();
    if (tensor.shape) continue;
    if (std::ranges::any_of(shape, [](Index extent) { return extent < 0; }))
      refuse(tensor, "leaves a shape open");
    tensor.shape = shape;
  }
}

void HostSide::declare(Tensor& tensor) {
  if (const auto in_place = std::ranges::find(tensors_, tensor.name, &Tensor::name);
      in_place->memory) {
    tensor.memory = in_place->memory;
    return;
  }
  const ge::DataType type = combination()[tensor.declaration].type;
  const std::optional<DType> storage = storage_of(type);
  if (!storage)
    throw RequestError(
        fmt::format("{} is of type {}, which tiksim cannot hold", tensor.name, name_of(type)));
  Shape shape = tensor.shape.value_or(Shape{});
  if (type == ge::DT_INT4 && !shape.empty()) shape.back() = ceil_div(shape.back(), 2);

  // Some operators change an input without declaring it as an output, so only the run shows roles.
  GmOptions options;
  const std::optional<double> first_value = declaration(tensor.declaration).first_value;
  if (is_output(tensor) && !run_.options().inputs.contains(tensor.name) &&
      first_value.value_or(0) == 0)
    tensor.role = TensorRole::output;
  if (first_value == 0) options.zeroed = true;
  if (first_value.value_or(0) != 0 || (type == ge::DT_BOOL && !is_output(tensor))) {
    options.generate = [first_value](Array& array, Random& random) {
      const Index size = size_of(array.dtype());
      for (Index at = 0; at < std::ssize(array.bytes()); at += size)
        values::store_bits(
            &array.bytes()[at],
            first_value ? values::bits_of(*first_value, array.dtype()) : random.bits() % 2, size);
    };
  }
  tensor.memory =
      run_.declare({tensor.name, tensor.role, *storage, shape}, options, place_of(op_.defined_at));
}

void HostSide::settle_tensors() {
  find_tensors();
  for (const Tensor& tensor : tensors_) {
    if (!is_output(tensor)) keep_combinations_of(tensor, true);
  }
  for (Tensor& tensor : tensors_) {
    if (!is_output(tensor)) declare(tensor);
  }
  fill_call(call_.inputs, 0, op_.inputs.size());
  settle_output_types();
  settle_output_shapes();
  for (Tensor& tensor : tensors_) {
    if (is_output(tensor)) declare(tensor);
  }
  fill_call(call_.inputs, 0, op_.inputs.size());
  fill_call(call_.outputs, op_.inputs.size(), op_.outputs.size());
}

void HostSide::tile() {
  const OperatorFunctions& functions = op_.functions;
  if (functions.tiling == nullptr) {
    throw RequestError(
        fmt::format("{} has no tiling function. Register one with SetTiling or IMPL_OP_OPTILING, "
                    "in a file of op_host",
                    call_.type));
  }
  if (functions.make_compile_info != nullptr) call_.compile_info = functions.make_compile_info();
  gert::TilingParseContext parse_context(call_);
  if (functions.parse != nullptr)
    invoke("the TilingParse function", functions.tiling_set_at,
           [&] { return functions.parse(&parse_context); });

  gert::TilingContext context(call_);
  tiled_call = &call_;
  const Scope leave([] { tiled_call = nullptr; });
  invoke("the tiling function", functions.tiling_set_at,
         [&] { return functions.tiling(&context); });

  Report& report = run_.report();
  report.tiling = {{"tiling key", static_cast<Index>(call_.key)},
                   {"block dim", Index{call_.blocks}},
                   {"workspace bytes", static_cast<Index>(call_.workspaces[0])}};
  FieldLister lister(report);
  if (call_.list_fields) call_.list_fields(lister);
}

}  // namespace tiksim::ascendc
