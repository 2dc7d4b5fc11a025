/* The matrix of a recipe. Here a "head" is the VcColumn of a package, with no target yet. */
#include "jobs/check/columns.h"

#include "base/error.h"
#include "base/url.h"
#include "package/base.h"
#include "package/dependencies.h"
#include "package/left-out.h"
#include "package/prefetch.h"
#include "pin/target.h"
#include "tree/writer.h"

#include <string.h>

typedef struct
{
  const VcMatrix *matrix;
  GHashTable *texts;   /* a name to its TARGETs */
  GHashTable *targets; /* a pin's key to those, as VcPins; variants share them */
  GPtrArray *heads;    /* of the variant at hand */

  /* The column at hand. */
  const VcColumn *head;
  guint number;
  gboolean run_failed; /* it was the caller's series that failed, and not the entry */
} Walk;

static guint
count_targets (const Walk *walk, const char *name)
{
  const GPtrArray *texts = name != NULL ? g_hash_table_lookup (walk->texts, name) : NULL;
  return texts != NULL ? texts->len : 0;
}

static gboolean
has_targets (const Walk *walk, const VcColumn *head)
{
  return count_targets (walk, vc_column_name (head)) > 0;
}

static gboolean
checks_pins (const Walk *walk)
{
  return g_hash_table_size (walk->texts) == 0;
}

/* The recipe's VcRecipeSteps for @head; NULL if it has no entry. */
static const GPtrArray *
written_steps (const VcColumn *head)
{
  if (head->dependency == NULL)
    return head->source->written;
  return head->entry != NULL ? head->entry->steps : NULL;
}

/* The name that holds a `fixed_by` of @head's and has the most targets; NULL if none has any. */
static const char *
moving_fixer (const Walk *walk, const VcColumn *head)
{
  const GPtrArray *steps = written_steps (head);
  const char *fixer = NULL;
  for (guint i = 0; steps != NULL && i < steps->len; i++)
    {
      const char *in = ((const VcRecipeStep *) steps->pdata[i])->fixed_by_in;
      if (count_targets (walk, in) > count_targets (walk, fixer))
        fixer = in;
    }
  return fixer;
}

/* The name whose targets decide the tree of @head: its own, or else its source's. */
static const char *
leader_of (const Walk *walk, const VcColumn *head)
{
  return has_targets (walk, head) ? vc_column_name (head) : head->source->name;
}

/* In how many columns @head is run. */
static guint
count_columns (const Walk *walk, const VcColumn *head)
{
  if (checks_pins (walk))
    return 1;
  guint moving = MAX (count_targets (walk, leader_of (walk, head)),
                      count_targets (walk, moving_fixer (walk, head)));
  gboolean changes_anything = head->entry != NULL
                                  ? vc_dependency_changes_tree (head->entry)
                                  : head->dependency == NULL && head->source->written->len > 0;
  if (!changes_anything && !has_targets (walk, head))
    return 0;
  return walk->matrix->affected_only ? moving : MAX (moving, 1);
}

static const VcColumn *
find_head (const Walk *walk, const char *name, GError **error)
{
  for (guint i = 0; i < walk->heads->len; i++)
    if (strcmp (vc_column_name (walk->heads->pdata[i]), name) == 0)
      return walk->heads->pdata[i];
  return vc_fail_null (error, VC_ERROR_INVALID, "fixed_by: the recipe has no source called %s",
                       name);
}

/* The package of @head as the recipe pins it. */
static VcPackage *
pinned_package (const VcColumn *head, GError **error)
{
  if (head->dependency == NULL)
    return head->source;
  const GPtrArray *children = vc_package_children (head->source, head->dependency, error);
  return children != NULL ? children->pdata[0] : NULL;
}

