#include "jobs/check/survey-unit.h"

#include "base/path.h"

static void
site_free (gpointer data)
{
  VcSite *site = data;
  g_ptr_array_unref (site->targets);
  vc_target_free (site->pinned);
  vc_pin_free (site->pin);
  g_clear_pointer (&site->base, vc_dependency_base_free);
  g_free (site);
}

GHashTable *
vc_sites_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, site_free);
}

static void
unit_free (gpointer data)
{
  VcUnit *unit = data;
  g_clear_pointer (&unit->trial, vc_trial_free);
  g_clear_pointer (&unit->candidates, g_ptr_array_unref);
  g_clear_pointer (&unit->carried, g_ptr_array_unref);
  g_clear_pointer (&unit->steps, g_ptr_array_unref);
  g_clear_pointer (&unit->outcomes, g_ptr_array_unref);
  if (unit->unlisted != NULL)
    {
      g_free (unit->unlisted->name);
      vc_node_free ((VcNode *) unit->unlisted->node);
      g_ptr_array_unref (unit->unlisted->steps);
      g_free (unit->unlisted);
    }
  g_free (unit->options);
  g_free (unit);
}

const char *
vc_unit_name (const VcUnit *unit)
{
  return unit->entry != NULL ? unit->entry->name : unit->source->name;
}

const GPtrArray *
vc_unit_steps (const VcUnit *unit)
{
  return unit->entry != NULL ? unit->entry->steps : unit->source->steps;
}

VcRound
vc_unit_round (const VcUnit *unit)
{
  return (VcRound){ unit->source, unit->entry, unit->position, .options = unit->options };
}

VcDependencyBase *
vc_unit_locate (const VcWalk *walk, const VcUnit *unit, VcTree *parent, GError **error)
{
  const VcContext *context = walk->survey->context;
  g_autoptr (VcDependencyBase) base
      = vc_dependency_locate (context, unit->source, parent, unit->entry->name, error);
  if (base != NULL)
    base->origin = vc_pin_origin (context, base->declaration, base->parent, error);
  return base != NULL && base->origin != NULL ? g_steal_pointer (&base) : NULL;
}

static VcDependencyBase *
locate (VcWalk *walk, const VcUnit *unit, GError **error)
{
  VcTree *parent = vc_unit_load (walk, unit->parent, error)
                       ? vc_trial_result (unit->parent->trial, error)
                       : NULL;
  return parent != NULL ? vc_unit_locate (walk, unit, parent, error) : NULL;
}

static const VcSite *
open_site (VcWalk *walk, const VcUnit *unit, GError **error)
{
  const VcSurvey *survey = walk->survey;
  const VcSource *source = unit->source;
  /* What a dependency is can turn on any of its parent's steps. */
  g_autofree char *key = g_strdup_printf (
      "%u %s %s %s", unit->position, source->urls[0], source->commit != NULL ? source->commit : "",
      unit->entry != NULL && unit->options != NULL ? unit->options : "");
  VcSite *site = g_hash_table_lookup (walk->sites, key);
  if (site != NULL)
    return site;
  VcDependencyBase *base = NULL;
  if (unit->entry != NULL && (base = locate (walk, unit, error)) == NULL)
    return NULL;
  site = g_new0 (VcSite, 1);
  site->base = base;
  site->pin = base != NULL ? vc_pin_of_declaration (&base->scope, base->declaration, base->origin)
                           : vc_pin_of_source (survey->context, source);
  site->pinned = vc_target_of_pin (site->pin, site->pin, VC_PIN_LABEL);
  site->targets = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_target_free);
  g_hash_table_insert (walk->sites, g_steal_pointer (&key), site);

  const GPtrArray *texts = g_hash_table_lookup (walk->aims, vc_unit_name (unit));
  VcRound round = vc_unit_round (unit);
  for (guint i = 0; texts != NULL && i < texts->len; i++)
    {
      VcTarget *target = survey->open != NULL ? survey->open (&round, site->pin, texts->pdata[i],
                                                              survey->data, error)
                                              : vc_target_open (site->pin, texts->pdata[i], error);
      if (target == NULL)
        return NULL;
      g_ptr_array_add (site->targets, target);
      round.column++;
    }
  return site;
}

