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
  const VcDeclaration *unread; /* for the row that says why its patches are not checked */
  const char *options;         /* the settings that differ from the defaults, or NULL */
  guint position;              /* of the package; the same in each variant */
  gboolean follows;            /* in a checkout: it moves along with an earlier declaration */
  guint number;                /* which of its targets this is */
  const char *label;           /* of that target */
  const char
      *version; /* that the recipe's source has in this column, if it has a target; or NULL */
} VcColumn;

typedef struct
{
  const VcContext *context;
  char *const *against;   /* each "[NAME=]TARGET"; may be NULL */
  gboolean affected_only; /* leave out what no target has a bearing on */

  /* Gives @series a handler, and runs it. It may give FALSE with no error, to stop the matrix. */
  gboolean (*run) (const VcColumn *column, VcSeries *series, gpointer data, GError **error);
  /* Optional: opens the TARGET @text for @package, in place of vc_target_open. */
  VcPin *(*open) (const VcColumn *column, VcPackage *package, const char *text, gpointer data,
                  GError **error);
  /* Optional: is told why a dependency's entry, or a source's patterns, do not fit. Without it,
   * that is an error. */
  void (*fail) (const VcColumn *column, const GError *failure, gpointer data);
  /* Optional: takes over a failure that leaves a column with no answer, and the others are still
   * run. Without it, the matrix ends there. */
  void (*lose) (const VcColumn *column, GError *failure, gpointer data);
  gpointer data;
} VcMatrix;

/* @variants are VcRecipes, the defaults first. With no targets, it does all that `apply` does short
 * of writing. */
gboolean vc_matrix_of_recipe (const VcMatrix *matrix, const GPtrArray *variants, GError **error);

/* For the patches that the build files in @folder carry. With targets, it takes the dependencies
 * that they name; else those in @only, or all. */
gboolean vc_matrix_of_tree (const VcMatrix *matrix, const char *folder, char *const *only,
                            GError **error);

/* For a job that moves pins. In a checkout, each target is for the group that its name means (see
 * package/build-files.h), and the project's own patches are merged. */
gboolean vc_matrix_of_moves (const VcMatrix *matrix, const VcOperand *operand, GError **error);

/* For those: maps each name in `against` to a list of its TARGETs. @names lists those that may
 * be used. A TARGET without a name goes to the only name in @changed. For a matrix that can
 * `lose`, `latest` goes to each of them. */
GHashTable *vc_matrix_targets (const VcMatrix *matrix, const GPtrArray *names,
                               const GPtrArray *changed, GError **error);

/* Hands @failure to the matrix's `lose` if it has one, and else gives FALSE with it in @error.
 * @failure is NULL where the caller's `run` has stopped the matrix. */
gboolean vc_matrix_lose (const VcMatrix *matrix, const VcColumn *column, GError *failure,
                         GError **error);

/* The name of the column's source or dependency. */
const char *vc_column_name (const VcColumn *column);

/* The row for the @outcome of @step. With @step NULL, the row is about the dependency's entry. */
VcRow *vc_column_row (const VcColumn *column, const VcStep *step, VcOutcome *outcome);

/* Tell a step in a column apart from all others, whatever the variant. Keys sort in recipe order.
 */
char *vc_column_key (const VcColumn *column, const VcStep *step);
char *vc_column_key_of_written (const VcColumn *column, const VcRecipeStep *step);

/* A tree that owns such keys. */
GTree *vc_column_tree_new (GDestroyNotify free_value);
