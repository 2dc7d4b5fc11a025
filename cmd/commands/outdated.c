#include "collection.h"
#include "report/releases.h"

#include <stdio.h>

static GPtrArray *
look_at (const VcCall *call, const VcOperand *operand, GError **error)
{
  return vc_outdated (&call->context, operand, vc_call_values (call, "only"), TRUE, error);
}

static GPtrArray *
look_at_tree (const VcCall *call, const char *tree, GError **error)
{
  g_auto (VcOperand) operand = { 0 };
  return vc_call_open_tree (call, tree, &operand, error) ? look_at (call, &operand, error) : NULL;
}

static gboolean
run (VcCall *call, GError **error)
{
  static const VcCollectionJob job
      = { VC_RECIPE_OPEN_VALUES, TRUE, look_at, look_at_tree, vc_sum_up_outdated };
  g_autoptr (GPtrArray) findings = vc_call_collection (call, &job, error);
  if (findings == NULL)
    return FALSE;
  for (guint i = 0; i < findings->len; i++)
    {
      const VcFinding *finding = findings->pdata[i];
      g_autoptr (GError) failures = NULL;
      if (finding->results != NULL && !vc_outdated_collect (finding->results, &failures))
        vc_call_tell (call, findings->len > 1 ? finding->operand : NULL, failures);
    }
  g_autofree char *text
      = vc_report_outdated (findings, call->json, call->color, vc_call_has (call, "verbose"));
  fputs (text, stdout);
  return TRUE;
}

const VcCommand vc_command_outdated = {
  .name = "outdated",
  .operands = "[RECIPE|TREE|PACKAGE]...",
  .summary = "List newer releases, and say whether the patches fit them",
  .example = "vendorctl outdated ./my-project",
  .group = VC_GROUP_UPDATE,
  .uses = VC_USES_PACKAGES | VC_USES_COLOR,
  .max_operands = VC_ANY_OPERANDS,
  .run = run,
};
