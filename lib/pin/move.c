#include "pin/move.h"

#include "archive/archive.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "base/url.h"
#include "net/forge.h"
#include "pin/file-name.h"
#include "pin/newer.h"
#include "pin/subfolder.h"
#include "pin/tags.h"

#include <string.h>

#define GIVE_THE_FILE "download the new release, and give that file as the target: `--to FILE`"

enum
{
  COMMIT_DIGITS = 40,
};

/* Where the part of @url starts that may name a version: its path, or the last folder of a local
 * path. */
static const char *
movable_part (const char *url)
{
  if (vc_url_has_scheme (url))
    {
      const char *host = strstr (url, "://") + strlen ("://");
      return host + strcspn (host, "/");
    }
  const char *start = url;
  for (const char *slash = url; *slash != '\0' && (slash = strchr (slash + 1, '/')) != NULL;)
    if (strchr (slash + 1, '/') != NULL)
      start = slash;
  return start;
}

/* @url with @new wherever it has the ref @old as a whole word, after the pattern @before; NULL if
 * it has none. */
static char *
swap_ref (const char *url, const char *before, const char *old, const char *new)
{
  if (old == NULL || new == NULL)
    return NULL;
  const char *start = movable_part (url);
  g_autofree char *escaped = g_regex_escape_string (old, -1);
  g_autofree char *pattern = g_strconcat (before, escaped, "(?![A-Za-z0-9]|[._-][0-9])", NULL);
  g_auto (GStrv) parts = g_regex_split_simple (pattern, start, G_REGEX_RAW, 0);
  if (g_strv_length (parts) < 2)
    return NULL;
  g_autofree char *path = g_strjoinv (new, parts);
  return g_strdup_printf ("%.*s%s", (int) (start - url), url, path);
}

static char *
file_name_of (const VcPin *pin)
{
  return vc_url_file_name (pin->urls != NULL && *pin->urls != NULL ? *pin->urls : "");
}

/* The version that @pin is given, or else the one in its ref or file name; or NULL. */
static const char *
version_of (const VcPin *pin)
{
  return pin->version != NULL ? pin->version : vc_pin_version (pin);
}

/* The @version that was found in a tag or a file's name, as @pin would have it. With `version:
 * 0.17` for the tag json-c-0.17-20230812, that is 0.18 for 0.18-20240915. NULL stays NULL. */
static char *
spell_like (const VcPin *pin, const char *version)
{
  if (version == NULL)
    return NULL;
  const char *const old[]
      = { vc_pin_version (pin), vc_pin_version (&(VcPin){ .version = pin->version }) };
  for (gsize i = 0; pin->version != NULL && i < G_N_ELEMENTS (old); i++)
    if (old[i] != NULL && vc_version_is_in (pin->version, old[i]))
      return vc_version_replace (pin->version, old[i], version);
  return vc_version_dotted (version);
}

/* The version in the file @name: where the file of @pin has its own, or else by its look. */
static char *
version_in_file (const VcPin *pin, const char *name)
{
  g_autofree char *old_name = file_name_of (pin);
  const char *old_version = version_of (pin);
  const char *at = old_version != NULL ? g_strrstr (old_name, old_version) : NULL;
  if (at != NULL && vc_forge_version (name) != NULL)
    {
      gsize head = (gsize) (at - old_name), tail = strlen (at + strlen (old_version));
      if (strlen (name) > head + tail && strncmp (name, old_name, head) == 0
          && g_str_has_suffix (name, at + strlen (old_version))
          && g_ascii_isdigit (name[head]) == g_ascii_isdigit (*old_version))
        return g_strndup (name + head, strlen (name) - head - tail);
    }
  g_autofree char *version = vc_file_name_version (name);
  return spell_like (pin, version);
}

/* The name of the tag that upstream has for @version; NULL if it has none or cannot be asked. */
static char *
find_tag (VcPin *pin, const char *version)
{
  g_auto (GStrv) tags = vc_pin_repo (pin, NULL) != NULL ? vc_git_tags (pin->repo, NULL) : NULL;
  return tags != NULL ? g_strdup (vc_pin_tag_of_version (pin, tags, version)) : NULL;
}

