#include "rewrite/clang/parse.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Mangle.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "base/error.hpp"
#include "launch/launch.hpp"
#include "rewrite/clang/command.hpp"
#include "rewrite/clang/describe.hpp"

namespace ww::rewrite {
namespace {

struct Candidate {
  std::string symbol;
  std::string instance;
  std::string file;  ///< Empty for the main file.
  uint32_t most_threads = 0;
  std::vector<Sketch> functions;
};

struct ParseError {
  clang::SourceLocation location;  ///< Invalid if it has none, or if Clang gave up there.
  std::string message;
};

/// All that is kept of Clang's work. Nothing is thrown through Clang, which is built without exceptions.
struct Harvest {
  std::string kernel_name;
  std::string text;
  std::vector<Lexeme> lexemes;
  std::set<std::string> names;
  std::vector<Candidate> candidates;
  std::vector<ParseError> errors;
};

class ErrorKeeper : public clang::DiagnosticConsumer {
 public:
  explicit ErrorKeeper(std::vector<ParseError>& errors) : errors_(errors) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    if (level < clang::DiagnosticsEngine::Error) return;
    ParseError& error = errors_.emplace_back();
    if (diagnostic.hasSourceManager() && diagnostic.getLocation().isValid()) {
      const clang::PresumedLoc place = diagnostic.getSourceManager().getPresumedLoc(diagnostic.getLocation());
      error.message = display_path(place.getFilename()) + ":" + std::to_string(place.getLine()) + ": ";
      if (level != clang::DiagnosticsEngine::Fatal) error.location = diagnostic.getLocation();
    }
    llvm::SmallString<128> message;
    diagnostic.FormatDiagnostic(message);
    error.message += "Clang cannot read this source: " + message.str().str();
  }

 private:
  std::vector<ParseError>& errors_;
};

/// The functions and function templates of a scope and its namespaces, and the templates' instances.
void list_functions(const clang::DeclContext& scope, std::vector<const clang::FunctionDecl*>& functions) {
  for (const clang::Decl* declaration : scope.decls()) {
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
      list_functions(*llvm::cast<clang::DeclContext>(declaration), functions);
    } else if (const clang::FunctionDecl* function = declaration->getAsFunction()) {
      functions.push_back(function);
    }
    if (const auto* generic = llvm::dyn_cast<clang::FunctionTemplateDecl>(declaration)) {
      functions.insert(functions.end(), generic->spec_begin(), generic->spec_end());
    }
  }
}

class Harvester : public clang::ASTConsumer {
 public:
  Harvester(clang::Preprocessor& preprocessor, Harvest& harvest)
      : preprocessor_(preprocessor), files_(preprocessor.getSourceManager()), harvest_(harvest) {
    preprocessor.setTokenWatcher([this](const clang::Token& token) { record(token); });
  }

  void HandleTranslationUnit(clang::ASTContext& context) override {
    preprocessor_.setTokenWatcher(nullptr);
    std::vector<const clang::FunctionDecl*> functions;
    list_functions(*context.getTranslationUnitDecl(), functions);
    for (const clang::FunctionDecl* function : functions) {
      forgive_errors_in(*function);
    }
    if (!harvest_.errors.empty()) return;
    harvest_.text = files_.getBufferData(files_.getMainFileID());
    for (const auto& macro : preprocessor_.macros()) {
      harvest_.names.insert(macro.first->getName().str());
    }
    for (const clang::FunctionDecl* function : functions) {
      if (!function->isTemplated()) consider(*function);
    }
  }

 private:
  void record(const clang::Token& token) {
    if (token.isAnnotation() || token.isOneOf(clang::tok::eof, clang::tok::eod)) return;
    const clang::SourceLocation location = token.getLocation();
    if (!files_.isWrittenInMainFile(files_.getExpansionLoc(location))) return;
    const clang::CharSourceRange use = files_.getExpansionRange(location);
    Lexeme lexeme{location.getRawEncoding(), preprocessor_.getSpelling(token), files_.getFileOffset(use.getBegin())};
    lexeme.end = files_.getFileOffset(use.getEnd()) +
                 clang::Lexer::MeasureTokenLength(use.getEnd(), files_, preprocessor_.getLangOpts());
    lexeme.from_macro = location.isMacroID();
    lexeme.spaced = token.hasLeadingSpace() || token.isAtStartOfLine();
    const clang::SourceLocation written = files_.getSpellingLoc(location);
    lexeme.pasted = files_.isWrittenInScratchSpace(written) && !token.isLiteral();
    lexeme.written_at = files_.isWrittenInMainFile(written) ? files_.getFileOffset(written) : lexeme.end;
    if (token.isAnyIdentifier()) harvest_.names.insert(lexeme.text);
    harvest_.lexemes.push_back(std::move(lexeme));
  }

