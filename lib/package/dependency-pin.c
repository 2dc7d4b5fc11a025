/* `drop_patches` and `pin`. */
#include "package/dependency-parts.h"

#include "archive/archive.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "base/url.h"
#include "net/forge.h"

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
refuse_unknown_patch (const VcEntryJob *job, const char *name, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  for (guint i = 0; i < job->rewiring->chosen->len; i++)
    {
      const GPtrArray *patches = vc_entry_declaration (job, i)->patches;
      for (guint j = 0; j < patches->len; j++)
        g_ptr_array_add (names, (char *) short_name (patches->pdata[j]));
    }
  g_autofree char *list = g_strjoinv (", ", (char **) names->pdata);
  const VcDeclaration *first = vc_entry_declaration (job, 0);
  vc_error_set_at (error, VC_ERROR_CONFLICT, first->file, first->line,
                   "%s carries no patch called %s", first->name, name);
  vc_error_hint (error, "it has %s", names->len > 0 ? list : "none");
  return FALSE;
}

static gboolean
drop_patch (const VcEntryJob *job, const char *name, GError **error)
{
  gboolean dropped = FALSE;
  for (guint i = 0; i < job->rewiring->chosen->len; i++)
    {
      const VcDeclaration *declaration = vc_entry_declaration (job, i);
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
      if (!vc_rewire_drop_patch (job->rewiring, i, match, error))
        return FALSE;
      vc_entry_say (job, vc_entry_declaration (job, i), VC_SAY_STATUS, "dropped %s", name);
      dropped = TRUE;
    }
  return dropped || refuse_unknown_patch (job, name, error);
}

/* @url at @commit: by its forge's rules, or in place of the commit id that it holds. Else NULL. */
static char *
url_at (const char *url, const char *commit)
{
  char *moved = vc_forge_url_at (url, commit);
  for (const char *at = url; moved == NULL && *at != '\0';)
    {
      gsize digits = strspn (at, "0123456789abcdef");
      if (digits == COMMIT_DIGITS)
        {
          g_autofree char *old = g_strndup (at, digits);
          GString *text = g_string_new (url);
          g_string_replace (text, old, commit, 0);
          moved = g_string_free (text, FALSE);
        }
      at += MAX (digits, 1);
    }
  return moved;
}

static GStrv
new_urls (const VcDependency *entry, const VcDeclaration *declaration, GError **error)
{
  if (entry->pin_urls != NULL)
    return g_strdupv (entry->pin_urls);
  g_autoptr (GPtrArray) urls = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  for (char **url = declaration->urls; url != NULL && *url != NULL; url++)
    {
      char *moved = url_at (*url, entry->pin_commit);
      if (moved != NULL)
        g_ptr_array_add (urls, moved);
    }
  if (urls->len == 0)
    {
      vc_error_set_at (error, VC_ERROR_CONFLICT, declaration->file, declaration->line,
                       "the URL of %s does not show where a commit's archive is",
                       declaration->name);
      vc_error_hint (error, "write `pin: {archive: URL, sha256: HASH}`");
      return NULL;
    }
  return (GStrv) g_ptr_array_free (g_steal_pointer (&urls), FALSE);
}

/* The prefix in the archive at @path that matches the old one, which may reach below the top. */
static char *
new_prefix (const VcEntryJob *job, const VcDeclaration *declaration, const char *path,
            GError **error)
{
  if (job->entry->pin_strip_prefix != NULL)
    return g_strdup (job->entry->pin_strip_prefix);
  g_autofree char *old
      = vc_path_clean (declaration->strip_prefix ? declaration->strip_prefix : "", error);
  if (old == NULL)
    return NULL;
  gboolean git = declaration->kind == VC_DECLARED_GIT;
  if (declaration->system == VC_SYSTEM_CMAKE || (*old == '\0' && !git))
    return g_strdup ("");

  g_autoptr (VcTree) archive = vc_archive_tree_new (path, NULL, NULL, job->context->jobs);
  const char *top = vc_archive_tree_prefix (archive, error);
  const char *slash = strchr (old, '/');
  const char *below = git ? old : slash != NULL ? slash + 1 : "";
  g_autoptr (GPtrArray) files = top != NULL ? vc_tree_list (archive, below, error) : NULL;
  if (files == NULL)
    return NULL;
  if (files->len == 0)
    return vc_fail_at_null (error, VC_ERROR_CONFLICT, declaration->file, declaration->line,
                            "%s uses the folder %s, which the new archive does not have",
                            declaration->name, below);
  return vc_path_join (top, below);
}

static gboolean
move_to (const VcEntryJob *job, guint index, const VcNewPin *pin, GError **error)
{
  g_autofree char *shown = vc_url_redact (
      pin->commit != NULL ? pin->commit : pin->urls[g_strv_length ((char **) pin->urls) - 1]);
  const VcDeclaration *declaration = vc_entry_declaration (job, index);
  if (vc_declaration_has_pin (declaration, pin))
    {
      /* A later one may have moved with an earlier one, through a shared variable. */
      vc_entry_say (job, declaration, index == 0 ? VC_SAY_NOTICE : VC_SAY_STATUS,
                    "is pinned to %s already%s", shown, index == 0 ? "; its `pin` can go" : "");
      return TRUE;
    }
  if (!vc_rewire_repin (job->rewiring, index, pin, error))
    return FALSE;
  vc_entry_say (job, vc_entry_declaration (job, index), VC_SAY_STATUS, "pinned to %s", shown);
  return TRUE;
}

