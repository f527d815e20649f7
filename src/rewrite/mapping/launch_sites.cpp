#include "rewrite/mapping/launch_sites.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "rewrite/tree/build.hpp"
#include "rewrite/tree/print.hpp"

namespace ww::rewrite {
namespace {

using Parts = std::vector<Part>;

/// The text of a token; a child or the end has none.
std::string_view text_at(const Parts& parts, size_t at) {
  return at < parts.size() ? std::string_view(parts[at].token.text) : "";
}

/// Where each item ends, in the list that opens at `open`: at a comma, and lastly at the closing bracket.
std::vector<size_t> item_ends(const Parts& parts, size_t open) {
  std::vector<size_t> ends;
  int depth = 0;
  for (size_t at = open; at < parts.size(); ++at) {
    const std::string_view text = text_at(parts, at);
    if (text == "(" || text == "[" || text == "{" || text == "<<<") ++depth;
    if (text == ")" || text == "]" || text == "}" || text == ">>>") --depth;
    if (depth == 0 || (depth == 1 && text == ",")) ends.push_back(at);
    if (depth == 0) break;
  }
  return ends;
}

size_t after_template_arguments(const Parts& parts, size_t at) {
  if (text_at(parts, at) != "<") return at;
  for (int depth = 0; at < parts.size(); ++at) {
    const std::string_view text = text_at(parts, at);
    depth += static_cast<int>(text == "<") - static_cast<int>(text == ">") - 2 * static_cast<int>(text == ">>");
    if (depth <= 0) break;
  }
  return at + 1;
}

class Updater {
 public:
  explicit Updater(const Draft& draft) : draft_(draft) {}

  /// Updates what follows the kernel's name, which is at `name`.
  void update(Parts& parts, size_t name) const {
    const size_t open = after_template_arguments(parts, name + 1);
    if (text_at(parts, open) == "<<<") {
      update_launch(parts, open);
    } else if (text_at(parts, open) == "(") {
      add_parameters(parts, open);
    }
  }

 private:
  static Parts::iterator at(Parts& parts, size_t index) { return parts.begin() + static_cast<ptrdiff_t>(index); }

  static void append_to_list(Parts& parts, size_t open, const std::string& items) {
    size_t close = item_ends(parts, open).back();
    if (items.empty()) return;
    if (close == open + 2 && text_at(parts, open + 1) == "void") parts.erase(at(parts, --close));
    parts.insert(at(parts, close), close == open + 1 ? items.substr(2) : items);
  }

  void add_parameters(Parts& parts, size_t open) const {
    const auto is_default = [](const Part& part) { return part.token.text == "="; };
    if (!draft_.added_arguments.empty() &&
        std::any_of(at(parts, open), at(parts, item_ends(parts, open).back()), is_default)) {
      draft_.refuse(draft_.kernel()->line, "parameters cannot be added after default arguments");
    }
    std::string parameters;
    for (const AddedArgument& argument : draft_.added_arguments) {
      parameters += ", unsigned " + argument.name;
    }
    append_to_list(parts, open, parameters);
  }

  void update_launch(Parts& parts, size_t open) const {
    const std::vector<size_t> ends = item_ends(parts, open);
    if (ends.size() < 2 || text_at(parts, ends.back() + 1) != "(") {
      draft_.refuse(draft_.kernel()->line, "a launch of the kernel in this file cannot be read");
    }
    const auto start_of = [&](size_t item) { return (item == 0 ? open : ends[item - 1]) + 1; };
    const auto code_at = [&](size_t item) {
      return print_bare(*make_node(Kind::expression, Parts(at(parts, start_of(item)), at(parts, ends[item]))));
    };
    const HostLaunch host{fmt::format("dim3({})", code_at(0)), ends.size() > 2 ? "(" + code_at(2) + ")" : "0"};

    std::string arguments;
    for (const AddedArgument& argument : draft_.added_arguments) {
      arguments += ", " + code_of(argument, draft_.mapping, host);
    }
    append_to_list(parts, ends.back() + 1, arguments);
    const std::array<std::string, 3> items = {new_grid_code(draft_.mapping, host), new_block_code(draft_.mapping),
                                              new_shared_bytes_code(draft_.mapping, host)};
    for (size_t item = std::min(items.size(), ends.size()); item-- > 0;) {
      if (items[item].empty()) continue;
      parts[start_of(item)] = Token{.lead = parts[start_of(item)].token.lead, .text = items[item]};
      parts.erase(at(parts, start_of(item) + 1), at(parts, ends[item]));
    }
  }

  const Draft& draft_;
};

}  // namespace

NodePtr update_launch_sites(const NodePtr& file, const Draft& draft) {
  const Updater updater(draft);
  Node updated = *file;
  for (size_t i = 0; i < updated.parts.size(); ++i) {
    const Part& part = updated.parts[i];
    if (part.node && part.node->op == kKernelFunction) {
      Node kernel = *part.node;
      updater.update(kernel.parts, 0);
      updated.parts[i].node = share(std::move(kernel));
    } else if (!part.node && part.token.text == draft.source->kernel_name) {
      if (draft.source->is_overloaded)
        draft.refuse(draft.kernel()->line, "other kernels have this name, and their launches cannot be told apart");
      updater.update(updated.parts, i);
    }
  }
  return share(std::move(updated));
}

}  // namespace ww::rewrite
