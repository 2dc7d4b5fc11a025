#include "jobs/check/survey.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/url.h"

#include <string.h>

char *
vc_round_key (const VcRound *round, const VcStep *step, guint index)
{
  if (step == NULL)
    return g_strdup_printf ("%08x 0 %08x %08x", round->position, index, round->column);
  return g_strdup_printf ("%08x 1 %08x %08x %s %08x", round->position, step->order,
                          step->series_line, step->name, round->column);
}

static int
compare_keys (gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
  return strcmp (a, b);
}

GTree *
vc_round_tree_new (GDestroyNotify free_value)
{
  return g_tree_new_full (compare_keys, NULL, g_free, free_value);
}

void
vc_round_label (const VcRound *round, VcStepResult *result)
{
  result->source = g_strdup (round->source != NULL ? round->source->name : NULL);
  result->dependency = g_strdup (round->source == NULL  ? round->judge->trial->pin->scope.name
                                 : round->entry != NULL ? round->entry->name
                                                        : NULL);
  result->against = g_strdup (round->label);
  result->options = g_strdup (round->options);
}

gboolean
vc_survey_changes (const VcDependency *entry)
{
  return entry->steps->len > 0 || vc_node_get (entry->node, "pin") != NULL || entry->vendor != NULL
         || entry->drop_patches != NULL;
}

static gboolean
refuse_aim (const char *name, const char *text, const GPtrArray *names, GError **error)
{
  g_autoptr (GPtrArray) words = g_ptr_array_new_null_terminated (0, NULL, TRUE);
  g_ptr_array_extend (words, (GPtrArray *) names, NULL, NULL);
  g_autofree char *shown = vc_url_redact (text);
  if (name == NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "it is not clear what %s is a version of", shown);
      vc_error_hint (error, "name it, as in %s=%s",
                     names->len > 0 ? (char *) names->pdata[0] : "NAME", shown);
    }
  else
    {
      vc_error_set (error, VC_ERROR_INVALID, "there is no source or dependency called %s", name);
      if (words->len > 0)
        vc_hint_nearest (error, name, (const char *const *) words->pdata);
    }
  return FALSE;
}

GHashTable *
vc_survey_aims (const VcSurvey *survey, const GPtrArray *names, const char *sole, GError **error)
{
  g_autoptr (GHashTable) aims
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  for (char *const *aim = survey->against; aim != NULL && *aim != NULL; aim++)
    {
      g_autofree char *given = NULL;
      const char *text = vc_target_split (*aim, &given), *name = given != NULL ? given : sole;
      if (name == NULL
          || !g_ptr_array_find_with_equal_func ((GPtrArray *) names, name, g_str_equal, NULL))
        {
          refuse_aim (name, text, names, error);
          return NULL;
        }
      if (!g_hash_table_contains (aims, name))
        g_hash_table_insert (aims, g_strdup (name), g_ptr_array_new ());
      GPtrArray *texts = g_hash_table_lookup (aims, name);
      if (!g_ptr_array_find_with_equal_func (texts, text, g_str_equal, NULL))
        g_ptr_array_add (texts, (char *) text);
    }
  return g_steal_pointer (&aims);
}

static gboolean
read_ahead (gsize index, gpointer data, GError **error)
{
  const VcJudge *judge = data;
  g_autoptr (VcFile) file = NULL;
  /* The pin may not be needed after all, so its failure waits until it is. */
  return vc_tree_read (index == 0 ? judge->target->tree : judge->trial->pin->tree, "-", &file,
                       index == 0 ? error : NULL)
         || index != 0;
}

gboolean
vc_survey_visit (const VcSurvey *survey, VcRound *round, VcTrial *trial, const VcTarget *target,
                 const VcOthers *others, VcTree **outcome, GError **error)
{
  vc_trial_want (trial, target->tree);
  VcTarget loaded = *target;
  g_autoptr (VcTree) tree
      = target->is_commit ? vc_trial_preload (trial, target->tree) : vc_tree_ref (target->tree);
  loaded.tree = tree;
  g_autoptr (VcJudge) judge = vc_judge_new (trial, &loaded, others);
  /* Unpacking is nearly all of the work, and the first merge needs both archives. */
  gboolean both = trial->pin->at_hand && survey->context->jobs > 1 && trial->candidates->len > 0;
  if (target->kind == VC_TARGET_ARCHIVE && !vc_parallel (1 + both, 2, read_ahead, judge, error))
    return FALSE;
  round->judge = judge;
  if (outcome != NULL)
    *outcome = vc_tree_ref (vc_overlay_tree (judge->overlay));
  return survey->visit (round, survey->data, error);
}

gboolean
vc_survey_add_carried (GPtrArray *candidates, const VcPin *pin, VcTree *declarer,
                       const char *folder, const VcNode *node, GError **error)
{
  const VcDeclaration *declaration = pin->declaration;
  for (guint i = 0; i < declaration->patches->len; i++)
    {
      const VcCarriedPatch *carried = declaration->patches->pdata[i];
      gboolean in_tree = carried->path != NULL;
      g_autofree char *file
          = folder == NULL
                ? g_strdup (node->file)
                : g_build_filename (folder, in_tree ? carried->path : declaration->file, NULL);
      guint line = folder == NULL ? node->line : in_tree ? 0 : MAX (declaration->line, 1);
      VcCandidate *candidate
          = vc_candidate_of_carried (&pin->scope, carried, declarer, file, line, error);
      if (candidate == NULL)
        return FALSE;
      g_ptr_array_add (candidates, candidate);
    }
  return TRUE;
}

gboolean
vc_survey_add_files (const VcPin *pin, VcTree *declarer, VcTree **tree, GError **error)
{
  g_autoptr (VcOverlay) overlay = vc_overlay_new (*tree);
  vc_tree_unref (*tree);
  *tree = vc_tree_ref (vc_overlay_tree (overlay));
  return vc_declared_add_files (pin->scope.context, pin->declaration, declarer, TRUE, overlay,
                                error);
}
