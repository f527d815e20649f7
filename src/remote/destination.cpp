#include "remote/destination.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/number.hpp"
#include "base/text.hpp"

namespace ww::remote {
namespace {

constexpr std::string_view kScheme = "ssh://";
constexpr const char* kForms = "Give `slurm`, or `ssh://[USER@]HOST[:PORT][/path/to/warpwright]`.";

/// ssh would take a leading `-` for an option, and may paste a name into the shell command of a proxy.
std::string checked_name(std::string_view name, const char* what, std::string_view also_allowed) {
  const auto is_allowed = [&](unsigned char letter) {
    return std::isalnum(letter) != 0 || also_allowed.find(letter) != std::string_view::npos;
  };
  if (name.empty() || name.starts_with('-') || !std::ranges::all_of(name, is_allowed)) {
    throw BadInput(fmt::format("--on: {:?} is not the name of a {}", name, what), kForms);
  }
  return std::string(name);
}

std::string checked_port(std::string_view text) {
  if (number_in<uint16_t>(text).value_or(0) == 0) {
    throw BadInput(fmt::format("--on: {:?} is not a port", text), kForms);
  }
  return std::string(text);
}

SshHost parse_host(std::string_view text) {
  SshHost host;
  if (const size_t slash = text.find('/'); slash != std::string_view::npos) {
    const std::string path(text.substr(slash));
    // A command starts in the home folder.
    if (path != "/") host.program = path.starts_with("/~/") ? "." + path.substr(2) : path;
    text = text.substr(0, slash);
  }
  if (const size_t at = text.rfind('@'); at != std::string_view::npos) {
    host.user = checked_name(text.substr(0, at), "user", "._-@");
    text.remove_prefix(at + 1);
  }
  if (const size_t colon = text.rfind(':'); colon != std::string_view::npos && !text.ends_with(']')) {
    host.port = checked_port(text.substr(colon + 1));
    text = text.substr(0, colon);
  }
  const bool is_ipv6 = text.starts_with('[') && text.ends_with(']');
  host.name = is_ipv6 ? checked_name(text.substr(1, text.size() - 2), "host", ":.") : checked_name(text, "host", "._-");
  return host;
}

void check_sbatch_option(std::string_view option) {
  if (!option.starts_with('-') || option == "-" || option == "--") {
    throw BadInput(fmt::format("--sbatch: {:?} is not an option", option),
                   "Give each as one word, as in `--sbatch --partition=short` or `--sbatch gpu:--gres=gpu:1`.");
  }
  const std::string_view name = option.substr(0, option.starts_with("--") ? option.find('=') : 2);
  if (is_among(name, {"-a", "--array", "-J", "--job-name", "-o", "--output", "-e", "--error", "-D", "--chdir", "-M",
                      "--clusters", "-W", "--wait", "--wrap", "--test-only", "--requeue"})) {
    throw BadInput(fmt::format("--sbatch: {} would keep Warpwright from following its jobs", name),
                   "Leave it out. --jobs sets the size of an array.");
  }
}

}  // namespace

Destination parse_destination(const std::string& text, const std::vector<std::string>& sbatch_options) {
  Destination destination;
  destination.text = text;
  if (text.starts_with(kScheme)) {
    if (!sbatch_options.empty()) throw BadInput("--sbatch is only for `--on slurm`", "Leave it out.");
    destination.host = parse_host(std::string_view(text).substr(kScheme.size()));
  } else if (text != "slurm") {
    throw BadInput(fmt::format("--on: {:?} is not a place to work", text), kForms);
  }
  for (const std::string& given : sbatch_options) {
    const bool is_for_cpus = given.starts_with("cpu:");
    const bool is_for_gpus = given.starts_with("gpu:");
    const std::string option = is_for_cpus || is_for_gpus ? given.substr(given.find(':') + 1) : given;
    check_sbatch_option(option);
    if (!is_for_gpus) destination.cpu_options.push_back(option);
    if (!is_for_cpus) destination.gpu_options.push_back(option);
  }
  return destination;
}

}  // namespace ww::remote
