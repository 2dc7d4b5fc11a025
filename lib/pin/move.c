#include "pin/move.h"

#include "archive/archive.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "base/url.h"
#include "net/forge.h"
#include "pin/file-name.h"
#include "pin/subfolder.h"

#include <string.h>

enum
{
  COMMIT_DIGITS = 40,
};

/* The version in the tag or file @name: where @old_name has @old_version, or else by its look. */
static char *
version_in (const char *name, const char *old_name, const char *old_version)
{
  const char *at
      = old_name != NULL && old_version != NULL ? g_strrstr (old_name, old_version) : NULL;
  if (at != NULL && vc_forge_version (name) != NULL)
    {
      gsize head = (gsize) (at - old_name), tail = strlen (at + strlen (old_version));
      if (strlen (name) > head + tail && strncmp (name, old_name, head) == 0
          && g_str_has_suffix (name, at + strlen (old_version))
          && g_ascii_isdigit (name[head]) == g_ascii_isdigit (*old_version))
        return g_strndup (name + head, strlen (name) - head - tail);
    }
  char *version = vc_file_name_version (name);
  if (version != NULL && old_version != NULL && strchr (old_version, '_') == NULL)
    g_strdelimit (version, "_", '.');
  return version;
}

/* @url with @new wherever the end of its path has @old as a whole word; NULL if it has none. */
static char *
swap (const char *url, const char *old, const char *new)
{
  if (old == NULL || new == NULL)
    return NULL;
  const char *start = vc_url_has_scheme (url) ? strchr (strstr (url, "://") + 3, '/') : url;
  for (const char *slash = start; slash != NULL && (slash = strchr (slash + 1, '/')) != NULL;)
    if (!vc_url_has_scheme (url) && strchr (slash + 1, '/') != NULL)
      start = slash;
  g_autofree char *escaped = g_regex_escape_string (old, -1);
  g_autofree char *pattern = g_strdup_printf ("(?<![0-9])(?<![0-9]\\.)%s(?!\\.?[0-9])", escaped);
  g_auto (GStrv) parts = g_regex_split_simple (pattern, start != NULL ? start : "", 0, 0);
  if (g_strv_length (parts) < 2)
    return NULL;
  g_autofree char *path = g_strjoinv (new, parts);
  return g_strdup_printf ("%.*s%s", (int) (start - url), url, path);
}

/* What @pin is called upstream, or NULL. */
static const char *
ref_of (const VcPin *pin)
{
  return pin->ref != NULL ? pin->ref : pin->upstream_ref;
}

static char *
file_name_of (const VcPin *pin)
{
  return vc_url_file_name (pin->urls != NULL && *pin->urls != NULL ? *pin->urls : "");
}

/* The version that @pin is given, or else the one in its ref or file name; or NULL. */
static char *
version_of (const VcPin *pin)
{
  if (pin->version != NULL)
    return g_strdup (pin->version);
  g_autofree char *file = file_name_of (pin);
  return version_in (ref_of (pin) != NULL ? ref_of (pin) : file, NULL, NULL);
}

