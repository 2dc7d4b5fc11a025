#include "jobs/add/add.h"

#include "base/between.h"
#include "base/error.h"
#include "base/file.h"
#include "base/url.h"
#include "jobs/add/probe.h"
#include "jobs/add/versioned.h"
#include "net/forge.h"
#include "recipe/edit.h"

#include <string.h>

static void
set_versioned (VcNode *map, const char *key, const char *text, const char *version)
{
  if (text != NULL)
    vc_node_set (map, key, vc_versioned_text (text, text, version));
}

/* The location as the recipe holds it: with no credentials, and relative to the recipe if it was
 * given as a relative path. */
static char *
written_location (const VcContext *context, const VcAddition *addition, const char *absolute,
                  const char *recipe)
{
  g_autofree char *folder = g_path_get_dirname (recipe);
  if (*absolute == '/' && *addition->location != '/')
    return vc_path_between (folder, absolute);
  char *redacted = vc_url_redact (absolute);
  if (strcmp (redacted, absolute) != 0)
    vc_say (context->progress, VC_SAY_NOTICE,
            "the credentials in the URL stay out of the recipe: give them in ~/.netrc, or with "
            "--rewrite");
  return redacted;
}

static VcNode *
describe (const VcProbe *probe, const char *location, const char *into)
{
  const char *version = probe->pin.version;
  VcNode *source = vc_node_new_map ("version", version, NULL);
  vc_node_set (source, vc_pin_kind_name (probe->pin.kind),
               vc_versioned_location (location, probe->pin.kind != VC_PIN_GIT ? version : NULL));
  set_versioned (source, "ref", probe->pin.ref, version);
  set_versioned (source, "commit", probe->pin.commit, NULL);
  set_versioned (source, "sha256", probe->pin.sha256, NULL);
  set_versioned (source, "strip_prefix", probe->pin.strip_prefix, version);
  if (probe->pin.submodules)
    vc_node_set (source, "submodules", vc_node_new_plain ("true"));
  set_versioned (source, "into", into, NULL);
  set_versioned (source, "license", probe->license, NULL);

  g_autoptr (VcForgeUrl) forge = vc_forge_parse (location);
  if (forge != NULL)
    {
      VcNode *upstream = vc_node_new_map ("git", forge->git, NULL);
      set_versioned (upstream, "ref", forge->ref, version);
      vc_node_set (source, "upstream", upstream);
    }
  return source;
}

/* Sets *@recipe, unless there is no file yet. Fails if it has a source called @name. */
static gboolean
open_recipe (const VcContext *context, const char *path, const char *name, VcRecipe **recipe,
             GError **error)
{
  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return TRUE;
  if ((*recipe = vc_recipe_load (path, context->settings, error)) == NULL)
    return FALSE;
  const VcSource *source = name != NULL ? vc_recipe_source (*recipe, name, NULL) : NULL;
  if (source == NULL)
    return TRUE;
  vc_node_fail (source->node, error, "there is a source called \"%s\" already", name);
  vc_error_hint (error, "give another --name, or move its pin with `vendorctl rebase --to`");
  return FALSE;
}

static VcRecipe *
record (const VcContext *context, const char *path, const char *name, const VcNode *source,
        GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autoptr (VcBatch) batch
      = vc_make_folders (folder, error) ? vc_batch_begin (path, context->progress, error) : NULL;
  g_autoptr (VcRecipe) recipe = NULL;
  if (batch == NULL || !open_recipe (context, path, name, &recipe, error))
    return NULL;
  g_autoptr (VcRecipeEdit) edit
      = recipe != NULL ? vc_recipe_edit_new (recipe, NULL, error) : vc_recipe_edit_new_empty (path);
  if (edit == NULL || !vc_recipe_edit_set (edit, VC_KEYS ("sources", name), source, error)
      || !vc_recipe_edit_commit (edit, batch, error))
    return NULL;
  return vc_recipe_edit_load (edit, error);
}

VcRecipe *
vc_add (const VcContext *context, const VcAddition *addition, GError **error)
{
  /* Read the recipe now, so that a bad one fails before the download. It is read again under the
   * lock. */
  g_autofree char *path = vc_recipe_absolute (addition->recipe);
  g_autoptr (VcRecipe) before = NULL;
  if (!open_recipe (context, path, addition->name, &before, error))
    return NULL;
  g_autofree char *location = vc_recipe_locate (addition->location, NULL);
  g_autoptr (VcProbe) probe = vc_probe (context, location, addition->ref, error);
  if (probe == NULL)
    return NULL;
  const char *name = addition->name != NULL ? addition->name : probe->name;
  if (name == NULL || *name == '\0')
    {
      vc_error_set (error, VC_ERROR_INVALID, "the source has no name to go by");
      vc_error_hint (error, "give one with --name");
      return NULL;
    }
  g_autofree char *written = written_location (context, addition, location, path);
  g_autoptr (VcNode) source = describe (probe, written, addition->into);
  return record (context, path, name, source, error);
}
