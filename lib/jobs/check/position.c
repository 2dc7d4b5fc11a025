#include "jobs/check/position.h"

#include "base/error.h"
#include "base/url.h"
#include "package/dependencies.h"
#include "pin/target.h"

#include <string.h>

static void
target_clear (gpointer data)
{
  VcOpenTarget *target = data;
  g_clear_pointer (&target->pin, vc_pin_unref);
  g_clear_error (&target->failure);
}

guint
vc_position_count_targets (const VcPosition *at, const char *name)
{
  const GPtrArray *texts = name != NULL ? g_hash_table_lookup (at->texts, name) : NULL;
  return texts != NULL ? texts->len : 0;
}

gboolean
vc_position_has_targets (const VcPosition *at, const VcColumn *head)
{
  return vc_position_count_targets (at, vc_column_name (head)) > 0;
}

gboolean
vc_position_checks_pins (const VcPosition *at)
{
  return g_hash_table_size (at->texts) == 0;
}

/* The recipe's VcRecipeSteps for @head; NULL if it has no entry. */
static const GPtrArray *
written_steps (const VcColumn *head)
{
  if (head->dependency == NULL)
    return head->source->written;
  return head->entry != NULL ? head->entry->steps : NULL;
}

/* Among the sources and dependencies that the steps of @head name under `fixed_by`, the one with
 * the most targets. NULL if none of them has a target. */
static const char *
moving_fixer (const VcPosition *at, const VcColumn *head)
{
  const GPtrArray *steps = written_steps (head);
  const char *fixer = NULL;
  for (guint i = 0; steps != NULL && i < steps->len; i++)
    {
      const char *in = ((const VcRecipeStep *) steps->pdata[i])->fixed_by_in;
      if (vc_position_count_targets (at, in) > vc_position_count_targets (at, fixer))
        fixer = in;
    }
  return fixer;
}

/* The name whose targets decide the tree of @head: its own, or else its source's. */
static const char *
leader_of (const VcPosition *at, const VcColumn *head)
{
  return vc_position_has_targets (at, head) ? vc_column_name (head) : head->source->name;
}

guint
vc_position_count_columns (const VcPosition *at, const VcColumn *head)
{
  if (vc_position_checks_pins (at))
    return 1;
  guint moving = MAX (vc_position_count_targets (at, leader_of (at, head)),
                      vc_position_count_targets (at, moving_fixer (at, head)));
  gboolean changes_anything = head->entry != NULL
                                  ? vc_dependency_changes_tree (head->entry)
                                  : head->dependency == NULL && head->source->written->len > 0;
  if (!changes_anything && !vc_position_has_targets (at, head))
    return 0;
  return at->matrix->affected_only ? moving : MAX (moving, 1);
}

