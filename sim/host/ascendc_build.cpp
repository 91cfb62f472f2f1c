#include "host/ascendc_build.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <future>
#include <utility>

#include "ascendc/source/translate.hpp"
#include "host/ascendc_sources.hpp"
#include "host/build_cache.hpp"
#include "host/compiler_errors.hpp"
#include "host/crash_stack.hpp"
#include "host/installation.hpp"
#include "host/vendor_headers.hpp"
#include "support/program.hpp"
#include "tiksim/error.hpp"
#include "tiksim/files.hpp"
#include "tiksim/interrupt.hpp"
#include "tiksim/text.hpp"

namespace tiksim {
namespace fs = std::filesystem;
namespace {

using Words = std::vector<std::string>;

enum class BuildFor : std::uint8_t { both, vector, cube };

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// What the vendor's compiler defines in its pass for one kind of core.
std::string core_kind_macros(BuildFor kind) {
  if (kind == BuildFor::both) return {};
  std::string text = fmt::format(
      "#define __DAV_{0}__ 1\n#define __DAV_C220_{0}__ 1\n#define g_coreType (::AscendC::{1})\n",
      kind == BuildFor::cube ? "CUBE" : "VEC", kind == BuildFor::cube ? "AIC" : "AIV");
  for (const char* core : {"AIC", "AIV"}) {
    text += fmt::format(
        "#undef ASCEND_IS_{0}\n#define ASCEND_IS_{0} constexpr(g_coreType == ::AscendC::{0})\n",
        core);
  }
  return text;
}

/// A folder of headers is taken for a template library unless it holds one of the sources.
Words library_folders(const AscendSources& sources) {
  Words folders;
  for (const fs::path& given : sources.include) {
    const auto holds = [folder = fs::weakly_canonical(given) / ""](const fs::path& file) {
      return fs::weakly_canonical(file).string().starts_with(folder.string());
    };
    if (std::ranges::none_of(sources.files, holds))
      folders.push_back((fs::absolute(given) / "").lexically_normal());
  }
  return folders;
}

/// One shared object of a program.
class ProgramBuild {
 public:
  ProgramBuild(const AscendSources& sources, const std::vector<SourceSurvey>& surveys,
               BuildFor kind)
      : sources_(sources), surveys_(surveys), kind_(kind) {
    options_.entry = sources.entry;
    options_.library_folders = library_folders(sources);
    options_.tiling_key = sources.tiling_key;
    options_.is_operators_host = sources.is_operators_host;
    options_.launches_by_name = std::ranges::any_of(surveys, &SourceSurvey::launches_by_name);
    options_.drops_host_code =
        !sources.entry.empty() && std::ranges::any_of(surveys, [](const SourceSurvey& survey) {
          return std::ranges::any_of(survey.missing_headers, is_of_a_framework);
        });
    // The user's macros come after the prelude, which was compiled without them.
    std::set<std::string> names;
    for (const std::string& definition : sources.define) {
      const std::size_t equals = definition.find('=');
      names.insert(definition.substr(0, equals));
      macros_ += fmt::format("#define {} {}\n", definition.substr(0, equals),
                             equals == std::string::npos ? "1" : definition.substr(equals + 1));
    }
    if (names.contains("HAVE_WORKSPACE"))
      options_.workspace_from_end = names.contains("HAVE_TILING") ? 2 : 1;

    for (const fs::path& file : sources.files)
      files_.push_back(fs::canonical(fs::absolute(file).parent_path()) / file.filename());
    for (const fs::path& folder : header_folders()) {
      includes_.push_back("-I" + folder.string());
      if (fs::exists(folder / "tiksim/ascendc/sdk"))
        includes_.push_back("-I" + (folder / "tiksim/ascendc/sdk").string());
    }
    for (const fs::path& folder : sources.include)
      includes_.push_back("-I" + fs::absolute(folder).lexically_normal().string());
  }

