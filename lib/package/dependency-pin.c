/* `drop_patches` and `pin`. */
#include "package/dependency-parts.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "base/url.h"
#include "net/forge.h"
#include "pin/move.h"

#include <string.h>

enum
{
  COMMIT_DIGITS = 40,
};

/* By its label, its path, or the end of either. */
static gboolean
is_called (const VcCarriedPatch *patch, const char *name)
{
  const char *forms[] = { patch->label, patch->path };
  for (gsize i = 0; i < G_N_ELEMENTS (forms); i++)
    if (forms[i] != NULL && g_str_has_suffix (forms[i], name))
      {
        gsize start = strlen (forms[i]) - strlen (name);
        if (start == 0 || strchr ("/:", forms[i][start - 1]) != NULL)
          return TRUE;
      }
  return FALSE;
}

static const char *
short_name (const VcCarriedPatch *patch)
{
  const char *name = vc_path_name (patch->path != NULL ? patch->path : patch->label);
  return strrchr (name, ':') != NULL ? strrchr (name, ':') + 1 : name;
}

static gboolean
refuse_unknown_patch (const VcDependencies *dependencies, const char *name, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  for (guint i = 0; i < dependencies->rewiring->chosen->len; i++)
    {
      const GPtrArray *patches = vc_entry_declaration (dependencies, i)->patches;
      for (guint j = 0; j < patches->len; j++)
        g_ptr_array_add (names, (char *) short_name (patches->pdata[j]));
    }
  g_autofree char *list = g_strjoinv (", ", (char **) names->pdata);
  const VcDeclaration *first = vc_entry_declaration (dependencies, 0);
  vc_error_set_at (error, VC_ERROR_CONFLICT, first->file, first->line,
                   "%s carries no patch called %s", first->name, name);
  vc_error_hint (error, "it has %s", names->len > 0 ? list : "none");
  return FALSE;
}

static gboolean
drop_patch (const VcDependencies *dependencies, const char *name, GError **error)
{
  gboolean dropped = FALSE;
  for (guint i = 0; i < dependencies->rewiring->chosen->len; i++)
    {
      const VcDeclaration *declaration = vc_entry_declaration (dependencies, i);
      guint matches = 0;
      guint match = 0;
      for (guint j = 0; j < declaration->patches->len; j++)
        if (is_called (declaration->patches->pdata[j], name))
          {
            matches++;
            match = j;
          }
      if (matches > 1)
        {
          vc_error_set_at (error, VC_ERROR_CONFLICT, declaration->file, declaration->line,
                           "%s carries several patches called %s", declaration->name, name);
          vc_error_hint (error, "give its whole label");
          return FALSE;
        }
      if (matches == 0)
        continue;
      if (!vc_rewire_drop_patch (dependencies->rewiring, i, match, error))
        return FALSE;
      vc_entry_say (dependencies, vc_entry_declaration (dependencies, i), VC_SAY_STATUS,
                    "dropped %s", name);
      dropped = TRUE;
    }
  return dropped || refuse_unknown_patch (dependencies, name, error);
}

static GStrv
new_urls (const VcDependency *entry, const VcDeclaration *declaration, GError **error)
{
  if (entry->pin.urls != NULL)
    return g_strdupv (entry->pin.urls);
  GStrv urls
      = vc_pin_moved_urls (&declaration->pin, &(VcPin){ .upstream_ref = entry->pin.commit }, NULL);
  if (urls == NULL)
    {
      vc_error_set_at (error, VC_ERROR_CONFLICT, declaration->file, declaration->line,
                       "the URL of %s does not show where a commit's archive is",
                       declaration->name);
      vc_error_hint (error, "write `pin: {archive: URL, sha256: HASH}`");
    }
  return urls;
}

static gboolean
move_to (const VcDependencies *dependencies, guint index, const VcPin *pin, GError **error)
{
  g_autofree char *shown = vc_url_redact (
      pin->commit != NULL ? pin->commit : pin->urls[g_strv_length ((char **) pin->urls) - 1]);
  const VcDeclaration *declaration = vc_entry_declaration (dependencies, index);
  if (vc_declaration_has_pin (declaration, pin))
    {
      /* A later one may have moved with an earlier one, through a shared variable. */
      vc_entry_say (dependencies, declaration, index == 0 ? VC_SAY_NOTICE : VC_SAY_STATUS,
                    "is pinned to %s already%s", shown, index == 0 ? "; its `pin` can go" : "");
      return TRUE;
    }
  if (!vc_rewire_repin (dependencies->rewiring, index, pin, error))
    return FALSE;
  vc_entry_say (dependencies, vc_entry_declaration (dependencies, index), VC_SAY_STATUS,
                "pinned to %s", shown);
  return TRUE;
}

