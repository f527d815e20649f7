// libFuzzer's entry, for the parser that $PARSER names. A parser may take its input or refuse it with an Error of ours.
// Any other exception is a crash. run.py drives it.

#include <fmt/format.h>

#include <cstdlib>
#include <map>

#include "base/cache.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "baseline/baseline.hpp"
#include "capture/folder.hpp"
#include "capture/kernel_name.hpp"
#include "compare/counter_files.hpp"
#include "compare/measurements.hpp"
#include "compare/nsight.hpp"
#include "explore/tree_file.hpp"
#include "facts/gimple.hpp"
#include "fit/fitting.hpp"
#include "harness.hpp"
#include "header_formats.hpp"
#include "launch/image_file.hpp"
#include "launch/npy.hpp"
#include "machine/what_if.hpp"
#include "messages.hpp"
#include "project/listed_build.hpp"
#include "project/nvcc_command.hpp"
#include "project/parameter_names.hpp"
#include "remote/destination.hpp"
#include "remote/parcel.hpp"
#include "rewrite/clang/tokens.hpp"
#include "rewrite/host/includes.hpp"
#include "rewrite/host/mentions.hpp"
#include "rewrite/recipe.hpp"
#include "runtime.hpp"
#include "sass/fatbin.hpp"
#include "sass/listing.hpp"
#include "sass/program.hpp"
#include "space/problem.hpp"
#include "tune/parameters.hpp"

