#include "rewrite/mapping/realise.hpp"

#include <fmt/format.h>

#include "rewrite/mapping/indices.hpp"
#include "rewrite/mapping/launch_sites.hpp"
#include "rewrite/mapping/merge.hpp"
#include "rewrite/mapping/prepare.hpp"

namespace ww::rewrite {
namespace {

constexpr uint64_t kMostBlocksInYAndZ = 65535;
constexpr uint64_t kMostDynamicSharedBytes = 227 * 1024;

void check_launch(const Draft& draft) {
  const int line = draft.kernel()->line;
  for (int axis = 0; axis < 3; ++axis) {
    const uint64_t blocks = new_grid_size(draft.mapping, *draft.launch, axis);
    if (axis > 0 && blocks > kMostBlocksInYAndZ) {
      draft.refuse(line, fmt::format("the grid would have {} blocks along {}, and {} is the most", blocks,
                                     axis_name(axis), kMostBlocksInYAndZ));
    }
    if (draft.mapping.reshapable && blocks * draft.mapping.span(axis) > INT32_MAX) {
      draft.refuse(line,
                   fmt::format("the launch has too many threads along {} to number them with an int", axis_name(axis)));
    }
  }
  if (const uint64_t bytes = new_shared_bytes(draft.mapping, *draft.launch); bytes > kMostDynamicSharedBytes) {
    draft.refuse(line, fmt::format("the merged blocks need {} bytes of shared memory, which no GPU has", bytes),
                 "Use a smaller factor.");
  }
}

std::string explain(const Mapping& mapping) {
  const uint64_t copies = mapping.thread_copies() * mapping.block_copies();
  const std::string work = mapping.block_copies() == 1 ? fmt::format("Each thread does the work of {}.", copies)
                           : mapping.thread_copies() == 1
                               ? fmt::format("Each block does the work of {}.", copies)
                               : fmt::format("Each block does the work of {}, with 1/{} of the threads.",
                                             mapping.block_copies(), mapping.thread_copies());
  return fmt::format("// {} Launch with blocks of {}.", work, to_string(mapping.block));
}

}  // namespace

void realise(Draft& draft) {
  draft.realised_file = draft.file;
  draft.added_arguments.clear();
  if (draft.mapping.is_identity()) return;
  check_launch(draft);

  NodePtr kernel = draft.kernel();
  const Layout layout(*kernel);
  Names names(draft.source->names, kernel);
  for (const Argument& argument : draft.launch->args) {
    names.reserve(argument.name);
  }
  const Indices indices(draft.mapping, names);
  draft.added_arguments = indices.arguments();

  const bool coarsens = draft.mapping.coarsens();
  if (coarsens) kernel = with_child(kernel, Role::body, resolve_conditionals(kernel->child(Role::body), draft));
  Statements body = statements_of(indices.restore(kernel->child(Role::body)));
  Statements statements = indices.preamble(body, layout);
  if (coarsens) body = merge_copies(localise_parameters(body, names, draft), indices, layout, names, draft);
  statements.insert(statements.end(), body.begin(), body.end());
  if (coarsens && !statements.empty()) {
    const NodePtr first = placed(statements.front(), "");
    statements.front() = with_lead(first, "\n" + explain(draft.mapping) + first_token(*first).lead);
  }

  kernel = layout.with_body(kernel, Role::body, statements);
  const NodePtr file =
      map_children(draft.file, [&](const NodePtr& each) { return each->op == kKernelFunction ? kernel : each; });
  draft.realised_file = update_launch_sites(file, draft);
}

}  // namespace ww::rewrite