/* Opens @text as a ref, or else as a version, which may have a v before it. */
static VcPin *
open_ref_or_version (VcPin *pin, const char *text, GError **error)
{
  g_autoptr (GError) failure = NULL;
  VcPin *target = vc_target_open_ref (pin, text, &failure);
  if (target != NULL)
    return target;
  const char *version = text + (*text == 'v');
  g_autofree char *tag = g_ascii_isdigit (*version) ? find_tag (pin, version) : NULL;
  if (tag != NULL)
    return vc_target_open_ref (pin, tag, error);
  if (pin->urls != NULL && g_path_is_absolute (*pin->urls))
    vc_error_hint (&failure, GIVE_THE_FILE);
  g_propagate_error (error, g_steal_pointer (&failure));
  return NULL;
}

/* A tag names the new version. A branch moves on, so it stays known by its commit. */
static gboolean
name_by_tag (VcPin *pin, VcPin *target, GError **error)
{
  g_auto (GStrv) tags = vc_git_tags (pin->repo, error);
  if (tags != NULL && g_strv_contains ((const char *const *) tags, target->label))
    {
      g_free (target->upstream_ref);
      target->upstream_ref = g_strdup (target->label);
      target->version = spell_like (pin, vc_forge_version (target->label));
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

/* What the pin's ref would be for @version, or NULL. No server is asked for the sake of a name. */
static char *
guess_ref (VcPin *pin, const char *version)
{
  const char *ref = vc_pin_ref_name (pin);
  const char *old = ref != NULL ? vc_forge_version (ref) : NULL;
  const char *new = version != NULL ? vc_forge_version (version) : NULL;
  if (old == NULL || new == NULL)
    return NULL;
  gboolean is_local = pin->upstream_git != NULL && g_path_is_absolute (pin->upstream_git);
  char *tag = is_local ? find_tag (pin, new) : NULL;
  if (tag != NULL)
    return tag;
  /* The tag may go on after the version, as release-2.1.12-stable does. */
  const char *own = pin->version != NULL ? vc_forge_version (pin->version) : NULL;
  return vc_version_replace (ref, own != NULL && vc_version_is_in (ref, own) ? own : old, new);
}

/* For an archive, or a bare version, that the user wrote as @text. */
static void
name_by_file (VcPin *pin, VcPin *target, const char *text)
{
  if (target->upstream_ref != NULL)
    {
      target->version = spell_like (pin, vc_forge_version (target->upstream_ref));
      return;
    }
  g_autofree char *file = vc_url_file_name (text);
  gboolean is_bare_version = target->urls == NULL;
  target->version
      = is_bare_version ? spell_like (pin, vc_forge_version (text)) : version_in_file (pin, file);
  if (target->version == NULL)
    target->version = version_inside (target);
  target->upstream_ref = guess_ref (pin, target->version);
}

VcPin *
vc_pin_find_version (VcPin *pin, const char *text, GError **error)
{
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
    target = open_ref_or_version (pin, text, error);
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
    name_by_file (pin, target, text);
  else if (!name_by_tag (pin, target, error))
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

/* @url with the version @new in place of each spelling of @old. */
static char *
swap_version (const char *url, const char *old, const char *new)
{
  const char *start = movable_part (url);
  g_autofree char *path = vc_version_replace (start, old, new);
  return g_strdup_printf ("%.*s%s", (int) (start - url), url, path);
}

/* @url, which is partly moved, with what it still has of the version @old moved too. */
static char *
swap_rest (const char *url, const char *old, const char *new)
{
  /* In 1.2-rc1 or 1.2.0, the new version would be taken for the old 1.2. */
  if (old == NULL || new == NULL || vc_version_is_in (new, old))
    return g_strdup (url);
  return swap_version (url, old, new);
}

/* Code hosts of all kinds have a ref after these. */
#define BEFORE_A_REF "(?<=archive/|/get/|/tags/|/releases/download/)"
#define BEFORE_A_WORD "(?<![A-Za-z0-9])(?<![0-9]\\.)"

static gboolean
is_on_forge (const char *url)
{
  g_autoptr (VcForgeUrl) forge = vc_forge_parse (url);
  return forge != NULL;
}

/* If @url is a mirror that has a code host's archive of @pin under that host's file name, the same
 * for @ref; else NULL. */
static char *
swap_mirrored_name (const VcPin *pin, const char *url, const char *ref)
{
  const char *origin = pin->urls[vc_pin_main_url (pin->urls)];
  g_autoptr (VcForgeUrl) forge = vc_forge_parse (origin);
  if (ref == NULL || forge == NULL || forge->release || strchr (ref, '/') != NULL
      || g_strcmp0 (strrchr (url, '/'), strrchr (origin, '/')) != 0)
    return NULL;
  return swap_ref (url, "(?<=/)(?=[^/]*$)", forge->ref, ref);
}

/* @guess may be NULL. */
static char *
moved_url (const VcPin *pin, const VcPin *to, const char *url, const char *guess)
{
  const char *old = version_of (pin) != NULL ? vc_forge_version (version_of (pin)) : NULL;
  const char *new = to->version != NULL ? vc_forge_version (to->version) : NULL;
  const char *ref = vc_pin_ref_name (pin);
  g_autoptr (VcForgeUrl) forge = vc_forge_parse (url);
  gboolean is_shelved = forge != NULL && vc_forge_is_shelf (forge) && old != NULL
                        && vc_version_is_in (strrchr (url, '/'), old);
  if (to->upstream_ref != NULL && forge != NULL && !is_shelved)
    return vc_forge_url_at (url, to->upstream_ref);
  if (guess != NULL && to->version != NULL && strcmp (guess, url) != 0)
    return swap_rest (guess, old, new);
  if (is_shelved)
    return new != NULL ? swap_version (url, old, new) : NULL;

  g_autofree char *at_ref = swap_ref (url, BEFORE_A_REF, ref, to->upstream_ref);
  if (at_ref == NULL)
    at_ref = swap_mirrored_name (pin, url, to->upstream_ref);
  if (at_ref != NULL)
    return swap_rest (at_ref, old, new);
  if (old != NULL && new != NULL && vc_version_is_in (movable_part (url), old))
    return swap_version (url, old, new);
  char *moved = swap_commit (url, to->commit != NULL ? to->commit : to->upstream_ref);
  return moved != NULL ? moved : swap_ref (url, BEFORE_A_WORD, ref, to->upstream_ref);
}

/* @version with no joints, as 131 for 1.3.1. */
static char *
without_joints (const char *version)
{
  g_autofree char *dotted = vc_version_dotted (version);
  g_auto (GStrv) numbers = g_strsplit (dotted, ".", -1);
  return g_strjoinv ("", numbers);
}

/* Two bare digits are mostly no version, as in win64.zip or cuda11.zip. They are one after the
 * library's own name, which a folder of @url has too: zlib/v1.3/zlib13.zip. */
static char *
swap_two_digits (const VcPin *pin, const VcPin *to, const char *url)
{
  const char *old = version_of (pin) != NULL ? vc_forge_version (version_of (pin)) : NULL;
  const char *new = to->version != NULL ? vc_forge_version (to->version) : NULL;
  g_autoptr (GRegex) pattern = g_regex_new (
      "[/.]([a-z][-_a-z]*)[/.](?:.*/)?\\1[-_]?([0-9]{2})(?:[-_]src)?\\.(?:[a-z]|7z)[^/]*$",
      G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
  g_autoptr (GMatchInfo) found = NULL;
  if (old == NULL || new == NULL || !g_regex_match (pattern, url, 0, &found))
    return g_strdup (url);
  int start, end;
  g_match_info_fetch_pos (found, 2, &start, &end);
  g_autofree char *digits = g_match_info_fetch (found, 2);
  g_autofree char *old_digits = without_joints (old), *new_digits = without_joints (new);
  if (strcmp (digits, old_digits) != 0 || vc_version_read (old).count != 2)
    return g_strdup (url);
  return g_strdup_printf ("%.*s%s%s", start, url, new_digits, url + end);
}

/* Would @url fetch the version that @pin has now, and not @to? */
static gboolean
names_old_version (const VcPin *pin, const VcPin *to, const char *url)
{
  const char *old = version_of (pin) != NULL ? vc_forge_version (version_of (pin)) : NULL;
  const char *new = to->version != NULL ? to->version : to->upstream_ref;
  g_autofree char *file = vc_url_file_name (url);
  return old != NULL && new != NULL &&vc_version_is_in (file, old) && !vc_version_is_in (new, old)
         && (to->upstream_ref == NULL || !vc_version_is_in (to->upstream_ref, old));
}

gboolean
vc_pin_is_commit_archive (const VcPin *pin)
{
  return pin->kind != VC_PIN_GIT && pin->upstream_ref != NULL
         && vc_commit_id_parse (pin->upstream_ref, &(VcCommitId){ 0 });
}

GStrv
vc_pin_moved_urls (const VcPin *pin, const VcPin *to, char *const *guesses)
{
  g_autoptr (GPtrArray) urls = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  for (guint i = 0; pin->urls != NULL && pin->urls[i] != NULL; i++)
    {
      g_autofree char *moved = moved_url (pin, to, pin->urls[i], guesses ? guesses[i] : NULL);
      if (moved != NULL && !names_old_version (pin, to, moved))
        g_ptr_array_add (urls, swap_two_digits (pin, to, moved));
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

guint
vc_pin_main_url (char *const *urls)
{
  guint count = g_strv_length ((char **) urls);
  for (guint i = count; i-- > 0;)
    if (is_on_forge (urls[i]))
      return i;
  return count - 1;
}

/* @url without the words that a tag may have before @version, such as v or release-. */
static char *
without_tag_words (const char *url, const char *version)
{
  g_autofree char *escaped = g_regex_escape_string (version, -1);
  g_autofree char *pattern = g_strconcat ("[A-Za-z_-]+(?=", escaped, ")", NULL);
  g_auto (GStrv) parts = g_regex_split_simple (pattern, url, G_REGEX_RAW, 0);
  return g_strjoinv ("", parts);
}

static gboolean
url_serves (const VcPin *moved, const char *wanted, const char *own)
{
  if (strcmp (wanted, own) == 0)
    return TRUE;
  const char *version = moved->ref != NULL ? vc_forge_version (moved->ref) : NULL;
  if (version == NULL || is_on_forge (wanted)
      || !is_on_forge (moved->urls[vc_pin_main_url (moved->urls)]))
    return FALSE;
  g_autofree char *left = without_tag_words (wanted, version);
  g_autofree char *right = without_tag_words (own, version);
  return strcmp (left, right) == 0;
}

gboolean
vc_pin_urls_serve (const VcPin *moved, const char *wanted, char *const *own)
{
  for (; own != NULL && *own != NULL; own++)
    if (url_serves (moved, wanted, *own))
      return TRUE;
  return FALSE;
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

static void
hint_at_missing (const VcContext *context, const char *url, GError **error)
{
  if (error == NULL || !g_error_matches (*error, VC_ERROR, VC_ERROR_MISSING))
    return;
  g_autofree char *shown = vc_url_redact (url);
  if (g_path_is_absolute (url))
    vc_error_hint (error, GIVE_THE_FILE);
  else if (vc_fetcher_settings (context->fetcher)->offline)
    vc_error_hint (error, "if you have the new archive, give `--rewrite %s=FILE`", shown);
}

gboolean
vc_pin_complete (const VcPin *pin, VcPin *moved, GError **error)
{
  moved->kind = pin->kind == VC_PIN_FILE ? VC_PIN_FILE : VC_PIN_ARCHIVE;
  g_autoptr (VcDownload) download = vc_pin_download (moved, pin->name);
  download->immutable = moved->commit != NULL;
  if (!vc_fetch_all (pin->context->fetcher, &download, 1, VC_FETCH_DEFAULT, error))
    {
      hint_at_missing (pin->context, *moved->urls, error);
      return FALSE;
    }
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
