#include "base/error.h"
#include "base/path.h"
#include "call.h"
#include "report/patches.h"

#include <stdio.h>
#include <unistd.h>

static gboolean
run (VcCall *call, GError **error)
{
  VcPatchOptions options = { .strip = 1, .reverse = vc_call_has (call, "reverse") };
  if (!vc_call_number (call, "strip", 0, VC_MAX_PATH_DEPTH, &options.strip, error)
      || !vc_call_number (call, "fuzz", 0, VC_MAX_FUZZ, &options.fuzz, error))
    return FALSE;

  g_autoptr (GPtrArray) files = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  for (char *const *input = vc_call_values (call, "input"); input != NULL && *input; input++)
    g_ptr_array_add (files, *input);
  for (char **operand = call->operands; *operand != NULL; operand++)
    g_ptr_array_add (files, *operand);
  if (files->len == 0 && isatty (STDIN_FILENO))
    {
      vc_error_set (error, VC_ERROR_INVALID, "no patch was given");
      vc_error_hint (error, "name its file, or pipe it in");
      return FALSE;
    }
  if (files->len == 0)
    g_ptr_array_add (files, "-");

  gboolean dry_run = vc_call_has (call, "dry-run");
  g_autoptr (VcPatched) patched = vc_patch_folder (
      vc_call_value (call, "directory", "."), (char **) files->pdata, &options, dry_run, error);
  if (patched == NULL)
    return FALSE;
  for (guint i = 0; i < patched->patches->len; i++)
    {
      const GPtrArray *notices = ((const VcPatch *) patched->patches->pdata[i])->notices;
      for (guint k = 0; k < notices->len; k++)
        vc_say (call->context.progress, VC_SAY_NOTICE, "%s", (char *) notices->pdata[k]);
    }
  g_autofree char *text = vc_report_patched (patched, dry_run, call->json);
  if (call->json || !vc_call_has (call, "quiet"))
    fputs (text, stdout);
  return TRUE;
}

const VcCommand vc_command_patch = {
  .name = "patch",
  .operands = "[FILE...]",
  .summary = "Apply patches to a folder: all or nothing, and safe to run twice",
  .example = "vendorctl patch -d engine-2.4.1 quiet-logs.patch",
  .group = VC_GROUP_OTHER_TOOLS,
  .uses = VC_USES_FORMAT | VC_USES_QUIET | VC_USES_FOLDER,
  .flags = (const VcFlag[]){
      { "directory", 'd', "DIR", "the folder to patch (default: .)" },
      { "strip", 'p', "N", "leading parts to take off file names (default: 1)" },
      { "fuzz", 'F', "N", "lines of context that may differ at each end (default: 0)" },
      { "reverse", 'R', NULL, "undo the patches" },
      { "input", 'i', "FILE", "the same as giving FILE as an operand; repeatable" },
      { "forward", 'N', NULL, "no effect: patches that are already applied are always skipped" },
      { "dry-run", 0, NULL, "say what would happen, and write nothing" },
      { 0 },
  },
  .max_operands = VC_ANY_OPERANDS,
  .run = run,
};
