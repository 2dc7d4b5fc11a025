/* Makes a recipe from another system's package. Nothing of the package is run. */
#pragma once

#include "recipe/recipe.h"

typedef struct
{
  char *name;
  GBytes *text;        /* the recipe, YAML */
  GPtrArray *left_out; /* a text for each thing that is not carried over, with its place */
  char *root;          /* the real folder that holds all that its steps copy; or NULL */
  char *scratch;       /* a temporary folder with files of its steps, which goes with it; or NULL */
} VcImport;

/* The name of the step that gives a registry's module its MODULE.bazel. */
#define VC_MODULE_FILE_STEP "the registry's MODULE.bazel"

/* The names that --set may give for a package, beside its recipe's options. It ends with NULL. */
extern const char *const vc_import_settings[];

/* Is @path, going by file names, an easyconfig, a vcpkg port, a module of a Bazel registry or a
 * Debian source package? FALSE for submodules, forks and plain checkouts. */
gboolean vc_import_knows (const char *path);

/* Paths in the text are relative to the folder of the absolute @recipe_path, which need not exist.
 * It writes only to @scratch, so keep the result while its steps run. Any thread may call. */
VcImport *vc_import_read (const VcContext *context, const char *path, const char *recipe_path,
                          GError **error);

void vc_import_free (VcImport *import);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcImport, vc_import_free)

typedef struct
{
  const char *path;
  const char *recipe;
  /* For a fork, which @path then is: its branch, the tag below that, and the repository that was
   * forked (NULL to pin the fork's own copy of the tag). */
  const char *ref, *base, *origin;
} VcImportOptions;

/* Adds the package to the recipe, which is made if need be, and gives notices of what is left out,
 * which also goes to *@left_out. It takes submodules and forks too. In the result, `sources` are
 * the new ones. */
VcRecipe *vc_import (const VcContext *context, const VcImportOptions *options, GPtrArray **left_out,
                     GError **error);
