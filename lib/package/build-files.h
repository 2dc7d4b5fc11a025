/* The build files in a project's own checkout. They write packages down as a recipe does: each
 * download is one, and the patches that the project applies to it are its steps. */
#pragma once

#include "package/package.h"

typedef struct
{
  const VcContext *context;
  char *root; /* absolute */
  VcTree *tree;
  VcDeps *deps;

  /* The folder for rebases that have stopped and for dependencies that are being edited. In a git
   * checkout it is git's own, where no build and no `git add` or `git clean` looks. */
  char *home;
  gboolean is_in_git;
  char *anchor; /* for a batch that changes them: see store/batch.h */
} VcBuildFiles;

/* The files of the checkout at @folder. A change to them that was cut short is finished first. */
VcTree *vc_checkout_tree_new (const char *folder, GError **error);

/* Reads the build files in that tree. */
VcBuildFiles *vc_build_files_open (const VcContext *context, const char *folder, GError **error);
void vc_build_files_free (VcBuildFiles *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcBuildFiles, vc_build_files_free)

/* Fails with VC_ERROR_INVALID if they declare nothing, or if --upstream names what they do not. */
gboolean vc_build_files_check (const VcBuildFiles *files, GError **error);

/* vc_deps_named, for which any failure is a wrong call. */
GPtrArray *vc_build_files_named (const VcBuildFiles *files, const char *name, GError **error);

/* The VcDeclarations that move when @name does: those that it means, and then those of the same
 * library that have the same pin. Fails if @name means several versions. */
GPtrArray *vc_build_files_group (const VcBuildFiles *files, const char *name, GError **error);

/* A group is the declarations that move together. Returns one name for each group that the project
 * itself pins, in the build's order. @only limits it to the groups with those names. */
GPtrArray *vc_build_files_names (const VcBuildFiles *files, char *const *only, GError **error);

/* The package for the declaration at @index of the @group called @name. The project's own patches
 * are steps that an owner can change. */
VcPackage *vc_build_files_package (const VcBuildFiles *files, const char *name,
                                   const GPtrArray *group, guint index, GError **error);

/* The one package that stands for all declarations called @name, for a job that adds a patch to
 * them. Fails unless they have the same files and patches. */
VcPackage *vc_build_files_find (const VcBuildFiles *files, const char *name, GError **error);

/* Has @declaration a patch that is the project's own? */
gboolean vc_declaration_has_own_patch (const VcDeclaration *declaration);

/* What a job works on: a recipe or a checkout. Just one of the two is set. */
typedef struct
{
  GPtrArray *variants; /* VcRecipes, the defaults first */
  VcBuildFiles *files;
} VcOperand;

void vc_operand_clear (VcOperand *operand);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcOperand, vc_operand_clear)

/* The recipe with its default options; NULL for a checkout. */
const VcRecipe *vc_operand_recipe (const VcOperand *operand);

/* The path of the recipe, or the checkout's folder. */
const char *vc_operand_path (const VcOperand *operand);

/* The file that a batch which changes it is anchored on. */
const char *vc_operand_anchor (const VcOperand *operand);