static const VcColumn *
find_head (const VcPosition *at, const char *name, GError **error)
{
  for (guint i = 0; i < at->heads->len; i++)
    if (strcmp (vc_column_name (at->heads->pdata[i]), name) == 0)
      return at->heads->pdata[i];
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

const GArray *
vc_position_targets (const VcPosition *at, const VcColumn *head, GError **error)
{
  /* Any of the parent's steps can change what a dependency is. So its key includes the options. */
  const VcPin *pin = head->source->pin;
  g_autofree char *key
      = g_strdup_printf ("%u %s %s %s", head->position, pin->git != NULL ? pin->git : pin->urls[0],
                         pin->commit != NULL ? pin->commit : "",
                         head->dependency != NULL && head->options != NULL ? head->options : "");
  if (g_hash_table_contains (at->targets, key))
    return g_hash_table_lookup (at->targets, key);

  const VcMatrix *matrix = at->matrix;
  const GPtrArray *texts = g_hash_table_lookup (at->texts, vc_column_name (head));
  VcPackage *package = pinned_package (head, error);
  if (package == NULL)
    return NULL;
  g_autoptr (GArray) targets = g_array_new (FALSE, FALSE, sizeof (VcOpenTarget));
  g_array_set_clear_func (targets, target_clear);
  for (VcColumn column = *head; column.number < texts->len; column.number++)
    {
      const char *text = texts->pdata[column.number];
      VcOpenTarget target = { 0 };
      GError **failure = matrix->lose != NULL ? &target.failure : error;
      target.pin = matrix->open != NULL
                       ? matrix->open (&column, package, text, matrix->data, failure)
                       : vc_target_open (package->pin, text, failure);
      if (target.pin == NULL && target.failure == NULL)
        return NULL;
      g_array_append_val (targets, target);
    }
  g_hash_table_insert (at->targets, g_steal_pointer (&key), g_array_ref (targets));
  return targets;
}

VcPin *
vc_position_version_of (const VcPosition *at, const char *name, GError **error)
{
  const VcColumn *head = find_head (at, name, error);
  if (head == NULL)
    return NULL;
  if (!vc_position_has_targets (at, head))
    {
      VcPackage *package = pinned_package (head, error);
      return package != NULL ? package->pin : NULL;
    }
  const GArray *targets = vc_position_targets (at, head, error);
  if (targets == NULL)
    return NULL;
  const VcOpenTarget *target
      = &g_array_index (targets, VcOpenTarget, MIN (at->number, targets->len - 1));
  if (target->failure != NULL)
    g_propagate_error (error, g_error_copy (target->failure));
  return target->pin;
}

GHashTable *
vc_position_fixers (const VcPosition *at, GError **error)
{
  const GPtrArray *steps = written_steps (at->head);
  g_autoptr (GHashTable) fixers = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; steps != NULL && i < steps->len; i++)
    {
      char *name = ((const VcRecipeStep *) steps->pdata[i])->fixed_by_in;
      if (name == NULL || strcmp (name, vc_column_name (at->head)) == 0
          || g_hash_table_contains (fixers, name))
        continue;
      /* `apply` does not look at `fixed_by`, so on the pins it must not fail the run. */
      g_autoptr (GError) failure = NULL;
      VcPin *fixer
          = vc_position_version_of (at, name, vc_position_checks_pins (at) ? &failure : error);
      if (fixer == NULL && failure == NULL)
        return NULL;
      if (failure != NULL)
        vc_say (at->matrix->context->progress, VC_SAY_NOTICE,
                "the fixes in %s were not looked for: %s", name, vc_error_summary (failure));
      g_hash_table_insert (fixers, name, fixer);
    }
  return g_steal_pointer (&fixers);
}

char *
vc_position_label (const VcPosition *at, GError **error)
{
  const char *leader = leader_of (at, at->head);
  const char *fixer = moving_fixer (at, at->head);
  const VcPin *target = vc_position_version_of (at, leader, error);
  if (target == NULL)
    return NULL;
  if (vc_position_count_targets (at, fixer) <= MAX (vc_position_count_targets (at, leader), 1))
    return g_strdup (target->label);
  const VcPin *other = vc_position_version_of (at, fixer, error);
  return other != NULL ? g_strdup_printf ("%s, %s=%s", target->label, fixer, other->label) : NULL;
}

VcColumn
vc_position_column (const VcPosition *at, const char *label)
{
  VcColumn column = *at->head;
  column.number = at->number;
  column.label = label;
  return column;
}

gboolean
vc_position_lose (const VcPosition *at, const VcColumn *head, GError *failure, GError **error)
{
  const GPtrArray *texts = g_hash_table_lookup (at->texts, leader_of (at, head));
  g_autofree char *label = texts != NULL
                               ? vc_url_redact (texts->pdata[MIN (at->number, texts->len - 1)])
                               : g_strdup (head->source->pin->label);
  VcColumn column = *head;
  column.number = at->number;
  column.label = label;
  return vc_matrix_lose (at->matrix, &column, failure, error);
}
