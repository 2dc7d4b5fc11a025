#include "jobs/rebase/rebase-each.h"

#include "base/error.h"
#include "pin/target.h"

static gboolean
show_nothing (G_GNUC_UNUSED VcRebase *rebase, G_GNUC_UNUSED gpointer data,
              G_GNUC_UNUSED GError **error)
{
  return TRUE;
}

/* A dry run that says nothing. Gives its failure, or NULL. */
static GError *
rehearse (const VcContext *context, const VcOperand *operand, const VcRebaseOptions *options,
          char *const *to)
{
  const VcRebaseOptions trial = { .to = to,
                                  .output = options->output,
                                  .accepts = options->accepts,
                                  .is_alone = TRUE,
                                  .dry_run = TRUE,
                                  .show = show_nothing };
  GError *failure = NULL;
  vc_rebase (context, operand, &trial, &failure);
  return failure;
}

gboolean
vc_rebase_each (const VcContext *context, const VcOperand *operand, const VcRebaseOptions *options,
                GError **error)
{
  g_autoptr (GError) failure = NULL;
  gboolean is_finished = vc_rebase (context, operand, options, &failure);
  if (failure == NULL)
    return is_finished;

  g_autoptr (GPtrArray) sound = g_ptr_array_new_null_terminated (0, NULL, TRUE);
  g_autoptr (GError) failures = NULL;
  gboolean has_several = operand->files != NULL && options->resume == VC_RESUME_NONE
                         && options->to[1] != NULL && vc_rebase_check_idle (operand, NULL);
  for (char *const *pair = options->to; has_several && *pair != NULL; pair++)
    {
      g_autofree char *name = NULL;
      vc_target_split (*pair, &name);
      GError *own = rehearse (context, operand, options, (char *[]){ *pair, NULL });
      if (own == NULL)
        g_ptr_array_add (sound, *pair);
      vc_error_within (&own, "%s stays as it is", name != NULL ? name : "a dependency");
      vc_error_collect (&failures, own);
    }
  if (failures != NULL && sound->len > 0)
    {
      VcRebaseOptions rest = *options;
      rest.to = (char **) sound->pdata;
      GError *later = NULL;
      vc_rebase (context, operand, &rest, &later);
      vc_error_collect (&failures, later);
    }
  g_propagate_error (error,
                     failures != NULL ? g_steal_pointer (&failures) : g_steal_pointer (&failure));
  return FALSE;
}
