/* The matrix of a recipe. Here a "head" is the VcColumn of a package, with no target yet. */
#include "jobs/check/columns.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/url.h"
#include "jobs/check/whole-pin.h"
#include "package/base.h"
#include "package/dependencies.h"
#include "package/left-out.h"
#include "package/prefetch.h"
#include "pin/target.h"

#include <string.h>

typedef struct
{
  const VcMatrix *matrix;
  GHashTable *texts;   /* a name to its TARGETs */
  GHashTable *targets; /* a pin's key to those, as Targets; variants share them */
  GPtrArray *heads;    /* of the variant at hand */

  /* The column at hand. */
  const VcColumn *head;
  guint number;
  gboolean run_failed; /* it was the caller's series that failed, and not the entry */
} Walk;

/* One of the two is set. */
typedef struct
{
  VcPin *pin;
  GError *failure;
} Target;

static void
target_clear (gpointer data)
{
  Target *target = data;
  g_clear_pointer (&target->pin, vc_pin_unref);
  g_clear_error (&target->failure);
}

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

/* The Targets for the TARGETs of @head, which has some. */
static const GArray *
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
  g_autoptr (GArray) targets = g_array_new (FALSE, FALSE, sizeof (Target));
  g_array_set_clear_func (targets, target_clear);
  for (VcColumn column = *head; column.number < texts->len; column.number++)
    {
      const char *text = texts->pdata[column.number];
      Target target = { 0 };
      GError **failure = matrix->lose != NULL ? &target.failure : error;
      target.pin = matrix->open != NULL
                       ? matrix->open (&column, package, text, matrix->data, failure)
                       : vc_target_open (package->pin, text, failure);
      if (target.pin == NULL && target.failure == NULL)
        return NULL;
      g_array_append_val (targets, target);
    }
  g_hash_table_insert (walk->targets, g_steal_pointer (&key), g_array_ref (targets));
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
  const GArray *targets = open_targets (walk, head, error);
  if (targets == NULL)
    return NULL;
  const Target *target = &g_array_index (targets, Target, MIN (walk->number, targets->len - 1));
  if (target->failure != NULL)
    g_propagate_error (error, g_error_copy (target->failure));
  return target->pin;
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

