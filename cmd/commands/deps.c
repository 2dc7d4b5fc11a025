#include "report/deps.h"
#include "call.h"
#include "operand.h"
#include "package/declared.h"
#include "package/package.h"
#include "terminal.h"

#include <stdio.h>
#include <unistd.h>

static void
clear_listing (gpointer listing)
{
  vc_deps_unref (((VcDepsListing *) listing)->deps);
}

static gboolean
list_tree (const VcCall *call, VcTree *tree, const char *source, GArray *listings, GError **error)
{
  VcDepsListing listing
      = { source, vc_declared_find (&call->context, tree, vc_call_has (call, "recursive"), error) };
  if (listing.deps != NULL)
    g_array_append_val (listings, listing);
  return listing.deps != NULL;
}

static gboolean
list_recipe (const VcCall *call, const VcRecipe *recipe, GArray *listings, GError **error)
{
  for (guint i = 0; i < recipe->sources->len; i++)
    {
      const VcSource *source = recipe->sources->pdata[i];
      g_autoptr (VcPackage) package = vc_package_of_source (&call->context, source);
      vc_deps_want (package->pin->tree);
      g_autoptr (VcTree) result = vc_package_build (package, error);
      if (result == NULL || !list_tree (call, result, source->name, listings, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
run (VcCall *call, GError **error)
{
  const char *name = call->operands[0];
  g_autoptr (GArray) listings = g_array_new (FALSE, FALSE, sizeof (VcDepsListing));
  g_array_set_clear_func (listings, clear_listing);
  g_autoptr (VcRecipe) recipe = NULL;
  const char *folder = vc_operand_tree (name);
  if (folder != NULL)
    {
      vc_call_notice_recipe_flags (call, folder);
      g_autoptr (VcTree) tree = vc_checkout_tree_new (folder, error);
      if (tree == NULL || !list_tree (call, tree, NULL, listings, error))
        return FALSE;
    }
  else if ((recipe = vc_call_recipe (call, name, error)) == NULL
           || !list_recipe (call, recipe, listings, error))
    return FALSE;

  VcDepsStyle style
      = { call->json, vc_call_has (call, "verbose"), vc_terminal_width (STDOUT_FILENO) };
  g_autofree char *text
      = vc_report_deps ((VcDepsListing *) (gpointer) listings->data, listings->len, &style);
  fputs (text, stdout);
  return TRUE;
}

static const VcFlag flags[] = {
  { "recursive", 0, NULL, "fetch the downloads, and list what they declare too" },
  VC_FLAG_DEFINE,
  VC_FLAG_PRESET,
  { 0 },
};

const VcCommand vc_command_deps = {
  .name = "deps",
  .operands = "[RECIPE|TREE]",
  .summary = "List what a project's Bazel and CMake files download",
  .example = "vendorctl deps ./my-project",
  .group = VC_GROUP_UPDATE,
  .uses = VC_USES_PACKAGES,
  .flags = flags,
  .max_operands = 1,
  .run = run,
};
