/* The matrix of packages by targets, which `check` and `rebase` go through. It sets up a series for
 * each source and dependency, in each variant of the recipe, on each target. */
#pragma once

#include "jobs/check/row.h"
#include "package/build-files.h"
#include "package/series.h"

/* One package on one target: a column in that package's table of verdicts. */
typedef struct
{
  VcPackage *source;         /* the source, or the dependency's parent; NULL without a recipe */
  const char *dependency;    /* NULL for the source itself */
  const VcDependency *entry; /* of that dependency, if the recipe has one */
  const char *folder;        /* without a recipe: the absolute path of the tree that declares it */
  const VcDeclaration *unread; /* set if this declaration's patches cannot be checked */
  const char *options;         /* the settings that differ from the defaults, or NULL */
  guint position;              /* of the package; the same in each variant */
  gboolean follows;            /* in a checkout: it moves along with an earlier declaration */
  guint number;                /* which of its targets this is */
  const char *label;           /* of that target */
  const char *version;         /* the version of the source's target, or NULL */
} VcColumn;

typedef struct
{
  const VcContext *context;
  char *const *against;   /* each "[NAME=]TARGET"; may be NULL */
  gboolean affected_only; /* leave out the packages that no target affects */

  /* Must give @series a handler and run it. Returning FALSE with no error stops the matrix. */
  gboolean (*run) (const VcColumn *column, VcSeries *series, gpointer data, GError **error);
  /* Optional: opens the TARGET @text for @package, in place of vc_target_open. */
  VcPin *(*open) (const VcColumn *column, VcPackage *package, const char *text, gpointer data,
                  GError **error);
  /* Optional. Is called when a dependency's entry or a source's patterns do not fit the tree. If it
   * is NULL, that is an error. */
  void (*fail) (const VcColumn *column, const GError *failure, gpointer data);
  /* Optional. Is called when a column has no answer at all, and takes over @failure; the other
   * columns are still run. If it is NULL, the first such failure ends the matrix. */
  void (*lose) (const VcColumn *column, GError *failure, gpointer data);
  gpointer data;
} VcMatrix;

/* Runs the matrix of a recipe. @variants are VcRecipes, the defaults first. With no targets, it
 * does all that `apply` does except for the writing. */
gboolean vc_matrix_of_recipe (const VcMatrix *matrix, const GPtrArray *variants, GError **error);

/* Runs the patches that the build files in @folder carry, as the build would. With targets, it runs
 * the dependencies that those name. Otherwise it runs the ones in @only, or all if that is NULL. */
gboolean vc_matrix_of_tree (const VcMatrix *matrix, const char *folder, char *const *only,
                            GError **error);

/* Runs the matrix as a move of the pins would meet it. For a recipe, that is vc_matrix_of_recipe.
 * In a checkout, the project's own patches are merged, and a target is for all declarations that
 * move with its name (see package/build-files.h). */
gboolean vc_matrix_of_moves (const VcMatrix *matrix, const VcOperand *operand, GError **error);

/* The rest is shared by the matrix's own files.
 *
 * Maps each name in `against` to a list of its TARGETs. @names lists the names that are allowed. A
 * TARGET without a name needs @changed to have just one name, and goes to that. But if the matrix
 * has a `lose`, a bare `latest` goes to every name in @changed. */
GHashTable *vc_matrix_targets (const VcMatrix *matrix, const GPtrArray *names,
                               const GPtrArray *changed, GError **error);

/* Passes @failure to the matrix's `lose`. If there is none, moves it to @error and returns FALSE.
 * @failure is NULL if the caller's `run` has stopped the matrix. */
gboolean vc_matrix_lose (const VcMatrix *matrix, const VcColumn *column, GError *failure,
                         GError **error);

/* The name of the column's source or dependency. */
const char *vc_column_name (const VcColumn *column);

/* The row for the @outcome of @step. With @step NULL, the row is about the dependency's entry. */
VcRow *vc_column_row (const VcColumn *column, const VcStep *step, VcOutcome *outcome);

/* A key for one step in one column, which is the same in every variant. Keys sort in recipe
 * order. */
char *vc_column_key (const VcColumn *column, const VcStep *step);
char *vc_column_key_of_written (const VcColumn *column, const VcRecipeStep *step);

/* A tree that owns such keys. */
GTree *vc_column_tree_new (GDestroyNotify free_value);