static gboolean
check_publishable (char *const *urls, GError **error)
{
  for (; *urls != NULL; urls++)
    {
      g_autofree char *shown = vc_url_redact (*urls);
      if (strcmp (shown, *urls) != 0)
        {
          vc_error_set (error, VC_ERROR_REFUSED,
                        "%s holds credentials, which would be written into a build file", shown);
          vc_error_hint (error, "put them in ~/.netrc");
          return FALSE;
        }
    }
  return TRUE;
}

static gboolean
pin_archive (const VcEntryJob *job, guint index, GError **error)
{
  const VcDependency *entry = job->entry;
  const VcDeclaration *declaration = vc_entry_declaration (job, index);
  g_auto (GStrv) urls = new_urls (entry, declaration, error);
  if (urls == NULL || (entry->pin_urls != NULL && !check_publishable (urls, error)))
    return FALSE;
  g_autoptr (VcDownload) download
      = vc_download_new (entry->name, urls, entry->pin_hashed ? &entry->pin_sha256 : NULL);
  download->immutable = entry->pin_commit != NULL;
  if (!vc_fetch_all (job->context->fetcher, &download, 1, VC_FETCH_DEFAULT, error))
    {
      if (!entry->pin_hashed)
        vc_error_hint (error, "a plain folder of downloads serves it once `pin` has its `sha256`");
      return FALSE;
    }
  VcHex sha256 = vc_digest_hex (&download->sha256);
  if (!entry->pin_hashed)
    vc_entry_say (job, declaration, VC_SAY_NOTICE,
                  "the new archive is taken on trust; add `sha256: %s` to its `pin`", sha256.text);

  g_autofree char *prefix = declaration->kind != VC_DECLARED_FILE
                                ? new_prefix (job, declaration, download->path, error)
                                : g_strdup ("");
  /* Build tools take a local archive as a URL. */
  for (char **url = urls; *url != NULL; url++)
    if (g_path_is_absolute (*url))
      {
        g_autofree char *path = *url;
        *url = g_filename_to_uri (path, NULL, NULL);
      }
  return prefix != NULL
         && move_to (job, index, &(VcNewPin){ urls, sha256.text, prefix, NULL }, error);
}

static gboolean
pin_one (const VcEntryJob *job, guint index, GError **error)
{
  const VcDeclaration *declaration = vc_entry_declaration (job, index);
  const char *commit = job->entry->pin_commit;
  g_autoptr (VcForgeUrl) forge = vc_forge_parse_any (job->entry->pin_urls);
  if (commit == NULL && forge != NULL && !forge->release
      && vc_text_is_hex (forge->ref, COMMIT_DIGITS)
      && vc_same_repository (forge->git, declaration->git))
    commit = forge->ref;
  if (declaration->kind == VC_DECLARED_GIT && commit != NULL)
    return move_to (job, index, &(VcNewPin){ .commit = commit }, error);
  return pin_archive (job, index, error);
}

gboolean
vc_entry_moves_pin (const VcDependency *entry)
{
  return entry->pin_urls != NULL || entry->pin_commit != NULL;
}

gboolean
vc_entry_repin (const VcEntryJob *job, GError **error)
{
  const VcDependency *entry = job->entry;
  for (char **name = entry->drop_patches; name != NULL && *name != NULL; name++)
    if (!drop_patch (job, *name, error))
      return FALSE;
  for (guint i = 0; vc_entry_moves_pin (entry) && i < job->rewiring->chosen->len; i++)
    if (!pin_one (job, i, error))
      return FALSE;
  return TRUE;
}

gboolean
vc_entry_check_carried (const VcEntryJob *job, const VcDeclaration *declaration, VcTree *origin,
                        GError **error)
{
  const VcContext *context = job->context;
  VcTree *parent = vc_entry_parent (job);
  g_autoptr (VcOverlay) overlay = vc_overlay_new (origin);
  vc_declared_want (context, declaration, parent, origin);
  if (!vc_declared_add_files (context, declaration, parent, TRUE, overlay, error))
    return FALSE;

  g_autoptr (GError) all = NULL;
  for (guint i = 0; i < declaration->patches->len; i++)
    {
      const VcCarriedPatch *patch = declaration->patches->pdata[i];
      GError *failure = NULL;
      VcPatchFit fit;
      if (vc_carried_apply (context, patch, parent, overlay, &fit, &failure)
          && fit == VC_PATCH_ALREADY)
        vc_error_set (&failure, VC_ERROR_CONFLICT, "its change is there already");
      if (failure == NULL)
        continue;
      if (failure->code != VC_ERROR_CONFLICT && failure->code != VC_ERROR_PARTLY)
        {
          g_propagate_error (error, failure);
          return FALSE;
        }
      g_prefix_error (&failure,
                      "%s:%u: %s carries %s, which no longer applies: ", declaration->file,
                      declaration->line, declaration->name, short_name (patch));
      vc_error_hint (&failure, "if it is not needed, add `drop_patches: [%s]`", short_name (patch));
      vc_error_collect (&all, failure);
    }
  if (all == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&all));
  return FALSE;
}
