#include "jobs/check/survey.h"

#include "base/error.h"
#include "tree/folder.h"

/* @texts are its targets, or NULL for the pin. */
static gboolean
survey_declaration (const VcSurvey *survey, const VcDeclaration *declaration, guint position,
                    const GPtrArray *texts, VcTree *tree, const char *folder, GError **error)
{
  g_auto (VcUpstream) upstream = vc_declared_upstream (declaration);
  VcStepScope scope
      = { survey->context, declaration->name, upstream.git, .upstream_ref = upstream.ref };
  g_autoptr (VcTree) origin = vc_pin_origin (survey->context, declaration, tree, error);
  if (origin == NULL)
    return FALSE;
  g_autoptr (VcPin) pin = vc_pin_of_declaration (&scope, declaration, origin);
  g_autoptr (GPtrArray) due = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_candidate_free);
  if (!vc_survey_add_carried (due, pin, tree, folder, NULL, error))
    return FALSE;
  g_autoptr (VcTrial) trial = vc_trial_new (pin, NULL, due);
  if (declaration->opaque != NULL && due->len > 0)
    vc_say (survey->context->progress, VC_SAY_NOTICE, "%s:%u: %s also has %s, which is not checked",
            declaration->file, declaration->line, declaration->name, declaration->opaque);

  for (guint column = 0; column < (texts != NULL ? texts->len : 1); column++)
    {
      g_autoptr (VcTarget) target = texts != NULL
                                        ? vc_target_open (pin, texts->pdata[column], error)
                                        : vc_target_of_pin (pin, pin, VC_PIN_LABEL);
      if (target == NULL)
        return FALSE;
      vc_trial_want (trial, target->tree);
      VcRound round = { .position = position, .column = column, .label = target->label };
      if (!vc_survey_add_files (pin, tree, &target->tree, error)
          || !vc_survey_visit (survey, &round, trial, target, NULL, NULL, error))
        return FALSE;
    }
  return TRUE;
}

/* A name that could not be worked out is an error too, which must not pass for a verdict. */
static gboolean
check_name (const VcDeps *deps, const char *name, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (GPtrArray) named = vc_deps_named (deps, name, &failure);
  if (named != NULL)
    return TRUE;
  failure->code = VC_ERROR_INVALID;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
check_names (const VcSurvey *survey, const VcDeps *deps, char *const *only, GError **error)
{
  for (char *const *aim = survey->against; aim != NULL && *aim != NULL; aim++)
    {
      g_autofree char *name = NULL;
      vc_target_split (*aim, &name);
      if (name != NULL && !check_name (deps, name, error))
        return FALSE;
    }
  for (; only != NULL && *only != NULL; only++)
    if (!check_name (deps, *only, error))
      return FALSE;
  g_autofree gpointer *upstreams
      = g_hash_table_get_keys_as_array (survey->context->upstreams, NULL);
  for (gpointer *name = upstreams; *name != NULL; name++)
    if (!check_name (deps, *name, error))
      return FALSE;
  return TRUE;
}

gboolean
vc_survey_tree (const VcSurvey *survey, const char *folder, char *const *only, GError **error)
{
  g_autofree char *root = g_canonicalize_filename (folder, NULL);
  g_autoptr (VcTree) tree = vc_folder_tree_new (root, error);
  g_autoptr (VcDeps) deps
      = tree != NULL ? vc_declared_find (survey->context, tree, FALSE, error) : NULL;
  if (deps == NULL || !check_names (survey, deps, only, error))
    return FALSE;
  if (deps->declarations->len == 0)
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s declares no downloads", folder);
      vc_error_hint (error, "for the steps of a recipe, name its file; `vendorctl deps` shows what "
                            "could not be worked out");
      return FALSE;
    }

  g_autoptr (GPtrArray) names = g_ptr_array_new (), chosen = g_ptr_array_new ();
  for (guint i = 0; i < deps->declarations->len; i++)
    {
      VcDeclaration *declaration = deps->declarations->pdata[i];
      g_ptr_array_add (names, declaration->name);
      if (only != NULL ? g_strv_contains ((const char *const *) only, declaration->name)
                       : declaration->patches->len > 0)
        g_ptr_array_add (chosen, declaration);
    }
  const char *sole = chosen->len == 1 ? ((VcDeclaration *) chosen->pdata[0])->name : NULL;
  g_autoptr (GHashTable) aims = vc_survey_aims (survey, names, sole, error);
  if (aims == NULL)
    return FALSE;

  gboolean aimed = g_hash_table_size (aims) > 0;
  const GPtrArray *due = aimed ? deps->declarations : chosen;
  gboolean complete = TRUE;
  for (guint i = 0; i < due->len; i++)
    {
      const VcDeclaration *declaration = due->pdata[i];
      const GPtrArray *texts = g_hash_table_lookup (aims, declaration->name);
      GError *failure = NULL;
      if ((texts == NULL && aimed)
          || survey_declaration (survey, declaration, i, texts, tree, root, &failure))
        continue;
      /* One run names all the downloads that are missing. */
      gboolean missing = g_error_matches (failure, VC_ERROR, VC_ERROR_MISSING);
      vc_error_collect (error, failure);
      if (!missing)
        return FALSE;
      complete = FALSE;
    }
  if (!aimed && deps->unresolved->len > 0)
    vc_say (survey->context->progress, VC_SAY_NOTICE,
            "%u places in the build files could not be worked out; `vendorctl deps` lists them",
            deps->unresolved->len);
  return complete;
}