/* Opens @text as a ref, or as the version in a tag like the pin's own. */
static VcPin *
open_ref_or_version (VcPin *pin, const char *text, const char *old_version, GError **error)
{
  g_autoptr (GError) failure = NULL;
  VcPin *target = vc_target_open_ref (pin, text, &failure);
  g_autofree char *tag = ref_of (pin) != NULL ? swap (ref_of (pin), old_version, text) : NULL;
  if (target == NULL && tag != NULL && g_ascii_isdigit (*text))
    target = vc_target_open_ref (pin, tag, NULL);
  if (target == NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  return target;
}

/* A tag names the new version. A branch moves on, so it stays known by its commit. */
static gboolean
name_by_tag (VcPin *pin, VcPin *target, const char *old_version, GError **error)
{
  g_auto (GStrv) tags = vc_git_tags (pin->repo, error);
  if (tags != NULL && g_strv_contains ((const char *const *) tags, target->label))
    {
      g_free (target->upstream_ref);
      target->upstream_ref = g_strdup (target->label);
      target->version = version_in (target->label, ref_of (pin), old_version);
    }
  return tags != NULL;
}

/* The version in the top folder of a local archive, or NULL. */
static char *
version_inside (const VcPin *target)
{
  if (target->urls == NULL || !g_path_is_absolute (*target->urls))
    return NULL;
  g_autoptr (VcTree) archive
      = vc_archive_tree_new (*target->urls, NULL, NULL, target->context->jobs);
  const char *top = vc_archive_tree_prefix (archive, NULL);
  return top != NULL ? vc_file_name_version (top) : NULL;
}

/* For an archive, or a bare version, that the user wrote as @text. */
static void
name_by_file (const VcPin *pin, VcPin *target, const char *text, const char *old_version)
{
  if (target->upstream_ref != NULL)
    {
      target->version = version_in (target->upstream_ref, ref_of (pin), old_version);
      return;
    }
  g_autofree char *file = vc_url_file_name (text);
  g_autofree char *old_file = file_name_of (pin);
  target->version = version_in (file, old_file, old_version);
  if (target->version == NULL)
    target->version = version_inside (target);
  if (ref_of (pin) != NULL)
    target->upstream_ref = swap (ref_of (pin), old_version, target->version);
}

VcPin *
vc_pin_find_version (VcPin *pin, const char *text, GError **error)
{
  g_autofree char *old_version = version_of (pin);
  /* A folder cannot be pinned, so one does not hide a ref of its name. */
  gboolean is_folder = g_file_test (text, G_FILE_TEST_IS_DIR);
  gboolean is_location = vc_target_is_location (text) && (!is_folder || strchr (text, '/') != NULL);

  g_autoptr (VcPin) target = NULL;
  if (*text == '\0' || is_location)
    target = vc_target_open (pin, text, error);
  else if (pin->upstream_git == NULL && vc_forge_version (text) != NULL)
    /* It is known only by its version, so it has no URLs yet. */
    target = vc_target_new (pin, &(VcPin){ .kind = VC_PIN_ARCHIVE }, text);
  else
    target = open_ref_or_version (pin, text, old_version, error);
  if (target == NULL)
    return NULL;

  if (target->stand_in != NULL && g_file_test (target->stand_in, G_FILE_TEST_IS_DIR))
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s cannot be pinned to the folder %s", pin->name,
                    target->label);
      vc_error_hint (error, "give --to a ref, a commit or an archive");
      return NULL;
    }
  if (!target->by_ref)
    name_by_file (pin, target, text, old_version);
  else if (!name_by_tag (pin, target, old_version, error))
    return NULL;
  return g_steal_pointer (&target);
}

/* @url with @commit in place of the commit id that it holds; else NULL. */
static char *
swap_commit (const char *url, const char *commit)
{
  if (commit == NULL || !vc_text_is_hex (commit, COMMIT_DIGITS))
    return NULL;
  for (const char *at = url; *at != '\0';)
    {
      gsize digits = strspn (at, "0123456789abcdef");
      if (digits == COMMIT_DIGITS)
        {
          g_autofree char *old = g_strndup (at, digits);
          GString *moved = g_string_new (url);
          g_string_replace (moved, old, commit, 0);
          return g_string_free (moved, FALSE);
        }
      at += MAX (digits, 1);
    }
  return NULL;
}

GStrv
vc_pin_moved_urls (const VcPin *pin, const VcPin *to, char *const *guesses)
{
  g_autofree char *old_version = version_of (pin);
  g_autoptr (GPtrArray) urls = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  for (guint i = 0; pin->urls != NULL && pin->urls[i] != NULL; i++)
    {
      const char *url = pin->urls[i];
      char *moved = to->upstream_ref != NULL ? vc_forge_url_at (url, to->upstream_ref) : NULL;
      if (moved == NULL && guesses != NULL && to->version != NULL && strcmp (guesses[i], url) != 0)
        moved = g_strdup (guesses[i]);
      if (moved == NULL)
        moved = swap (url, old_version, to->version);
      if (moved == NULL)
        moved = swap_commit (url, to->upstream_ref);
      if (moved == NULL)
        moved = swap (url, ref_of (pin), to->upstream_ref);
      if (moved != NULL)
        g_ptr_array_add (urls, moved);
    }
  return urls->len > 0 ? (GStrv) g_ptr_array_free (g_steal_pointer (&urls), FALSE) : NULL;
}

