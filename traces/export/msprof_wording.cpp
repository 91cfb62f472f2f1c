#include "export/msprof_wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "store/sources.hpp"
#include "tiksim/text.hpp"
#include "views/json_string.hpp"

namespace tiksim::trace {
namespace {

std::string vendor_mnemonic(const Form& form) {
  static const std::map<Op, std::string> kNames{{Op::data_move_nd2nz, "MOV_OUT_TO_L1_MULTI_ND2NZ"},
                                                {Op::load2d, "LOAD_2D"},
                                                {Op::fixpipe, "FIX_L0C_TO_DST"},
                                                {Op::pipe_barrier, "BAR"},
                                                {Op::cross_core_set, "SET_CROSS_CORE"},
                                                {Op::cross_core_wait, "WAIT_FLAG_DEV"}};
  if (kNames.contains(form.op)) return kNames.at(form.op);
  if (form.op == Op::data_move && form.path) {
    const auto side = [](Buffer buffer) { return buffer == Buffer::GM ? "OUT" : name_of(buffer); };
    return fmt::format("MOV_{}_TO_{}", side(form.path->from), side(form.path->to));
  }
  std::string name(name_of(form.op));
  std::ranges::transform(name, name.begin(),
                         [](unsigned char letter) { return std::toupper(letter); });
  return name;
}

}  // namespace

std::string vendor_name(CoreId core) {
  if (core.kind == CoreKind::vector)
    return fmt::format("core{}.veccore{}", core.index / 2, core.index % 2);
  return fmt::format("core{}{}", core.index, core.kind == CoreKind::cube ? ".cubecore0" : "");
}

std::optional<VendorFlag> VendorFlag::of(const Form& form) {
  if (form.op != Op::set_flag && form.op != Op::wait_flag) return std::nullopt;
  std::vector<std::string> values = split(form.arguments, ' ');
  values.resize(3);
  for (std::string& value : values) value.erase(0, value.find('=') + 1);
  return VendorFlag{parse_pipe(values[0]), parse_pipe(values[1]), values[2]};
}

std::string VendorFlag::detail() const {
  const auto name = [](Pipe pipe) { return pipe == Pipe::V ? "VEC" : kVendorLanes[pipe].name; };
  return fmt::format("PIPE:{},TRIGGERPIPE:{},FLAGID:{},", name(from), name(to), id);
}

const Wording& Wordings::of(const Form& form) {
  if (const auto found = known_.find(&form); found != known_.end()) return found->second;
  const Index address =
      addresses_.try_emplace({form.location, form.op}, 4 * std::ssize(addresses_)).first->second;
  const std::optional<VendorFlag> flag = VendorFlag::of(form);
  std::string detail = form.arguments.empty() ? "" : form.arguments + ',';
  std::ranges::replace(detail, ' ', ',');
  std::ranges::replace(detail, '=', ':');
  for (std::size_t slot = 0; slot < kOperandSlots; ++slot) {
    const Tensor* tensor = form.operands[slot].tensor;
    if (tensor != nullptr) detail += fmt::format("{}:{},", slot == 0 ? "dst" : "src", tensor->name);
  }
  std::string code;
  for (const auto& [file, line] : frames_of(*form.location)) {
    code.insert(0, fmt::format("{}:{}{}", file, line, code.empty() ? "" : "\n"));
  }
  return known_[&form] = {
             vendor_mnemonic(form), address, flag ? flag->detail() : detail, flag,
             fmt::format(R"("pc_addr":"{:#x}","code":{})", address, json_string(code))};
}

}  // namespace tiksim::trace