/* Takes over @failure, which leaves the column of @head without an answer. */
static gboolean
lose (const Walk *walk, const VcColumn *head, GError *failure, GError **error)
{
  const GPtrArray *texts = g_hash_table_lookup (walk->texts, leader_of (walk, head));
  g_autofree char *label = texts != NULL
                               ? vc_url_redact (texts->pdata[MIN (walk->number, texts->len - 1)])
                               : g_strdup (head->source->pin->label);
  VcColumn column = *head;
  column.number = walk->number;
  column.label = label;
  return vc_matrix_lose (walk->matrix, &column, failure, error);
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

/* What the dependencies of one source share, in one column. */
typedef struct
{
  const VcColumn *source;
  const VcSeries *series; /* the source's; NULL until it is needed, if that was not run */
  VcOverlay *overlay;
  VcDependencies *dependencies;
} Parent;

static gboolean
run_dependency (Walk *walk, Parent *parent, GError **error)
{
  const VcColumn *head = walk->head;
  /* Opening a target is what moves a pin, so it is done even if there is no step to run. */
  if (has_targets (walk, head) && open_targets (walk, head, error) == NULL)
    return FALSE;
  if (has_targets (walk, head) && !has_targets (walk, parent->source))
    return run_pinned_children (walk, error);

  if (parent->series == NULL && (parent->series = vc_base_series (head->source, error)) == NULL)
    return FALSE;
  if (parent->dependencies == NULL)
    {
      g_clear_pointer (&parent->overlay, vc_overlay_unref);
      parent->overlay = vc_overlay_new (vc_overlay_tree (parent->series->result));
      parent->dependencies = vc_dependencies_new (parent->series, parent->overlay, error);
    }
  gboolean fits = FALSE;
  gboolean answered
      = parent->dependencies != NULL && run_entry (walk, parent->dependencies, &fits, error);
  /* An edit that failed may have left the build files half changed. */
  if (!fits)
    g_clear_pointer (&parent->dependencies, vc_dependencies_free);
  return answered;
}

/* Runs those dependencies of @source that have a column of this number. @series is the source's,
 * or NULL if that was not run. */
static gboolean
run_dependencies (Walk *walk, const VcColumn *source, const VcSeries *series, GError **error)
{
  Parent parent = { .source = source, .series = series };
  gboolean goes_on = TRUE;
  for (guint i = source->position + 1; goes_on && i < walk->heads->len; i++)
    {
      const VcColumn *head = walk->head = walk->heads->pdata[i];
      if (head->dependency == NULL)
        break;
      GError *failure = NULL;
      goes_on = walk->number >= count_columns (walk, head)
                || run_dependency (walk, &parent, &failure) || lose (walk, head, failure, error);
    }
  g_clear_pointer (&parent.dependencies, vc_dependencies_free);
  g_clear_pointer (&parent.overlay, vc_overlay_unref);
  return goes_on;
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
  GError *failure = NULL;
  if (checks_pins (walk) && !vc_check_whole_pin (source->source, &failure))
    return lose (walk, source, failure, error);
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
          if (!check_target (walk, &failure) || !run_series (&series, walk, &failure))
            {
              if (!lose (walk, source, g_steal_pointer (&failure), error))
                return FALSE;
              continue;
            }
        }
      if (!run_dependencies (walk, source, own > 0 ? &series : NULL, error))
        return FALSE;
    }
  return TRUE;
}

/* A source that is to be run on one pin. */
typedef struct
{
  GPtrArray *sources; /* its head in each variant that it is run for */
  GPtrArray *heads;   /* for each of those, all heads of that variant */
  GError *failure;    /* of fetching and loading it */
} Due;

static void
due_free (gpointer data)
{
  Due *due = data;
  g_ptr_array_unref (due->sources);
  g_ptr_array_unref (due->heads);
  g_clear_error (&due->failure);
  g_free (due);
}

/* The Dues: each source once for each mix of the options that it uses. @lists has the heads of each
 * of @variants. */
static GPtrArray *
list_due (Walk *walk, const GPtrArray *variants, const GPtrArray *lists)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) by_files = g_hash_table_new (NULL, NULL);
  GPtrArray *all = g_ptr_array_new_with_free_func (due_free);
  for (guint i = 0; i < variants->len; i++)
    {
      GPtrArray *chosen = ((const VcRecipe *) variants->pdata[i])->sources;
      walk->heads = lists->pdata[i];
      for (guint j = 0; j < walk->heads->len; j++)
        {
          VcColumn *head = walk->heads->pdata[j];
          if (head->dependency != NULL || !g_ptr_array_find (chosen, head->source->source, NULL)
              || count_all_columns (walk, head) == 0
              || !g_hash_table_add (
                  seen, g_strdup_printf ("%u %s", j, head->options != NULL ? head->options : "")))
            continue;
          Due *due = g_hash_table_lookup (by_files, head->source->pin->tree);
          if (due == NULL)
            {
              g_ptr_array_add (all, due = g_new (Due, 1));
              *due = (Due){ g_ptr_array_new (), g_ptr_array_new (), NULL };
              g_hash_table_insert (by_files, head->source->pin->tree, due);
            }
          g_ptr_array_add (due->sources, head);
          g_ptr_array_add (due->heads, walk->heads);
        }
    }
  return all;
}