/* The VcPins for the TARGETs of @head, which has some. */
static const GPtrArray *
open_targets (const Walk *walk, const VcColumn *head, GError **error)
{
  /* What a dependency is can turn on any of its parent's steps. */
  const VcPin *pin = head->source->pin;
  g_autofree char *key
      = g_strdup_printf ("%u %s %s %s", head->position, pin->git != NULL ? pin->git : pin->urls[0],
                         pin->commit != NULL ? pin->commit : "",
                         head->dependency != NULL && head->options != NULL ? head->options : "");
  if (g_hash_table_contains (walk->targets, key))
    return g_hash_table_lookup (walk->targets, key);

  const VcMatrix *matrix = walk->matrix;
  const GPtrArray *texts = g_hash_table_lookup (walk->texts, vc_column_name (head));
  VcPackage *package = pinned_package (head, error);
  if (package == NULL)
    return NULL;
  g_autoptr (GPtrArray) targets = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_pin_unref);
  for (VcColumn column = *head; column.number < texts->len; column.number++)
    {
      const char *text = texts->pdata[column.number];
      VcPin *target = matrix->open != NULL
                          ? matrix->open (&column, package, text, matrix->data, error)
                          : vc_target_open (package->pin, text, error);
      if (target == NULL)
        return NULL;
      g_ptr_array_add (targets, target);
    }
  g_hash_table_insert (walk->targets, g_steal_pointer (&key), g_ptr_array_ref (targets));
  return targets;
}

/* Where @name stands in the column at hand. With fewer targets than there are columns it stays at
 * its last, and with none at its pin. Borrowed. */
static VcPin *
version_of (const Walk *walk, const char *name, GError **error)
{
  const VcColumn *head = find_head (walk, name, error);
  if (head == NULL)
    return NULL;
  if (!has_targets (walk, head))
    {
      VcPackage *package = pinned_package (head, error);
      return package != NULL ? package->pin : NULL;
    }
  const GPtrArray *targets = open_targets (walk, head, error);
  return targets != NULL ? targets->pdata[MIN (walk->number, targets->len - 1)] : NULL;
}

/* The `fixers` for a series of the column at hand. */
static GHashTable *
find_fixers (const Walk *walk, GError **error)
{
  const GPtrArray *steps = written_steps (walk->head);
  g_autoptr (GHashTable) fixers = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; steps != NULL && i < steps->len; i++)
    {
      char *name = ((const VcRecipeStep *) steps->pdata[i])->fixed_by_in;
      if (name == NULL || strcmp (name, vc_column_name (walk->head)) == 0
          || g_hash_table_contains (fixers, name))
        continue;
      /* `apply` does not look at `fixed_by`, so on the pins it must not fail the run. */
      g_autoptr (GError) failure = NULL;
      VcPin *fixer = version_of (walk, name, checks_pins (walk) ? &failure : error);
      if (fixer == NULL && failure == NULL)
        return NULL;
      if (failure != NULL)
        vc_say (walk->matrix->context->progress, VC_SAY_NOTICE,
                "the fixes in %s were not looked for: %s", name, vc_error_summary (failure));
      g_hash_table_insert (fixers, name, fixer);
    }
  return g_steal_pointer (&fixers);
}

/* The label of the column at hand. Columns that differ only in a fixer's target name that too. */
static char *
make_label (const Walk *walk, GError **error)
{
  const char *leader = leader_of (walk, walk->head);
  const char *fixer = moving_fixer (walk, walk->head);
  const VcPin *target = version_of (walk, leader, error);
  if (target == NULL)
    return NULL;
  if (count_targets (walk, fixer) <= MAX (count_targets (walk, leader), 1))
    return g_strdup (target->label);
  const VcPin *other = version_of (walk, fixer, error);
  return other != NULL ? g_strdup_printf ("%s, %s=%s", target->label, fixer, other->label) : NULL;
}

static VcColumn
column_at_hand (const Walk *walk, const char *label)
{
  VcColumn column = *walk->head;
  column.number = walk->number;
  column.label = label;
  return column;
}