  /// Host functions and other kernels cannot be called from the kernel, and are only copied.
  void forgive_errors_in(const clang::FunctionDecl& function) {
    const clang::Stmt* body = function.doesThisDeclarationHaveABody() ? function.getBody() : nullptr;
    if (body == nullptr || function.hasAttr<clang::CUDADeviceAttr>() || function.isConstexpr() ||
        function.getNameAsString() == harvest_.kernel_name) {
      return;
    }
    const clang::SourceLocation first = files_.getExpansionLoc(body->getBeginLoc());
    const clang::SourceLocation last = files_.getExpansionLoc(body->getEndLoc());
    std::erase_if(harvest_.errors, [&](const ParseError& error) {
      return error.location.isValid() && first.isValid() && last.isValid() && first != last &&
             files_.isPointWithin(files_.getExpansionLoc(error.location), first, last);
    });
  }

  void consider(const clang::FunctionDecl& function) {
    if (!function.hasAttr<clang::CUDAGlobalAttr>() || !function.doesThisDeclarationHaveABody()) return;
    if (function.getNameAsString() != harvest_.kernel_name || !seen_.insert(&function).second) return;
    clang::ASTContext& context = function.getASTContext();
    Candidate candidate{.symbol = clang::ASTNameGenerator(context).getName(&function)};
    if (function.isTemplateInstantiation()) {
      llvm::raw_string_ostream name(candidate.instance);
      function.getNameForDiagnostic(name, context.getPrintingPolicy(), false);
    }
    const clang::SourceLocation place = files_.getExpansionLoc(function.getBody()->getBeginLoc());
    if (!files_.isWrittenInMainFile(place)) candidate.file = files_.getFilename(place);
    if (const auto* bounds = function.getAttr<clang::CUDALaunchBoundsAttr>()) {
      candidate.most_threads =
          static_cast<uint32_t>(bounds->getMaxThreads()->EvaluateKnownConstInt(context).getExtValue());
    }
    candidate.functions = describe_kernel(function);
    harvest_.candidates.push_back(std::move(candidate));
  }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& files_;
  Harvest& harvest_;
  std::set<const clang::FunctionDecl*> seen_;
};

class HarvestAction : public clang::ASTFrontendAction {
 public:
  explicit HarvestAction(Harvest& harvest) : harvest_(harvest) {}

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    return std::make_unique<Harvester>(compiler.getPreprocessor(), harvest_);
  }

 private:
  Harvest& harvest_;
};

Harvest run_clang(const ClangCommand& command, const std::string& kernel_name) {
  const auto in_memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  const auto overlay = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
  overlay->pushOverlay(in_memory);
  for (const auto& [path, content] : command.virtual_files) {
    in_memory->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(content));
  }
  const auto files = llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions(), overlay);

  Harvest harvest{.kernel_name = kernel_name};
  ErrorKeeper errors(harvest.errors);
  clang::tooling::ToolInvocation invocation(command.arguments, std::make_unique<HarvestAction>(harvest), files.get());
  invocation.setDiagnosticConsumer(&errors);
  invocation.run();
  return harvest;
}

/// `scale` from `image::scale<float>`.
std::string plain_name(const std::string& name) {
  const std::string qualified = name.substr(0, name.find('<'));
  return qualified.substr(qualified.rfind(':') + 1);
}

bool has_only_crlf(std::string_view text) {
  const size_t pairs = llvm::StringRef(text).count("\r\n");
  return pairs > 0 && std::cmp_equal(std::ranges::count(text, '\n'), pairs) &&
         std::cmp_equal(std::ranges::count(text, '\r'), pairs);
}

}  // namespace

ParsedFile parse_file(const LaunchFile& launch) {
  const bool is_mangled = launch.kernel.starts_with("_Z");
  const std::string name = plain_name(is_mangled ? prepare_launch(launch, kDefaultArch).kernel->name : launch.kernel);
  Harvest harvest = run_clang(clang_command(launch), name);
  const std::string file_name = display_path(launch.source);

  const bool is_overloaded = std::ranges::any_of(harvest.candidates, [&](const Candidate& each) {
    return each.functions.front().first != harvest.candidates.front().functions.front().first;
  });
  if (harvest.candidates.size() != 1) {
    // nvcc says which kernel is meant, and explains best what is wrong with the input.
    const std::string symbol = prepare_launch(launch, kDefaultArch).kernel->symbol;
    std::erase_if(harvest.candidates, [&](const Candidate& each) { return each.symbol != symbol; });
  }
  if (!harvest.errors.empty()) {
    throw Unsupported(harvest.errors.front().message, "Rewriting needs source that Clang accepts as well as nvcc.");
  }
  if (harvest.candidates.empty())
    throw Unsupported(file_name + ": Clang finds no definition of `" + launch.kernel + "`");
  const Candidate& kernel = harvest.candidates.front();
  if (!kernel.file.empty()) {
    throw Unsupported(file_name + ": `" + name + "` is defined in another file, " + display_path(kernel.file),
                      "Make that file the launch's `source`.");
  }

  const bool crlf = has_only_crlf(harvest.text);
  NodePtr tree = weave(harvest.text, harvest.lexemes, kernel.functions, file_name, crlf);
  return {{file_name, name, kernel.instance, kernel.most_threads, std::move(harvest.names), crlf, is_overloaded},
          std::move(tree)};
}

}  // namespace ww::rewrite