namespace ww::bench {
namespace {

void make_ends_of(const Fill& fill, uint64_t count, size_t element_bytes) {
  if (fill.is_zero() || count == 0) return;
  std::vector<std::byte> elements(element_bytes * std::min<uint64_t>(count, 64));
  fill.generate(0, elements.size() / element_bytes, elements.data());
  if (count < 100'000) fill.generate(count - 1, 1, elements.data());
}

void launch_file(const std::string& input) {
  const LaunchFile launch = read_launch_file(as_file(input));
  for (const Argument& argument : launch.args) {
    make_ends_of(argument.fill, argument.count, size_of(argument.type));
  }
  format_launch_file(launch, std::filesystem::current_path());
}

void memory_file(const std::string& input) {
  for (const MemoryImage::Piece& piece : read_image(as_file(input)).pieces) {
    const size_t element_bytes = size_of(piece.region.type);
    make_ends_of(piece.contents, piece.region.size / element_bytes, element_bytes);
  }
}

/// The other JSON files that Warpwright writes and reads back.
void saved_file(const std::string& input) {
  static const Machine kMachine = load_machine("h100");
  const Path path = as_file(input);
  unless_refused([&] { baseline::read_baseline(path); });
  unless_refused([&] { fit::read_model(path); });
  unless_refused([&] { explore::TreeFile(path).find("", ""); });
  unless_refused([&] { capture::profile_capture(path, "no such kernel", kMachine, {}); });
}

void machine_file(const std::string& input) {
  static const Machine kMachine = load_machine("h100");
  unless_refused([&] { what_if(kMachine, {input}); });
  builtin_machine_for(input);
  load_any_machine(as_file(input, "./input.toml"));
}

void fatbin(const std::string& input) {
  sass::find_fatbins(input);
  for (const sass::FatbinEntry& entry : sass::read_fatbin(input)) {
    entry.target();
    entry.content();
  }
}

void listing(const std::string& input) {
  for (const auto& [symbol, function] : sass::parse_functions(input)) {
    sass::parse_listing(input, symbol);
  }
}

void recipe(const std::string& input) {
  unless_refused([&] { tune::parse_parameter(input); });
  const std::string printed = to_string(rewrite::parse_recipe(input));
  if (to_string(rewrite::parse_recipe(printed)) != printed) std::abort();
}

void expression(const std::string& input) {
  unless_refused([&] {
    const fit::Formula formula(input);
    formula.evaluate(std::vector(formula.parameters().size(), 2.0), std::vector(formula.features().size(), 3.0));
  });
  const space::List values = {space::Value(int64_t{7}), space::Value(int64_t{-2})};
  space::Expression(input, "input:1", {.variables = {"a", "b"}}).evaluate(values);
}

void tuning_space(const std::string& input) {
  const space::Problem problem(as_file(input), std::nullopt);
  if (problem.space().combinations() > 1000) return;
  for (const space::Configuration& configuration : select_configurations(problem.space(), 3, 1).configurations) {
    problem.launch_of(configuration);
  }
}

void tables(const std::string& input) {
  const Path path = as_file(input);
  unless_refused([&] { compare::read_measurements(path, {"a", "b"}, ""); });
  unless_refused([&] { compare::read_nsight_csv(path); });
  unless_refused([&] { compare::read_counter_file(path); });
  unless_refused([&] { fit::read_table(path); });
}

void nvcc_options(const std::string& input) {
  as_file(input, "compile_commands.json");
  unless_refused([] { project::listed_build_of("app.cu"); });
  project::NvccCommand command(project::split_words(input));
  command.fit(90);
  for (const std::string& source : command.sources()) {
    command.output_for(source);
    command.source_build(source);
  }
}

void gimple(const std::string& input) {
  for (const facts::GimpleFunction& function : facts::parse_gimple(input)) {
    variables_in_ssa(function);
    live_variables(function);
  }
}

/// Its first line and the rest are two kernels' names, or a place for --on and an option for it. All of it is also
/// what a parcel holds.
void names(const std::string& input) {
  const size_t line_end = std::min(input.find('\n'), input.size());
  const std::string first = input.substr(0, line_end);
  const std::string rest(trim(input.substr(line_end)));
  capture::KernelName(first).fits(capture::KernelName(rest));
  remote::size_after(input);
  remote::unseal(fmt::format("warpwright-parcel 1 {} {}\n{}", input.size(), digest({input}), input));
  remote::parse_destination(first, rest.empty() ? std::vector<std::string>() : std::vector{rest});
}

/// What we read of a source without Clang's parser.
void source(const std::string& input) {
  std::vector<project::ParameterType> types(3);
  project::read_parameter_names(input, "k", types);
  std::string text = input;
  rewrite::insert_at_top(text, "#include <new>");
  const rewrite::Parts parts = rewrite::read_tokens(input)->parts;
  for (const rewrite::Mention& mention : rewrite::find_mentions(parts, "k")) {
    if (mention.kind != rewrite::Mention::Kind::launch) continue;
    const rewrite::List sizes(parts, mention.open);
    for (size_t item = 0; item < sizes.ends.size(); ++item) {
      rewrite::read_size(sizes.item(parts, item), parts);
    }
  }
}

using Parser = void (*)(const std::string&);

Parser chosen_parser() {
  const std::map<std::string, Parser> parsers = {
      {"cubin", [](const std::string& input) { sass::Cubin(input).kernels_named("k"); }},
      {"expression", expression},
      {"fatbin", fatbin},
      {"gimple", gimple},
      {"graph", [](const std::string& input) { read_as_graph(as_file(input), as_file(input, "input.graph")); }},
      {"launch", launch_file},
      {"listing", listing},
      {"machine", machine_file},
      {"memory", memory_file},
      {"names", names},
      {"npy", [](const std::string& input) { parse_npy(input, "input"); }},
      {"options", nvcc_options},
      {"recipe", recipe},
      {"region", [](const std::string& input) { read_as_region(input); }},
      {"reports", read_as_report},
      {"requests", read_as_request},
      {"runtime", serve_damaged_requests},
      {"saved", saved_file},
      {"source", source},
      {"space", tuning_space},
      {"tables", tables},
  };
  return parsers.at(environment("PARSER").value_or(""));
}

}  // namespace
}  // namespace ww::bench

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const ww::bench::Parser kParser = ww::bench::chosen_parser();
  ww::bench::unless_refused([&] { kParser(std::string(data, size)); });
  return 0;
}
