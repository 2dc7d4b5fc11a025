#include "jobs/check/survey.h"

#include "base/error.h"
#include "base/text.h"
#include "jobs/check/survey-unit.h"
#include "package/prefetch.h"

#include <string.h>

static guint
count_aims (const VcWalk *walk, const char *name)
{
  const GPtrArray *texts = name != NULL ? g_hash_table_lookup (walk->aims, name) : NULL;
  return texts != NULL ? texts->len : 0;
}

/* A name with fewer targets than there are columns stays at its last. */
static const VcTarget *
target_of (const VcUnit *unit, guint column)
{
  const GPtrArray *targets = unit->site->targets;
  return targets->len > 0 ? targets->pdata[MIN (column, targets->len - 1)] : unit->site->pinned;
}

static const VcTarget *
find_other (const char *name, gpointer data, GError **error)
{
  VcWalk *walk = data;
  for (guint i = 0; i < walk->units->len; i++)
    {
      VcUnit *unit = walk->units->pdata[i];
      if (strcmp (vc_unit_name (unit), name) == 0)
        return vc_unit_load (walk, unit, error) ? target_of (unit, walk->column) : NULL;
    }
  return vc_fail_null (error, VC_ERROR_INVALID, "fixed_by: the recipe has no source called %s",
                       name);
}

/* Judges a dependency's steps on whatever its parent's target declares. */
static gboolean
visit_with_parent (VcWalk *walk, const VcUnit *unit, VcRound *round, GError **error)
{
  const VcSurvey *survey = walk->survey;
  const GPtrArray *outcomes = unit->parent->outcomes;
  g_autoptr (GError) failure = NULL;
  g_autoptr (VcDependencyBase) base = vc_unit_locate (
      walk, unit, outcomes->pdata[MIN (round->column, outcomes->len - 1)], &failure);
  g_autoptr (VcTrial) trial = vc_trial_new (unit->site->pin, unit->carried, unit->steps);
  g_autoptr (VcOverlay) patched = NULL;
  if (base != NULL)
    {
      vc_trial_want (trial, base->origin);
      patched = vc_declared_patched (survey->context, base->declaration, base->parent, base->origin,
                                     &failure);
    }
  if (patched == NULL && failure->code != VC_ERROR_CONFLICT && failure->code != VC_ERROR_PARTLY
      && (base != NULL || failure->code != VC_ERROR_INVALID))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  round->failure = failure;
  if (patched == NULL)
    return survey->visit (round, survey->data, error);
  g_autoptr (VcPin) pin
      = vc_pin_of_declaration (&base->scope, base->declaration, vc_overlay_tree (patched));
  g_autoptr (VcTarget) target = vc_target_of_pin (unit->site->pin, pin, round->label);
  return vc_survey_visit (survey, round, trial, target, &(VcOthers){ find_other, walk }, NULL,
                          error);
}

static gboolean
visit (VcWalk *walk, VcUnit *unit, VcRound *round, GError **error)
{
  VcTarget target = *target_of (unit, round->column);
  g_autoptr (VcTree) tree = vc_tree_ref (target.tree);
  const VcSite *site = unit->site;
  if (site->base != NULL && !vc_survey_add_files (site->pin, site->base->parent, &tree, error))
    return FALSE;
  target.tree = tree;
  VcTree *outcome = NULL;
  gboolean visited
      = vc_survey_visit (walk->survey, round, unit->trial, &target, &(VcOthers){ find_other, walk },
                         unit->is_parent ? &outcome : NULL, error);
  if (outcome != NULL)
    g_ptr_array_add (unit->outcomes, outcome);
  return visited;
}

/* The name that holds a `fixed_by` of @unit's and has the most targets; NULL if none has any. */
static const char *
moving_fixer (const VcWalk *walk, const VcUnit *unit)
{
  const char *fixer = NULL;
  for (guint i = 0; i < vc_unit_steps (unit)->len; i++)
    {
      const char *in = ((const VcStep *) vc_unit_steps (unit)->pdata[i])->fixed_by_in;
      if (count_aims (walk, in) > count_aims (walk, fixer))
        fixer = in;
    }
  return fixer;
}

