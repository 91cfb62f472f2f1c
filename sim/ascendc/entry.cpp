// --entry: one launch, whose arguments come from the command line.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ascendc/given_tensors.hpp"
#include "ascendc/program.hpp"
#include "ascendc/runtime.hpp"
#include "tiksim/error.hpp"
#include "tiksim/text.hpp"
#include "values/elements.hpp"

namespace tiksim::ascendc {
namespace {

constexpr Index kDefaultWorkspaceBytes = 2 * kSystemWorkspaceBytes;

Range range_of(DType dtype) {
  return {.min = values::clamp_to(dtype, Range{}.min),
          .max = dtype == DType::u64 ? Range{}.max : values::clamp_to(dtype, Range{}.max)};
}

class RequestBinder final : public Binder {
 public:
  RequestBinder(KernelRun& run, const std::map<std::string, std::string>& tensors,
                const Call& entry)
      : run_(run), unused_(tensors), entry_(entry) {}

  void* pointer(const char* name, DType dtype) override {
    const RunOptions& options = run_.options();
    const bool given = options.inputs.contains(name);
    const bool expected = options.expect.contains(name);
    TensorRole role = expected && !given ? TensorRole::output : TensorRole::inout;
    StoredArray form{DType::u8, {kDefaultWorkspaceBytes}};
    if (auto stated = unused_.extract(name)) {
      form = parse_tensor(run_, name, stated.mapped());
    } else if (given || expected) {
      form = stored_in(given ? options.inputs.at(name) : options.expect.at(name), dtype);
      // A typed pointer knows better than a file, whose values are then converted.
      if (dtype != DType::u8 && is_float(dtype)) form.dtype = dtype;
    } else if (lower_case(name).ends_with("workspace")) {
      role = TensorRole::workspace;
    } else {
      missing_.push_back(fmt::format(
          "the pointer {0} needs --in {0}=FILE, --expect {0}=FILE or --tensor {0}=TYPE:SHAPE",
          name));
      form.shape = {0};
    }
    const Operand tensor = run_.declare({name, role, form.dtype, form.shape}, {}, place_of(entry_));
    tensors_.emplace_back(&run_.session().machine().gm_tensor(tensor), role);
    return run_.describes() ? nullptr : run_.session().map(*tensors_.back().first);
  }

  void numbers(const char* name, DType dtype, bool is_bool, void* values, Index count) override {
    const bool is_field = std::strchr(name, '.') != nullptr;
    const bool given = run_.options().params.contains(name);
    if (!given && !is_field) missing_.push_back(fmt::format("{0} needs -p {0}=VALUE", name));
    auto* bytes = static_cast<std::byte*>(values);
    if (!given && is_field && values::load_bits(bytes, size_of(dtype)) == 0)
      zero_fields_.emplace_back(name);

    const std::vector<Immediate> numbers = declare(name, dtype, is_bool, bytes, count);
    if (std::ssize(numbers) > count)
      throw RequestError(
          fmt::format("parameter {} has {} values, but holds {}", name, numbers.size(), count));
    for (Index i = 0; given && i < std::ssize(numbers); ++i) {
      values::store_bits(bytes + i * size_of(dtype), values::bits_of(numbers[i], dtype),
                         size_of(dtype));
    }
  }

  bool structure(const char* /*name*/, void* /*bytes*/, Index /*size*/) override { return true; }

  void require_complete() {
    for (const auto& [name, text] : unused_)
      missing_.push_back(fmt::format("--tensor {}: the entry has no such pointer", name));
    if (!missing_.empty())
      throw RequestError(fmt::format("{}: {}", run_.name(), fmt::join(missing_, "; ")));
    if (!zero_fields_.empty())
      run_.report().notes.push_back(
          fmt::format("no -p gives {}, so each is 0", fmt::join(zero_fields_, ", ")));
  }

  /// Only the run shows which tensors are results.
  void collect_results() { settle_roles(run_, tensors_); }

 private:
  /// What `bytes` hold is the default.
  std::vector<Immediate> declare(const char* name, DType dtype, bool is_bool,
                                 const std::byte* bytes, Index count) {
    Parameters& parameters = run_.parameters();
    const std::string help(name_of(dtype));
    if (count > 1) {
      const std::vector<Index> list =
          parameters.list(name, {}, help, is_float(dtype) ? Range{} : range_of(dtype));
      return {list.begin(), list.end()};
    }
    if (is_bool) return {parameters.boolean(name, *bytes != std::byte{}, "bool")};
    if (!is_float(dtype))
      return {parameters.integer(name, values::load_integer(bytes, dtype), help, range_of(dtype))};
    return {parameters.real(
        name,
        with_type(dtype, [&]<class T>(T) { return static_cast<double>(values::load<T>(bytes)); }),
        help)};
  }

  KernelRun& run_;
  std::map<std::string, std::string> unused_;
  Call entry_;
  std::vector<std::pair<exec::GmTensor*, TensorRole>> tensors_;
  std::vector<std::string> missing_;
  std::vector<std::string> zero_fields_;
};

}  // namespace

void run_entry(KernelRun& run, const Module& module, const std::string& entry,
               const std::map<std::string, std::string>& tensors) {
  Runtime runtime(run, module);
  const Registrations::ByName& found = module.vector_build.entries.at(entry);
  const Index blocks = run.parameters().integer(kBlocksParameter, 1, "as --blocks gives it",
                                                {.min = 1, .max = exec::kMaxBlocks});
  RequestBinder binder(run, tensors, found.defined_at);
  found.call(binder);
  if (run.describes()) return;

  run.require_known_names();  // A misspelt name explains a missing one.
  binder.require_complete();
  runtime.launch_staged(blocks, found.defined_at);
  binder.collect_results();
}

}  // namespace tiksim::ascendc