  fs::path shared_object() {
    // The library holds the token pass, and its headers are hidden in the prelude.
    const std::string settings = fmt::format(
        "{} {} {} {} {} {} {}", fs::last_write_time(library_file()).time_since_epoch().count(),
        fmt::join(compiler_ + includes_ + users_flags_, " "), fmt::join(files_, "\n"),
        macros_ + sources_.preamble, sources_.entry, static_cast<int>(kind_),
        fs::last_write_time(prelude_ + ".gch", ignored_).time_since_epoch().count());
    return build_once(settings, [this](const fs::path& output) { return build(output); });
  }

 private:
  struct Compiled {
    fs::path object;
    Words read;
    Words entries;
  };

  void run_compiler(const Words& words, const fs::path& source) const {
    const ProgramResult compiler = run_program(compiler_ + words + users_flags_);
    InterruptGuard::check();
    if (!compiler.succeeded) {
      throw RequestError(
          fmt::format("cannot compile '{}':\n{}", source.string(), digest_errors(compiler.output)));
    }
  }

  Compiled compile(std::size_t index, const fs::path& folder) const {
    const std::string& source = files_[index];
    const std::string stem = folder / std::to_string(index);
    const bool on_device = surveys_[index].has_device_code && !sources_.is_operators_host;
    const Words headers = on_device ? Words{"-include", prelude_, "-include", folder / "device.h"}
                                    : Words{"-include", folder / "host.h"};
    const Words checks = on_device ? Words{} : Words{"-fno-sanitize=kernel-address"};
    // Without the tracking of macros, no line marker lands in the middle of a launch.
    run_compiler(includes_ + headers + checks +
                     Words{"-I" + folder.string(), "-E", "-fpch-preprocess",
                           "-ftrack-macro-expansion=0", "-MMD", "-MT", "kernel", "-MF", stem + ".d",
                           "-x", "c++", source, "-o", stem + ".ii"},
                 sources_.files[index]);

    ascendc::Translation translation =
        ascendc::translate(read_text(stem + ".ii", kMaxSourceBytes), options_);
    write_file(stem + ".ii", {translation.text});
    // Host code of an operator runs once, so only the time to compile it counts.
    const Words effort = sources_.is_operators_host ? Words{"-O0"} : Words{};
    run_compiler(checks + effort +
                     Words{"-fmax-errors=40", "-fdiagnostics-plain-output", "-c", stem + ".ii",
                           "-o", stem + ".o"},
                 sources_.files[index]);

    Words read = prerequisites(stem + ".d");
    std::erase_if(read, [&](const std::string& file) {
      return file.starts_with(folder.string()) || file.starts_with(prelude_);
    });
    return {stem + ".o", std::move(read), std::move(translation.entries)};
  }

  Words build(const fs::path& output) const {
    const fs::path folder = output.parent_path();
    write_file(folder / "host.h",
               {macros_, sources_.is_operators_host ? "#include <host/operator.h>\n" : ""});
    write_file(folder / "device.h", {core_kind_macros(kind_), macros_, sources_.preamble});
    for (const SourceSurvey& survey : surveys_) {
      for (const std::string& header : survey.missing_headers) {
        if (const std::string_view ours = stand_in_for(header); !ours.empty())
          write_file(folder / header, {fmt::format("#include <{}>\n", ours)});
        if (options_.drops_host_code && is_of_a_framework(header))
          write_file(folder / header, {""});
      }
      for (const std::string& name : survey.launch_headers) {
        write_file(folder / ("aclrtlaunch_" + name + ".h"),
                   {fmt::format(
                       "#include \"acl/acl.h\"\n#define aclrtlaunch_{0} ACLRT_LAUNCH_KERNEL({0})\n",
                       name)});
      }
    }

    Words link{"-shared", "-Wl,-Bsymbolic,--wrap=exit", "-fno-sanitize=kernel-address", "-o",
               output};
    // The vendor's build puts these files into several libraries, so they may repeat a function.
    if (sources_.is_operators_host) link.emplace_back("-Wl,--allow-multiple-definition");
    for (const char* hook : {"handle_no_return", "before_dynamic_init", "after_dynamic_init"})
      link.push_back(fmt::format("-Wl,--wrap=__asan_{}", hook));
    for (const char* size : {"1", "2", "4", "8", "16", "N"})
      link.push_back(
          fmt::format("-Wl,--wrap=__asan_load{0}_noabort,--wrap=__asan_store{0}_noabort", size));

    Words read;
    Words entries;
    const std::size_t at_once = std::max(1U, std::thread::hardware_concurrency());
    std::vector<std::future<Compiled>> jobs;
    for (std::size_t done = 0; done < surveys_.size(); ++done) {
      while (jobs.size() < std::min(done + at_once, surveys_.size())) {
        jobs.push_back(
            std::async(std::launch::async, &ProgramBuild::compile, this, jobs.size(), folder));
      }
      const Compiled compiled = jobs[done].get();
      link.push_back(compiled.object);
      read = read + compiled.read;
      entries = entries + compiled.entries;
    }
    const std::string wanted = sources_.entry.substr(0, sources_.entry.find('<'));
    if (!wanted.empty() && std::ranges::count(entries, wanted) == 0)
      throw RequestError(unknown_name_message("entry", wanted, entries));
    run_compiler(link, sources_.files.front());
    return read;
  }