/* Opens the targets of @source, and tells them what will be read. */
static gboolean
prepare_targets (const Walk *walk, const VcColumn *source, GError **error)
{
  const GArray *targets = open_targets (walk, source, error);
  for (guint i = 0; targets != NULL && i < targets->len; i++)
    if (g_array_index (targets, Target, i).pin != NULL)
      vc_package_want (source->source, g_array_index (targets, Target, i).pin->tree);

  /* Fetching does this for the pins that have no target. */
  const VcPin *pin = source->source->pin;
  VcCommitId commit;
  if (targets != NULL && source->options == NULL && pin->repo != NULL && pin->kind == VC_PIN_GIT
      && pin->ref != NULL && vc_commit_id_parse (pin->commit, &commit))
    vc_git_notice_moved_tag (pin->repo, pin->ref, &commit, TRUE);
  return targets != NULL;
}

typedef struct
{
  const Walk *walk;
  const GPtrArray *all; /* Dues */
} Fetching;

/* Fetches one Due, and loads it in all its variants. So its archive knows all that is wanted of it
 * before it is first read. */
static gboolean
fetch_due (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Fetching *fetching = data;
  Due *due = fetching->all->pdata[index];
  g_autoptr (GPtrArray) packages = g_ptr_array_new ();
  g_autoptr (GPtrArray) pinned = g_ptr_array_new ();
  for (guint i = 0; i < due->sources->len; i++)
    {
      const VcColumn *source = due->sources->pdata[i];
      g_ptr_array_add (packages, source->source);
      if (!has_targets (fetching->walk, source) && count_columns (fetching->walk, source) > 0)
        g_ptr_array_add (pinned, source->source);
    }
  vc_prefetch (fetching->walk->matrix->context, packages, pinned,
               VC_FETCH_CALLER_VERIFIES | VC_FETCH_ASK_TAGS, &due->failure);
  return TRUE;
}

/* Fetches side by side, and opens the targets. A Due that is lost has no sources left. */
static gboolean
prepare (Walk *walk, GPtrArray *all, GError **error)
{
  vc_parallel (all->len, vc_fetcher_jobs (walk->matrix->context->fetcher), fetch_due,
               &(Fetching){ walk, all }, NULL);
  gboolean goes_on = TRUE;
  for (guint i = 0; i < all->len; i++)
    {
      Due *due = all->pdata[i];
      if (due->failure == NULL)
        continue;
      goes_on &= lose (walk, due->sources->pdata[0], g_steal_pointer (&due->failure), error);
      g_ptr_array_set_size (due->sources, 0);
    }
  for (guint i = 0; goes_on && i < all->len; i++)
    {
      const GPtrArray *sources = ((const Due *) all->pdata[i])->sources;
      for (guint j = 0; goes_on && j < sources->len; j++)
        goes_on = !has_targets (walk, sources->pdata[j])
                  || prepare_targets (walk, sources->pdata[j], error);
    }
  return goes_on;
}

gboolean
vc_matrix_of_recipe (const VcMatrix *matrix, const GPtrArray *variants, GError **error)
{
  g_autoptr (GPtrArray) lists = vc_columns_list (matrix, variants);
  g_autoptr (GPtrArray) names = vc_columns_names (lists->pdata[0]);
  g_autoptr (GPtrArray) changed = vc_changed_sources (variants);
  g_autoptr (GHashTable) texts = vc_matrix_targets (matrix, names, changed, error);
  if (texts == NULL)
    return FALSE;
  g_autoptr (GHashTable) targets
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  Walk walk = { .matrix = matrix, .texts = texts, .targets = targets };
  g_autoptr (GPtrArray) all = list_due (&walk, variants, lists);
  if (!prepare (&walk, all, error))
    return FALSE;
  for (guint i = 0; i < all->len; i++)
    {
      const Due *due = all->pdata[i];
      for (guint j = 0; j < due->sources->len; j++)
        {
          walk.heads = due->heads->pdata[j];
          walk.number = 0;
          if (!run_source (&walk, due->sources->pdata[j], error))
            return FALSE;
        }
    }
  return TRUE;
}