GStrv
vc_pin_urls_for (const VcPin *pin, const VcPin *version, char *const *guesses, GError **error)
{
  GStrv urls = version->urls != NULL ? g_strdupv (version->urls)
                                     : vc_pin_moved_urls (pin, version, guesses);
  if (urls != NULL)
    return urls;
  vc_error_set (error, VC_ERROR_INVALID, "the URL of %s does not show where to get %s", pin->name,
                version->label);
  vc_error_hint (error, "give --to the URL or the path of the new archive");
  return NULL;
}

/* The prefix in the archive at @path that leads to the folder that @pin's does. */
static char *
find_prefix (const VcPin *pin, const char *path, GError **error)
{
  g_autoptr (VcTree) archive = vc_archive_tree_new (path, NULL, NULL, pin->context->jobs);
  const char *top = vc_archive_tree_prefix (archive, error);
  if (top == NULL)
    return NULL;
  /* With no top folder, all of the old prefix counts if the archive has it. */
  g_autoptr (GPtrArray) as_before = NULL;
  if (*top == '\0' && pin->strip_prefix != NULL)
    as_before = vc_tree_list (archive, pin->strip_prefix, NULL);
  if (as_before != NULL && as_before->len > 0)
    return g_strdup (pin->strip_prefix);

  g_autofree char *folder = vc_pin_below_top (pin);
  g_autoptr (GPtrArray) files = vc_tree_list (archive, folder, error);
  if (files == NULL)
    return NULL;
  if (files->len == 0)
    return vc_fail_null (error, VC_ERROR_CONFLICT,
                         "%s uses the folder %s, which the new archive does not have", pin->name,
                         folder);
  return vc_path_join (top, folder);
}

/* The same for a @pin that strips nothing. If its own archive has a top folder, the build expects
 * one. If not, a top folder that is new must go. */
static char *
find_first_prefix (const VcPin *pin, const char *path, GError **error)
{
  g_autoptr (VcTree) archive = vc_archive_tree_new (path, NULL, NULL, pin->context->jobs);
  const char *top = vc_archive_tree_prefix (archive, error);
  if (top == NULL || *top == '\0')
    return g_strdup (top);
  g_autoptr (VcDownload) download = vc_pin_download (pin, pin->name);
  if (download == NULL)
    return g_strdup ("");
  if (!vc_fetch_all (pin->context->fetcher, &download, 1, VC_FETCH_DEFAULT, error))
    {
      vc_error_hint (error,
                     "the old archive shows whether the new one's folder %s is to be stripped; a "
                     "`strip_prefix` says so too",
                     top);
      return NULL;
    }
  g_autoptr (VcTree) old = vc_archive_tree_new (download->path, NULL, NULL, pin->context->jobs);
  const char *old_top = vc_archive_tree_prefix (old, error);
  g_autoptr (GPtrArray) files = old_top != NULL ? vc_tree_list (old, top, error) : NULL;
  if (files == NULL)
    return NULL;
  return g_strdup (*old_top == '\0' && files->len == 0 ? top : "");
}

gboolean
vc_pin_complete (const VcPin *pin, VcPin *moved, GError **error)
{
  moved->kind = pin->kind == VC_PIN_FILE ? VC_PIN_FILE : VC_PIN_ARCHIVE;
  g_autoptr (VcDownload) download = vc_pin_download (moved, pin->name);
  download->immutable = moved->commit != NULL;
  if (!vc_fetch_all (pin->context->fetcher, &download, 1, VC_FETCH_DEFAULT, error))
    return FALSE;
  moved->stand_in = g_strdup (download->path);
  if (moved->sha256 == NULL)
    moved->sha256 = g_strdup (vc_digest_hex (&download->sha256).text);
  if (moved->strip_prefix != NULL || moved->kind == VC_PIN_FILE)
    return TRUE;

  if (pin->kind != VC_PIN_GIT && pin->strip_prefix == NULL)
    return TRUE;
  if (pin->kind != VC_PIN_GIT && *pin->strip_prefix == '\0')
    moved->strip_prefix = find_first_prefix (pin, download->path, error);
  else
    moved->strip_prefix = find_prefix (pin, download->path, error);
  return moved->strip_prefix != NULL;
}