  const AscendSources& sources_;
  const std::vector<SourceSurvey>& surveys_;
  BuildFor kind_;
  /// The token pass and the checks of pointers rely on GCC.
  Words compiler_ = Words{"g++"} + split(TIKSIM_ASCENDC_FLAGS, ' ');
  Words users_flags_ = words_of_variable("TIKSIM_CXXFLAGS");  // Last, for libraries to link.
  std::string prelude_ = library_file().parent_path() / "tiksim/prelude.h";
  Words files_;  // By their full paths.
  Words includes_;
  std::string macros_;
  ascendc::TranslateOptions options_;
  std::error_code ignored_;
};

std::vector<SourceLine> lines_at(std::span<const void* const> codes, const AscendBuild& build) {
  CrashStack stack;
  for (const void* code : codes) {
    Dl_info info{};
    if (dladdr(code, &info) != 0 &&
        (info.dli_fname == build.for_vector || info.dli_fname == build.for_cube))
      stack.add(reinterpret_cast<std::uintptr_t>(code), info);
  }
  std::vector<SourceLine> lines;
  for (const Location& location : locations_of(stack, stack.offsets.size()))
    lines.push_back({location.file, location.line});
  return lines;
}

}  // namespace

bool is_ascendc(const AscendSources& sources) {
  return std::ranges::any_of(sources.files, [&](const fs::path& file) {
    const SourceSurvey found = survey(file, sources.include);
    return found.has_device_code || found.uses_runtime || found.launches_by_name;
  });
}

AscendBuild compile_ascendc(const AscendSources& sources) {
  std::vector<SourceSurvey> surveys;
  surveys.reserve(sources.files.size());
  for (const fs::path& file : sources.files) surveys.push_back(survey(file, sources.include));
  const auto build_for = [&](BuildFor kind) {
    return ProgramBuild(sources, surveys, kind).shared_object();
  };
  if (sources.is_operators_host || std::ranges::none_of(surveys, &SourceSurvey::asks_core_kind)) {
    const fs::path both = build_for(BuildFor::both);
    return {both, both, library_folders(sources)};
  }
  return {build_for(BuildFor::vector), build_for(BuildFor::cube), library_folders(sources)};
}

const ascendc::Module& load_ascendc(const AscendBuild& build, const std::string& source) {
  static std::map<fs::path, ascendc::Module> loaded;
  if (const auto found = loaded.find(build.for_vector); found != loaded.end()) return found->second;

  ascendc::Module module;
  void* handle = open_shared_object(build.for_vector, source);
  module.vector_build = module.cube_build = std::exchange(ascendc::registrations(), {});
  if (build.for_cube != build.for_vector) {
    open_shared_object(build.for_cube, source);
    module.cube_build = std::exchange(ascendc::registrations(), {});
  }
  module.main = reinterpret_cast<decltype(module.main)>(dlsym(handle, "main"));
  module.lines_at = [build](std::span<const void* const> codes) { return lines_at(codes, build); };
  module.library_folders = build.library_folders;
  return loaded[build.for_vector] = std::move(module);
}

}  // namespace tiksim