/* A VcSeriesRunner, which hands @series to the matrix's caller. */
static gboolean
run_series (VcSeries *series, gpointer data, GError **error)
{
  Walk *walk = data;
  walk->run_failed = TRUE;
  g_autofree char *label = make_label (walk, error);
  g_autoptr (GHashTable) fixers = label != NULL ? find_fixers (walk, error) : NULL;
  if (fixers == NULL)
    return FALSE;
  if (has_targets (walk, walk->head))
    series->target = version_of (walk, vc_column_name (walk->head), NULL);
  series->fixers = fixers;
  const VcColumn column = column_at_hand (walk, label);
  walk->run_failed = !walk->matrix->run (&column, series, walk->matrix->data, error);
  series->fixers = NULL;
  return !walk->run_failed;
}

/* A dependency that has targets of its own, of a source that has none. */
static gboolean
run_pinned_children (Walk *walk, GError **error)
{
  const GPtrArray *children
      = vc_package_children (walk->head->source, walk->head->dependency, error);
  for (guint i = 0; children != NULL && i < children->len; i++)
    {
      g_auto (VcSeries) series = { .package = children->pdata[i] };
      if (!run_series (&series, walk, error))
        return FALSE;
    }
  return children != NULL;
}

/* Is @failure one of an entry that does not fit its source's tree? A name that the tree does not
 * declare is a mistake in the recipe, unless that tree is a target. */
static gboolean
is_entry_misfit (const Walk *walk, const GError *failure)
{
  if (walk->run_failed || failure == NULL || failure->domain != VC_ERROR)
    return FALSE;
  if (failure->code == VC_ERROR_INVALID)
    return count_targets (walk, walk->head->source->name) > 0;
  return vc_error_is_misfit (failure) || failure->code == VC_ERROR_REFUSED;
}

/* Carries out the entry of the column at hand, as `apply` would. *@fits is cleared if it does not
 * fit, and that was reported. */
static gboolean
run_entry (Walk *walk, VcDependencies *dependencies, gboolean *fits, GError **error)
{
  const VcMatrix *matrix = walk->matrix;
  const VcColumn *head = walk->head;
  gboolean only_skips = !has_targets (walk, head) && !vc_dependency_changes_tree (head->entry);
  g_autoptr (GError) failure = NULL;
  walk->run_failed = FALSE;
  *fits = vc_dependencies_change (dependencies, head->dependency, only_skips ? NULL : run_series,
                                  walk, &failure);
  if (*fits)
    return TRUE;

  g_autofree char *label = make_label (walk, NULL);
  if (matrix->fail != NULL && label != NULL && is_entry_misfit (walk, failure))
    {
      const VcColumn column = column_at_hand (walk, label);
      matrix->fail (&column, failure, matrix->data);
      return TRUE;
    }
  if (!walk->run_failed && head->entry != NULL)
    vc_dependency_blame (head->entry, &failure);
  if (!walk->run_failed && label != NULL && !checks_pins (walk))
    vc_error_within (&failure, "%s %s", head->source->name, label);
  vc_error_collect (error, g_steal_pointer (&failure));
  return FALSE;
}

/* Runs those dependencies of @source that have a column of this number. @parent is the source's
 * series, or NULL if that was not run. */
static gboolean
run_dependencies (Walk *walk, const VcColumn *source, const VcSeries *parent, GError **error)
{
  g_autoptr (VcOverlay) overlay = NULL;
  g_autoptr (VcDependencies) dependencies = NULL;
  for (guint i = source->position + 1; i < walk->heads->len; i++)
    {
      const VcColumn *head = walk->head = walk->heads->pdata[i];
      if (head->dependency == NULL)
        break;
      if (walk->number >= count_columns (walk, head))
        continue;
      /* Opening a target is what moves a pin, so it is done even if there is no step to run. */
      if (has_targets (walk, head) && open_targets (walk, head, error) == NULL)
        return FALSE;
      if (has_targets (walk, head) && !has_targets (walk, source))
        {
          if (!run_pinned_children (walk, error))
            return FALSE;
          continue;
        }

      if (parent == NULL && (parent = vc_base_series (source->source, error)) == NULL)
        return FALSE;
      if (dependencies == NULL)
        {
          g_clear_pointer (&overlay, vc_overlay_unref);
          overlay = vc_overlay_new (vc_overlay_tree (parent->result));
          dependencies = vc_dependencies_new (parent, overlay, error);
        }
      gboolean fits;
      if (dependencies == NULL || !run_entry (walk, dependencies, &fits, error))
        return FALSE;
      /* An edit that failed may have left the build files half changed. */
      if (!fits)
        g_clear_pointer (&dependencies, vc_dependencies_free);
    }
  return TRUE;
}