/* The unit whose targets decide @unit's tree: itself, or else its parent. */
static VcUnit *
leader_of (const VcWalk *walk, VcUnit *unit)
{
  return count_aims (walk, vc_unit_name (unit)) == 0 && unit->parent != NULL
                 && count_aims (walk, vc_unit_name (unit->parent)) > 0
             ? unit->parent
             : unit;
}

static gboolean
is_due (const VcWalk *walk, VcUnit *unit)
{
  const VcDependency *entry = unit->entry;
  if (walk->survey->only != NULL)
    return entry != NULL && strcmp (entry->name, walk->survey->only) == 0;
  if (count_aims (walk, vc_unit_name (unit)) > 0)
    return TRUE;
  if (walk->survey->affected_only && leader_of (walk, unit) == unit
      && moving_fixer (walk, unit) == NULL)
    return FALSE;
  return entry != NULL ? vc_survey_changes (entry) : vc_unit_steps (unit)->len > 0;
}

static gboolean
survey_unit (VcWalk *walk, VcUnit *unit, GError **error)
{
  if (!vc_unit_load (walk, unit, error))
    return FALSE;
  const VcUnit *leader = leader_of (walk, unit);
  const char *fixer = moving_fixer (walk, unit);
  guint own = count_aims (walk, vc_unit_name (leader)),
        columns = MAX (MAX (own, 1), count_aims (walk, fixer));
  for (walk->column = 0; walk->column < columns; walk->column++)
    {
      g_autoptr (GString) label = g_string_new (target_of (leader, walk->column)->label);
      if (columns > MAX (own, 1))
        {
          const VcTarget *other = find_other (fixer, walk, error);
          if (other == NULL)
            return FALSE;
          g_string_append_printf (label, ", %s=%s", fixer, other->label);
        }
      VcRound round = vc_unit_round (unit);
      round.column = walk->column;
      round.label = label->str;
      round.moved = own > 0;
      if (!(leader != unit ? visit_with_parent (walk, unit, &round, error)
                           : visit (walk, unit, &round, error)))
        return FALSE;
    }
  return TRUE;
}

/* What a target without a name is for: the only source, or the only one that changes anything. */
static const char *
sole_source (const GPtrArray *variants)
{
  const char *sole = NULL;
  for (guint i = 0; i < variants->len; i++)
    {
      const GPtrArray *sources = ((const VcRecipe *) variants->pdata[i])->sources;
      for (guint j = 0; j < sources->len; j++)
        {
          const VcSource *source = sources->pdata[j];
          if (sources->len > 1 && source->steps->len + source->dependencies->len == 0)
            continue;
          if (sole != NULL && strcmp (sole, source->name) != 0)
            return NULL;
          sole = source->name;
        }
    }
  return sole;
}

static GPtrArray *
names_of (const GPtrArray *units)
{
  GPtrArray *names = g_ptr_array_new_null_terminated (units->len + 1, NULL, TRUE);
  for (guint i = 0; i < units->len; i++)
    g_ptr_array_add (names, (char *) vc_unit_name (units->pdata[i]));
  return names;
}

/* A name in @against that is not even near one of the recipe's may be a dependency that the build
 * files of the source @sole declare. */
static void
add_unlisted (GPtrArray *units, char *const *against, const char *sole)
{
  g_autoptr (GPtrArray) listed = names_of (units);
  guint parent;
  if (!g_ptr_array_find_with_equal_func (listed, sole, g_str_equal, &parent))
    return;
  for (; against != NULL && *against != NULL; against++)
    {
      g_autofree char *name = NULL;
      g_autoptr (GPtrArray) names = names_of (units);
      vc_target_split (*against, &name);
      if (name != NULL && !g_strv_contains ((const char *const *) names->pdata, name)
          && vc_text_nearest (name, (const char *const *) listed->pdata) == NULL)
        vc_units_add_unlisted (units, units->pdata[parent], name);
    }
}

