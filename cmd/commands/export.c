#include "jobs/export/export.h"
#include "base/error.h"
#include "call.h"
#include "report/patches.h"

#include <stdio.h>
#include <string.h>

typedef struct
{
  const char *name;
  gboolean (*make) (const VcContext *context, const VcRecipe *recipe, VcOverlay *files,
                    GError **error);
} Kind;

static const Kind kinds[] = {
  { "series", vc_export_series },
  { "bazel", vc_export_bazel },
  { "cmake", vc_export_cmake },
};

static const Kind *
find_kind (const char *name, GError **error)
{
  const char *names[G_N_ELEMENTS (kinds) + 1] = { NULL };
  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (strcmp (names[i] = kinds[i].name, name) == 0)
      return &kinds[i];
  g_autofree char *list = g_strjoinv (", ", (char **) names);
  return vc_fail_null (error, VC_ERROR_INVALID, "--as takes one of %s, not \"%s\"", list, name);
}

static gboolean
run (VcCall *call, GError **error)
{
  const char *to = vc_call_value (call, "to", "");
  if (*to == '\0' || !vc_call_has (call, "as"))
    {
      vc_error_set (error, VC_ERROR_INVALID, "export needs --as and --to");
      vc_error_hint (error, "vendorctl export --as series --to patches");
      return FALSE;
    }
  const Kind *kind = find_kind (vc_call_value (call, "as", NULL), error);
  g_autoptr (VcRecipe) recipe = kind ? vc_call_recipe (call, call->operands[0], error) : NULL;
  g_autoptr (VcTree) nothing = vc_empty_tree_new ();
  g_autoptr (VcOverlay) made = vc_overlay_new (nothing);
  if (recipe == NULL || !kind->make (&call->context, recipe, made, error))
    return FALSE;

  g_autoptr (GPtrArray) files = vc_overlay_changes (made);
  if (!vc_export_write (&call->context, files, to, vc_call_has (call, "force"), error))
    return FALSE;
  g_autofree char *text = vc_report_export (files, to, call->json);
  fputs (text, stdout);
  return TRUE;
}

const VcCommand vc_command_export = {
  .name = "export",
  .operands = "[RECIPE]",
  .summary = "Write a recipe as plain patches, or as Bazel or CMake files",
  .example = "vendorctl export --as series --to debian/patches",
  .group = VC_GROUP_OTHER_TOOLS,
  .uses = VC_USES_PACKAGES,
  .flags = (const VcFlag[]){
      { "as", 0, "KIND", "series, bazel or cmake" },
      { "to", 0, "DIR", "the folder to write" },
      { "force", 0, NULL, "also replace files that an export did not write" },
      { 0 },
  },
  .max_operands = 1,
  .run = run,
};