gboolean
vc_unit_load (VcWalk *walk, VcUnit *unit, GError **error)
{
  if (unit->trial != NULL)
    return TRUE;
  const VcSite *site = unit->site = open_site (walk, unit, error);
  if (site == NULL)
    return FALSE;
  unit->carried = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_candidate_free);
  unit->steps = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_candidate_free);
  if (site->base != NULL
      && !vc_survey_add_carried (unit->carried, site->pin, site->base->parent, NULL,
                                 unit->entry->node, error))
    return FALSE;
  for (guint i = 0; i < vc_unit_steps (unit)->len; i++)
    {
      VcCandidate *candidate
          = vc_candidate_of_step (&site->pin->scope, vc_unit_steps (unit)->pdata[i], error);
      if (candidate == NULL)
        return FALSE;
      g_ptr_array_add (unit->steps, candidate);
    }
  unit->candidates = g_ptr_array_new ();
  g_ptr_array_extend (unit->candidates, unit->carried, NULL, NULL);
  g_ptr_array_extend (unit->candidates, unit->steps, NULL, NULL);
  unit->trial = vc_trial_new (site->pin, NULL, unit->candidates);
  unit->outcomes = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_tree_unref);

  for (guint i = 0; i <= site->targets->len; i++)
    {
      const VcTarget *target = i < site->targets->len ? site->targets->pdata[i] : site->pinned;
      vc_trial_want (unit->trial, target->tree);
      if (unit->is_parent)
        vc_deps_want (target->tree);
    }
  return TRUE;
}

/* "KEY=VALUE" for each option that @source uses and that is not at its default; or NULL. */
static char *
describe_options (const VcSource *source, const VcRecipe *defaults)
{
  g_autoptr (GPtrArray) pairs = g_ptr_array_new_null_terminated (0, g_free, TRUE);
  GHashTableIter options;
  gpointer key, value;
  g_hash_table_iter_init (&options, source->options);
  while (g_hash_table_iter_next (&options, &key, &value))
    if (g_strcmp0 (value, g_hash_table_lookup (defaults->options, key)) != 0)
      g_ptr_array_add (pairs, g_strconcat (key, "=", value, NULL));
  g_ptr_array_sort (pairs, vc_path_compare);
  return pairs->len > 0 ? g_strjoinv (", ", (char **) pairs->pdata) : NULL;
}

GPtrArray *
vc_units_list (const VcRecipe *recipe, const VcRecipe *defaults)
{
  GPtrArray *units = g_ptr_array_new_with_free_func (unit_free);
  for (guint i = 0; i < recipe->all_sources->len; i++)
    {
      const VcSource *source = recipe->all_sources->pdata[i];
      VcUnit *parent = NULL;
      for (guint j = 0; j <= source->dependencies->len; j++)
        {
          VcUnit *unit = g_new (VcUnit, 1);
          *unit = (VcUnit){ source,
                            j > 0 ? source->dependencies->pdata[j - 1] : NULL,
                            parent,
                            units->len,
                            .options = describe_options (source, defaults),
                            .is_parent = j == 0 && source->dependencies->len > 0 };
          g_ptr_array_add (units, unit);
          parent = j == 0 ? unit : parent;
        }
    }
  return units;
}

void
vc_units_add_unlisted (GPtrArray *units, VcUnit *parent, const char *name)
{
  VcNode *node = vc_node_new (VC_NODE_MAP);
  node->file = parent->source->node->file;
  node->line = parent->source->node->line;
  VcDependency *entry = g_new (VcDependency, 1);
  *entry = (VcDependency){ g_strdup (name), node, .steps = g_ptr_array_new () };
  VcUnit *unit = g_new (VcUnit, 1);
  *unit = (VcUnit){ parent->source,   entry, parent, units->len, g_strdup (parent->options),
                    .unlisted = entry };
  g_ptr_array_add (units, unit);
  parent->is_parent = TRUE;
}
