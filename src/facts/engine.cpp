#include "facts/engine.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <utility>

#include "base/absolute_path.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace ww::facts {
namespace {

using nlohmann::json;

/// Loading the facts is ours to answer for, and not the query's.
constexpr double kSecondsToStart = 600;

Path engine_program() {
  Path program = program_folder() / "prolog" / "warpwright-prolog";
  if (std::filesystem::exists(program)) return program;
  throw Fault("there is no prolog/warpwright-prolog beside this program", "Unpack the whole archive.");
}

std::string fix_for(const json& reply) {
  if (!reply.contains("unknown")) return "";
  const std::string close = suggest(reply["unknown"].get<std::string>(), reply["known"]);
  return close.starts_with("Did you mean") ? close
                                           : "`about(Word, Meaning)` lists the ontology's words: docs/queries.md.";
}

}  // namespace

Engine::Engine(const Facts& facts, Limits limits) : limits_(limits) {
  write_file(scratch_.path() / "facts", facts.packed());
  start();
}

Engine::~Engine() {
  stop();
}

void Engine::start() {
  const std::vector<std::string> command = {engine_program(), scratch_.path() / "facts", std::to_string(limits_.bytes)};
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Fault("cannot make a socket for Prolog");
  channel_ = ends[0];
  child_ = std::make_unique<ChildProcess>(command, ends[1], scratch_.path() / "errors");
  close(ends[1]);
  read_line(kSecondsToStart);
  std::ranges::for_each(setting_up_, [&](const auto& step) { request(step.first, step.second); });
}

void Engine::stop() {
  if (channel_ >= 0) close(std::exchange(channel_, -1));
  child_.reset();
}

void Engine::refuse_memory() {
  stop();
  throw Unsupported(fmt::format("Prolog needed more than {} MiB of memory", limits_.bytes >> 20),
                    "Look for a rule that calls itself for ever, or raise --memory.");
}

void Engine::report_end() {
  const int status = child_->wait();
  const std::string errors(trim(try_read_file(scratch_.path() / "errors").value_or("")));
  if (errors.find("memory") != std::string::npos || errors.find("alloc") != std::string::npos) refuse_memory();
  stop();
  throw Fault(fmt::format("Prolog ended with status {}. {}", status, errors));
}

std::string Engine::read_line(double seconds) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point began = Clock::now();
  std::string line;
  std::array<char, 1 << 16> buffer{};
  while (!line.ends_with('\n')) {
    const double left = seconds - std::chrono::duration<double>(Clock::now() - began).count();
    if (left <= 0) {
      stop();
      throw Unsupported(fmt::format("Prolog took more than {:g} s", seconds),
                        "Table a rule that recurses, or raise --timeout.");
    }
    pollfd waited = {channel_, POLLIN, 0};
    if (poll(&waited, 1, static_cast<int>(1000 * std::min(left, 1.0)) + 1) <= 0) continue;
    const ssize_t count = read(channel_, buffer.data(), buffer.size());
    if (count <= 0) report_end();
    line.append(buffer.data(), count);
    if (line.size() > limits_.bytes) refuse_memory();
  }
  return line;
}

json Engine::request(std::string_view verb, const std::string& text) {
  if (!child_) start();
  const std::string line =
      json{{"do", verb}, {"with", text}}.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
  if (std::cmp_not_equal(send(channel_, line.data(), line.size(), MSG_NOSIGNAL), line.size())) report_end();
  json reply = json::parse(read_line(limits_.seconds));
  if (reply.contains("out_of_memory")) refuse_memory();
  if (reply.contains("error")) throw BadInput(reply["error"], fix_for(reply));
  for (const std::string warning : reply["warnings"]) {
    if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
  }
  return reply;
}

json Engine::set_up(std::string_view verb, const Path& file) {
  // A file that cannot be read gets the system's reason.
  read_file(file);
  json reply = request(verb, absolute_path(file));
  setting_up_.emplace_back(verb, absolute_path(file));
  return reply;
}

void Engine::import_turtle(const Path& file) {
  try {
    set_up("import", file);
  } catch (const BadInput& error) {
    const bool is_named = std::string_view(error.what()).find(file.filename().string()) != std::string_view::npos;
    throw BadInput((is_named ? "" : display_path(file) + ": ") + error.what(), error.fix());
  }
}

std::vector<std::string> Engine::load_rules(const Path& file) {
  return set_up("load", file)["queries"];
}

Answer Engine::ask(const std::string& goal) {
  json reply = request("ask", goal);
  return {goal, reply["columns"], std::move(reply["rows"]), reply["shown"]};
}

Lint Engine::lint() {
  const json reply = request("lint", "");
  Lint lint;
  for (const json& row : reply["checks"]) {
    const Check& check = lint.checks.emplace_back(row[0], row[1], row[2]);
    if (is_among(check.level, {"error", "warning", "note"})) continue;
    throw BadInput(fmt::format("the check `{}` has the level `{}`", check.name, check.level),
                   "Give error, warning or note.");
  }
  for (const json& row : reply["findings"]) {
    const std::string name = row[0];
    if (std::ranges::count(lint.checks, name, &Check::name) == 0) lint.checks.push_back({name, "warning", name});
    lint.findings.push_back(
        {row[2].get<std::string>(), row[3], row[4], *std::ranges::find(lint.checks, name, &Check::name), row[1]});
  }
  // The instances of a template share their places.
  const auto key = [](const Finding& each) { return std::tie(each.file, each.line, each.column, each.check.name); };
  std::ranges::stable_sort(lint.findings, {}, key);
  lint.findings.erase(std::ranges::unique(lint.findings, {}, key).begin(), lint.findings.end());
  return lint;
}

std::string Engine::turtle() {
  return request("export", "")["turtle"];
}

}  // namespace ww::facts