/* A unit that is due, with the units of its variant. */
typedef struct
{
  VcUnit *unit;
  GPtrArray *units;
} Turn;

/* Each unit that is due, once for each mix of the options that it uses. @lists holds the units of
 * each of @variants. */
static GArray *
list_turns (const VcWalk *walk, const GPtrArray *variants, const GPtrArray *lists)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GArray *turns = g_array_new (FALSE, FALSE, sizeof (Turn));
  for (guint i = 0; i < variants->len; i++)
    for (guint j = 0; j < ((GPtrArray *) lists->pdata[i])->len; j++)
      {
        Turn turn = { ((GPtrArray *) lists->pdata[i])->pdata[j], lists->pdata[i] };
        const char *options = turn.unit->options != NULL ? turn.unit->options : "";
        if (is_due (walk, turn.unit)
            && g_ptr_array_find (((VcRecipe *) variants->pdata[i])->sources, turn.unit->source,
                                 NULL)
            && g_hash_table_add (seen, g_strdup_printf ("%u %s", j, options)))
          g_array_append_val (turns, turn);
      }
  return turns;
}

/* Fetches side by side, and loads the sources of all variants, which tells their archives all that
 * is wanted before the first is read. */
static gboolean
load_sources (VcWalk *walk, const GArray *turns, GError **error)
{
  g_autoptr (GPtrArray) units = g_ptr_array_new (), pins = g_ptr_array_new ();
  for (guint i = 0; i < turns->len; i++)
    {
      VcUnit *unit = g_array_index (turns, Turn, i).unit;
      if (unit->entry != NULL)
        continue;
      g_ptr_array_add (units, unit);
      if (count_aims (walk, vc_unit_name (unit)) == 0)
        g_ptr_array_add (pins, (gpointer) unit->source);
    }
  if (!vc_prefetch (walk->survey->context, pins, pins, VC_FETCH_CALLER_VERIFIES | VC_FETCH_ASK_TAGS,
                    error))
    return FALSE;
  for (guint i = 0; i < units->len; i++)
    {
      VcUnit *unit = units->pdata[i];
      VcCommitId commit;
      if (!vc_unit_load (walk, unit, error))
        return FALSE;
      /* Fetching has done this for the pins that have no target. */
      const VcSource *source = unit->source;
      if (unit->site->targets->len > 0 && unit->site->pin->repo != NULL && unit->options == NULL
          && source->kind == VC_SOURCE_GIT && source->ref != NULL
          && vc_commit_id_parse (source->commit, &commit))
        vc_git_notice_moved_tag (unit->site->pin->repo, source->ref, &commit, TRUE);
    }
  return TRUE;
}

gboolean
vc_survey_recipe (const VcSurvey *survey, const GPtrArray *variants, GError **error)
{
  g_autoptr (GHashTable) sites = vc_sites_new ();
  g_autoptr (GPtrArray) lists = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  const char *sole = sole_source (variants);
  for (guint i = 0; i < variants->len; i++)
    {
      g_ptr_array_add (lists, vc_units_list (variants->pdata[i], variants->pdata[0]));
      if (sole != NULL)
        add_unlisted (lists->pdata[i], survey->against, sole);
    }
  g_autoptr (GPtrArray) names = names_of (lists->pdata[0]);
  g_autoptr (GHashTable) aims = vc_survey_aims (survey, names, sole, error);
  if (aims == NULL)
    return FALSE;

  VcWalk walk = { survey, aims, sites, NULL, 0 };
  g_autoptr (GArray) turns = list_turns (&walk, variants, lists);
  if (!load_sources (&walk, turns, error))
    return FALSE;
  for (guint i = 0; i < turns->len; i++)
    {
      walk.units = g_array_index (turns, Turn, i).units;
      if (!survey_unit (&walk, g_array_index (turns, Turn, i).unit, error))
        return FALSE;
    }
  return TRUE;
}
