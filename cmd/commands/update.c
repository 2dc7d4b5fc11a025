#include "base/error.h"
#include "call.h"
#include "operand.h"
#include "report/releases.h"

#include <stdio.h>
#include <string.h>

static gboolean
reload (VcOperand *operand, gpointer call, GError **error)
{
  vc_operand_clear (operand);
  return vc_call_operand (call, VC_RECIPE_ALL_VALUES, operand, error);
}

static gboolean
read_within (const VcCall *call, guint *numbers, GError **error)
{
  const char *within = vc_call_value (call, "within", NULL);
  *numbers = within == NULL ? 0 : 1 + (strcmp (within, "minor") == 0);
  return within == NULL || strcmp (within, "major") == 0 || strcmp (within, "minor") == 0
         || vc_fail (error, VC_ERROR_INVALID, "--within takes major or minor, not \"%s\"", within);
}

static gboolean
run (VcCall *call, GError **error)
{
  VcMoveOptions options = { .only = vc_call_values (call, "only"),
                            .accepts = vc_call_has (call, "accept-proposals"),
                            .commits = vc_call_has (call, "commit"),
                            .dry_run = vc_call_has (call, "dry-run"),
                            .reload = reload,
                            .data = call };
  g_auto (VcOperand) operand = { 0 };
  if (!read_within (call, &options.fixed_numbers, error) || !reload (&operand, call, error))
    return FALSE;
  g_autoptr (VcMoves) updates = vc_move_pins (&call->context, &operand, &options, error);
  if (updates == NULL)
    return FALSE;
  g_autofree char *text
      = vc_report_updates (updates, call->format, call->color, vc_call_has (call, "verbose"));
  fputs (text, stdout);
  gboolean is_whole = updates->failures == NULL;
  vc_error_collect (error, g_steal_pointer (&updates->failures));
  return is_whole;
}

const VcCommand vc_command_update = {
  .name = "update",
  .operands = "[RECIPE|TREE]",
  .summary = "Move each dependency to the newest release that its patches fit",
  .example = "vendorctl update --only engine",
  .group = VC_GROUP_UPDATE,
  .uses = VC_USES_PACKAGES | VC_USES_COLOR,
  .flags = (const VcFlag[]){
      { "within", 0, "major|minor", "stay within the same major or minor version" },
      { "commit", 0, NULL, "make a git commit for each pin that moves" },
      { "accept-proposals", 0, NULL, "also accept merges that a person should review" },
      { "dry-run", 0, NULL, "say what would move, and change nothing" },
      { 0 },
  },
  .max_operands = 1,
  .formats = vc_update_formats,
  .run = run,
};