/* Listing a tar reads all of it. Listing a commit, or an archive with an index, reads no file. */
static gboolean
lists_without_reading (const VcPin *pin)
{
  if (pin->kind != VC_PIN_ARCHIVE)
    return pin->kind == VC_PIN_GIT;
  g_autofree char *name = vc_url_file_name (pin->stand_in != NULL ? pin->stand_in : pin->urls[0]);
  return !g_regex_match_simple ("\\.(tar(\\.\\w+)?|t[gblx]z2?|tzst)$", name,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* `apply` reads the whole pin, so a bad one must fail here too, even if no step reads it. */
static gboolean
check_pin (const VcPackage *source, GError **error)
{
  const VcPin *pin = source->pin;
  g_autoptr (VcWriter) nowhere
      = lists_without_reading (pin) ? vc_writer_new (-1, 0, source->context->jobs) : NULL;
  if (nowhere != NULL && !vc_tree_write_out (pin->tree, nowhere, error))
    return FALSE;
  g_autoptr (GPtrArray) files = vc_tree_list (pin->tree, "", error);
  return files != NULL && vc_package_check_patterns (source, pin, error)
         && vc_package_check_include (source, files->len, error)
         && vc_package_notice_left_out (source, error);
}

/* Once the source at hand is pinned to its target, `apply` would refuse a pattern that matches
 * nothing there. */
static gboolean
check_target (const Walk *walk, GError **error)
{
  VcPackage *source = walk->head->source;
  if (!has_targets (walk, walk->head) || walk->number >= count_targets (walk, source->name))
    return TRUE;
  const VcPin *target = version_of (walk, source->name, error);
  if (target == NULL || !vc_package_load (source, error))
    return FALSE;
  vc_package_want (source, target->tree);
  g_autoptr (GError) failure = NULL;
  if (vc_package_check_patterns (source, target, &failure))
    return TRUE;
  if (walk->matrix->fail == NULL || !vc_error_is_misfit (failure))
    {
      vc_error_collect (error, g_steal_pointer (&failure));
      return FALSE;
    }
  const VcColumn column = column_at_hand (walk, target->label);
  walk->matrix->fail (&column, failure, walk->matrix->data);
  return TRUE;
}

/* The most columns that @source or one of its dependencies has. */
static guint
count_all_columns (const Walk *walk, const VcColumn *source)
{
  guint most = 0;
  for (guint i = source->position; i < walk->heads->len; i++)
    if (((const VcColumn *) walk->heads->pdata[i])->source == source->source)
      most = MAX (most, count_columns (walk, walk->heads->pdata[i]));
  return most;
}

static gboolean
run_source (Walk *walk, const VcColumn *source, GError **error)
{
  if (checks_pins (walk) && !check_pin (source->source, error))
    return FALSE;
  guint own = count_columns (walk, source);
  guint all = count_all_columns (walk, source);
  g_auto (VcSeries) series = { 0 };
  for (walk->number = 0; walk->number < all; walk->number++)
    {
      if (walk->number < own)
        {
          vc_series_clear (&series);
          series = (VcSeries){ .package = source->source };
          walk->head = source;
          if (!check_target (walk, error) || !run_series (&series, walk, error))
            return FALSE;
        }
      if (!run_dependencies (walk, source, own > 0 ? &series : NULL, error))
        return FALSE;
    }
  return TRUE;
}

/* A source that is to be run, with the heads of its variant. */
typedef struct
{
  const VcColumn *source;
  GPtrArray *heads;
} Due;

/* Each source once for each mix of the options that it uses. @lists has the heads of each of
 * @variants. */
static GArray *
list_due (Walk *walk, const GPtrArray *variants, const GPtrArray *lists)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GArray *all = g_array_new (FALSE, FALSE, sizeof (Due));
  for (guint i = 0; i < variants->len; i++)
    {
      GPtrArray *chosen = ((const VcRecipe *) variants->pdata[i])->sources;
      walk->heads = lists->pdata[i];
      for (guint j = 0; j < walk->heads->len; j++)
        {
          const VcColumn *head = walk->heads->pdata[j];
          Due due = { head, walk->heads };
          if (head->dependency == NULL && g_ptr_array_find (chosen, head->source->source, NULL)
              && count_all_columns (walk, head) > 0
              && g_hash_table_add (
                  seen, g_strdup_printf ("%u %s", j, head->options != NULL ? head->options : "")))
            g_array_append_val (all, due);
        }
    }
  return all;
}

/* Opens the targets of @source, and tells them what will be read. */
static gboolean
prepare_targets (const Walk *walk, const VcColumn *source, GError **error)
{
  const GPtrArray *targets = open_targets (walk, source, error);
  for (guint i = 0; targets != NULL && i < targets->len; i++)
    vc_package_want (source->source, ((const VcPin *) targets->pdata[i])->tree);

  /* Fetching does this for the pins that have no target. */
  const VcPin *pin = source->source->pin;
  VcCommitId commit;
  if (targets != NULL && source->options == NULL && pin->repo != NULL && pin->kind == VC_PIN_GIT
      && pin->ref != NULL && vc_commit_id_parse (pin->commit, &commit))
    vc_git_notice_moved_tag (pin->repo, pin->ref, &commit, TRUE);
  return targets != NULL;
}

/* Fetches side by side, and loads the sources of all variants. So each archive knows all that is
 * wanted of it before it is first read. */
static gboolean
prepare (Walk *walk, const GArray *all, GError **error)
{
  g_autoptr (GPtrArray) packages = g_ptr_array_new ();
  g_autoptr (GPtrArray) pinned = g_ptr_array_new ();
  for (guint i = 0; i < all->len; i++)
    {
      const VcColumn *source = g_array_index (all, Due, i).source;
      g_ptr_array_add (packages, source->source);
      if (!has_targets (walk, source) && count_columns (walk, source) > 0)
        g_ptr_array_add (pinned, source->source);
    }
  if (!vc_prefetch (walk->matrix->context, packages, pinned,
                    VC_FETCH_CALLER_VERIFIES | VC_FETCH_ASK_TAGS, error))
    return FALSE;
  for (guint i = 0; i < all->len; i++)
    {
      const VcColumn *source = g_array_index (all, Due, i).source;
      if (has_targets (walk, source) && !prepare_targets (walk, source, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
vc_matrix_of_recipe (const VcMatrix *matrix, const GPtrArray *variants, GError **error)
{
  g_autoptr (GPtrArray) lists = vc_columns_list (matrix, variants);
  g_autoptr (GPtrArray) names = vc_columns_names (lists->pdata[0]);
  g_autoptr (GHashTable) texts
      = vc_matrix_targets (matrix, names, vc_sole_source (variants), error);
  if (texts == NULL)
    return FALSE;
  g_autoptr (GHashTable) targets
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  Walk walk = { .matrix = matrix, .texts = texts, .targets = targets };
  g_autoptr (GArray) all = list_due (&walk, variants, lists);
  if (!prepare (&walk, all, error))
    return FALSE;
  for (guint i = 0; i < all->len; i++)
    {
      const Due *due = &g_array_index (all, Due, i);
      walk.heads = due->heads;
      if (!run_source (&walk, due->source, error))
        return FALSE;
    }
  return TRUE;
}