/* Downloads the archive that the entry's `pin` names, and fills in @moved with all that the build
 * file must say about it. */
static gboolean
find_archive (const VcDependencies *dependencies, const VcDeclaration *declaration, VcPin *moved,
              GError **error)
{
  const VcDependency *entry = dependencies->entry;
  *moved = (VcPin){ .urls = new_urls (entry, declaration, error),
                    .sha256 = g_strdup (entry->pin.sha256),
                    .integrity = g_strdup (entry->pin.integrity),
                    .commit = g_strdup (entry->pin.commit),
                    .strip_prefix = g_strdup (entry->pin.strip_prefix) };
  if (moved->urls == NULL)
    return FALSE;
  g_auto (VcPin) written = vc_declared_pin (declaration);
  g_autoptr (VcPin) old
      = vc_pin_open (dependencies->parent->package->context, entry->name, &written);
  if (vc_declared_complete (old, declaration, moved, error))
    return TRUE;
  if (!vc_pin_has_hash (moved))
    vc_error_hint (error, "a plain folder of downloads serves it once `pin` has its `sha256`");
  return FALSE;
}

static gboolean
pin_archive (const VcDependencies *dependencies, guint index, GError **error)
{
  const VcDeclaration *declaration = vc_entry_declaration (dependencies, index);
  g_auto (VcPin) moved = { 0 };
  if (!find_archive (dependencies, declaration, &moved, error))
    return FALSE;
  if (!vc_pin_has_hash (&dependencies->entry->pin))
    vc_entry_say (dependencies, declaration, VC_SAY_NOTICE,
                  "the new archive is taken on trust; add `sha256: %s` to its `pin`", moved.sha256);
  g_clear_pointer (&moved.commit, g_free);
  return move_to (dependencies, index, &moved, error);
}

static gboolean
pin_one (const VcDependencies *dependencies, guint index, GError **error)
{
  const VcDeclaration *declaration = vc_entry_declaration (dependencies, index);
  if (declaration->derived)
    return vc_fail_at (error, VC_ERROR_CONFLICT, declaration->file, declaration->line,
                       "%s has no declaration of its own that could be edited", declaration->name);
  if (!vc_declared_check_understood (declaration, error))
    {
      vc_error_hint (error,
                     "take that out with a step of the source, and make the change in `steps`");
      return FALSE;
    }
  const char *commit = dependencies->entry->pin.commit;
  g_autoptr (VcForgeUrl) forge = vc_forge_parse_any (dependencies->entry->pin.urls);
  if (commit == NULL && forge != NULL && !forge->release
      && vc_text_is_hex (forge->ref, COMMIT_DIGITS)
      && vc_same_repository (forge->git, declaration->pin.git))
    commit = forge->ref;
  if (declaration->pin.kind == VC_PIN_GIT && commit != NULL)
    return move_to (dependencies, index, &(VcPin){ .commit = (char *) commit }, error);
  return pin_archive (dependencies, index, error);
}

gboolean
vc_entry_repin (const VcDependencies *dependencies, GError **error)
{
  const VcDependency *entry = dependencies->entry;
  gboolean replaces_files = vc_dependency_moves_pin (entry) || entry->vendor != NULL;
  for (guint i = 0; replaces_files && i < dependencies->rewiring->chosen->len; i++)
    if (!vc_entry_check_strays (dependencies, i, error))
      return FALSE;
  for (char **name = entry->drop_patches; name != NULL && *name != NULL; name++)
    if (!drop_patch (dependencies, *name, error))
      return FALSE;
  for (guint i = 0; vc_dependency_moves_pin (entry) && i < dependencies->rewiring->chosen->len; i++)
    if (!pin_one (dependencies, i, error))
      return FALSE;
  return TRUE;
}
