#include "serve/routes.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/cache.hpp"
#include "explore/tree_json.hpp"
#include "report/inspection.hpp"
#include "serve/request.hpp"

namespace ww::serve {
namespace {

using report::Json;

std::string compact(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// The numbers in a path are a kernel, a node, and then most often a GPU.
struct Question {
  Session& session;
  std::vector<size_t> numbers;
  const std::optional<std::string>& body;

  size_t kernel() const { return numbers.at(0); }
  size_t node() const { return numbers.at(1); }
  const report::Target& target() const { return session.gpu(numbers.at(2)); }
  const Machine& machine() const { return target().machine; }
  explore::Exploration& exploration() const { return session.exploration(kernel()); }

  std::string text(const char* key) const { return text_in(body.value_or(""), key); }

  std::string steps() const {
    constexpr size_t kLongestRecipe = 4096;
    std::string recipe = text("steps");
    if (recipe.size() > kLongestRecipe) throw BadInput(fmt::format("a recipe has at most {} letters", kLongestRecipe));
    return recipe;
  }
};

std::string describe_session(const Question& question) {
  const Session& session = question.session;
  Json json = report::vocabulary_json();
  json.update({{"title", session.input().title},
               {"notes", session.input().notes},
               {"tree_file", session.file() != nullptr ? display_path(session.file()->path()) : ""},
               {"gpus", Json::array()},
               {"kernels", Json::array()}});
  for (const report::Target& gpu : session.gpus()) {
    json["gpus"].push_back({{"id", gpu.machine.id}, {"name", gpu.machine.name}, {"trust", describe_target(gpu)}});
  }
  for (const Kernel& kernel : session.input().kernels) {
    json["kernels"].push_back({{"name", kernel.name},
                               {"problem", kernel.problem},
                               {"time_us", kernel.time_us},
                               {"launches", kernel.launches}});
  }
  return compact(json);
}

std::string await_tree(const Question& question) {
  constexpr std::array<const char*, 6> kPhases = {"none", "running", "stopping", "cancelled", "finished", "failed"};
  const explore::Exploration& exploration = question.exploration();
  const uint64_t revision = question.session.changes().await_other_than(question.numbers.at(1));
  // The nodes are taken after the search's state, so that they include its winner.
  const SearchState search = question.session.searcher().state();
  return compact({{"revision", revision},
                  {"failure_to_save", exploration.failure_to_save()},
                  {"nodes", report::nodes_json(exploration.tree().nodes)},
                  {"search",
                   {{"phase", kPhases.at(static_cast<size_t>(search.phase))},
                    {"kernel", search.kernel},
                    {"from", search.from},
                    {"winner", search.winner ? Json(*search.winner) : Json()},
                    {"rejections", search.rejections},
                    {"problem", search.problem ? report::problem_json(*search.problem) : Json()}}}});
}

std::string show_code(const Question& question) {
  return compact(report::code_json(*question.exploration().code_of(question.node())));
}

std::string show_detail(const Question& question) {
  explore::Exploration& exploration = question.exploration();
  const std::string key = exploration.key_of(question.node(), question.machine());
  if (std::optional<std::string> known = cache_read("inspection", key)) return std::move(*known);
  const explore::Inspection inspection = exploration.inspect(question.node(), question.machine());
  std::string json = compact(inspection_json(inspection, *exploration.code_of(question.node()), question.target()));
  cache_write("inspection", key, json);
  return json;
}

std::string predict(const Question& question) {
  return compact({{"time_us", question.exploration().predict(question.node(), question.machine())}});
}

std::string list_targets(const Question& question) {
  return compact(report::targets_json(explore::targets_of(question.exploration().code_of(question.node())->variant())));
}

std::string list_offers(const Question& question) {
  const rewrite::Variant variant = question.exploration().code_of(question.node())->variant();
  const std::vector<explore::Target> targets = explore::targets_of(variant);
  const size_t target = question.numbers.at(2);
  if (target >= targets.size()) throw BadInput(fmt::format("there is no target {}", target));
  return compact(report::offers_json(tried(targets[target].offers, variant)));
}

std::string export_node(const Question& question) {
  return compact(
      report::export_json(question.session.export_of(question.kernel(), question.node(), question.machine())));
}

std::string preview(const Question& question) {
  return compact({{"time_us", question.exploration().preview(question.node(), question.steps(), question.machine())}});
}

std::string apply_steps(const Question& question) {
  return compact({{"node", question.exploration().apply(question.node(), question.steps(), question.machine().arch)}});
}

std::string edit(const Question& question) {
  const explore::Edit change = {question.text("file"), question.text("text")};
  return compact({{"node", question.exploration().edit(question.node(), change, question.machine().arch)}});
}

std::string start_search(const Question& question) {
  question.session.searcher().start(question.exploration(), question.kernel(), question.node(), question.machine());
  return "{}";
}

std::string cancel_search(const Question& question) {
  question.session.searcher().cancel();
  return "{}";
}

struct Route {
  std::string_view name;
  size_t numbers = 0;
  bool has_body = false;
  std::string (*answer)(const Question&) = nullptr;
};

constexpr std::array<Route, 13> kRoutes = {{
    {"session", 0, false, describe_session},
    {"tree", 2, false, await_tree},
    {"code", 2, false, show_code},
    {"detail", 3, false, show_detail},
    {"time", 3, false, predict},
    {"targets", 2, false, list_targets},
    {"offers", 3, false, list_offers},
    {"export", 3, false, export_node},
    {"preview", 3, true, preview},
    {"apply", 3, true, apply_steps},
    {"edit", 3, true, edit},
    {"tune", 3, true, start_search},
    {"cancel", 0, true, cancel_search},
}};

std::string answer_of(const Error& error) {
  return compact({{"error", report::problem_json(error)}});
}

}  // namespace

std::optional<std::string> answer(Session& session, std::string_view path, const std::optional<std::string>& body) {
  const std::optional<RequestPath> read = read_path(path);
  if (!read) return std::nullopt;
  const auto* const route = std::ranges::find(kRoutes, read->route, &Route::name);
  if (route == kRoutes.end() || route->numbers != read->numbers.size() || route->has_body != body.has_value()) {
    return std::nullopt;
  }
  try {
    return route->answer({session, read->numbers, body});
  } catch (const Error& error) {
    return answer_of(error);
  } catch (const std::exception& error) {
    return answer_of(Fault(std::string("internal error: ") + error.what(), "Please report it, with the input."));
  }
}

}  // namespace ww::serve
