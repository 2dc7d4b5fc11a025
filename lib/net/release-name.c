#include "net/release-name.h"

#include "base/url.h"

#include <string.h>

/* A commit, or a number with the letters that belong to a version. */
#define VERSION_PART                                                                               \
  "(?<![a-z0-9])[0-9a-f]{7,}(?![a-z0-9])|(?:(?<![a-z])(?:v|rc|alpha|beta|pre))?\\d+(?:[a-z](?![a-" \
  "z]))?"

typedef struct
{
  char *words;
  GString *version;
} Name;

static void
name_clear (Name *name)
{
  g_free (name->words);
  g_string_free (name->version, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Name, name_clear)

static gboolean
take_version_part (const GMatchInfo *found, G_GNUC_UNUSED GString *rest, gpointer version)
{
  g_autofree char *part = g_match_info_fetch (found, 0);
  g_string_append_printf (version, "%s.", part + (*part == 'v'));
  return FALSE;
}

static Name
read_name (const char *url)
{
  g_autofree char *file = vc_url_file_name (url);
  g_autofree char *decoded = g_uri_unescape_string (file, NULL);
  g_autofree char *lower = g_ascii_strdown (decoded != NULL ? decoded : file, -1);
  /* A browser numbers a second copy, as in "zlib-1.2 (1).tar.gz". */
  g_autoptr (GRegex) copy = g_regex_new ("\\(\\d+\\)", G_REGEX_RAW, 0, NULL);
  g_autoptr (GRegex) part = g_regex_new (VERSION_PART, G_REGEX_RAW, 0, NULL);
  g_autoptr (GRegex) marks = g_regex_new ("[^a-z]", G_REGEX_RAW, 0, NULL);
  Name name = { .version = g_string_new (NULL) };
  g_autofree char *first = g_regex_replace_literal (copy, lower, -1, 0, "", 0, NULL);
  g_autofree char *rest
      = g_regex_replace_eval (part, first, -1, 0, 0, take_version_part, name.version, NULL);
  name.words = g_regex_replace_literal (marks, rest, -1, 0, "", 0, NULL);
  return name;
}

gboolean
vc_names_other_release (const char *url, const char *other)
{
  g_auto (Name) ours = read_name (url);
  g_auto (Name) theirs = read_name (other);
  return strcmp (ours.words, theirs.words) == 0 && !g_string_equal (ours.version, theirs.version);
}
