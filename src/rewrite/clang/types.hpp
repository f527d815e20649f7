#pragma once

#include "rewrite/tree/node.hpp"

namespace clang {
class ASTContext;
class QualType;
class VarDecl;
}  // namespace clang

namespace ww::rewrite {

Type describe_type(const clang::QualType& type, const clang::ASTContext& context);
Variable describe_variable(const clang::VarDecl& declaration);

}  // namespace ww::rewrite
