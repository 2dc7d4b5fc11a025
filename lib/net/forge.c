#include "net/forge.h"

#include "base/text.h"
#include "net/version.h"

#include <string.h>

#define GITHUB "^https?://(?:[^?#]*[/@])?(?:www\\.)?(?<host>github\\.com)/(?<project>[^/]+/[^/]+)/"
#define GITLAB                                                                                     \
  "^(?<scheme>https?)://(?:[^?#]*/(?=gitlab\\.com/)|[^/]*@)?(?<host>[^/]+)/(?<project>[^?#]+?)/-/"
#define HOST(name) "^https?://(?:[^?#]*[/@])?(?<host>" name ")/"
#define CODEBERG HOST ("codeberg\\.org") "(?<project>[^/]+/[^/]+)/"
#define REF "(?<refs>refs/(?:tags|heads)/)?(?<ref>[^?#]+?)"
#define DIGITS "0123456789"
#define END "(?:[?#].*)?$"

typedef struct
{
  const char *mark; /* spares most URLs the cost of compiling the pattern */
  const char *pattern;
  gboolean release;
} Form;

static const Form forms[] = {
  { "/releases/download/", GITHUB "releases/download/" REF "/(?<file>[^/?#]+)" END, TRUE },
  { "/-/archive/", GITLAB "archive/" REF "/(?<file>[^/?#]+)" END, FALSE },
  { "/-/releases/", GITLAB "releases/" REF "/downloads/(?<file>[^?#]+)" END, TRUE },
  { "/archive/",
    GITHUB "archive/+(?:(?<ref>[0-9a-f]{40}|v?[0-9][^/]*)/(?<file>[^/]+?)|" REF
           ")\\.(?:tar\\.gz|zip)" END,
    FALSE },
  { "codeload.",
    "^https?://(?:[^?#]*[/@])?codeload\\.(?<host>github\\.com)/"
    "(?<project>[^/]+/[^/]+)/(?:legacy\\.)?(?:tar\\.gz|zip)/" REF END,
    FALSE },
  { "ball/",
    "^https?://(?:[^?#]*[/@])?(?:api\\.)?(?<host>github\\.com)/(?:repos/)?"
    "(?<project>[^/]+/[^/]+)/(?:tar|zip)ball/" REF END,
    FALSE },
  { "codeberg.org/", CODEBERG "releases/download/" REF "/(?<file>[^/?#]+)" END, TRUE },
  { "codeberg.org/", CODEBERG "archive/" REF "\\.(?:tar\\.gz|zip)" END, FALSE },
  { "bitbucket.org/",
    HOST ("bitbucket\\.org") "(?<project>[^/]+/[^/]+)/get/" REF "\\.(?:tar\\.(?:gz|bz2)|zip)" END,
    FALSE },
  /* A slash after the ref would lead to the archive of one folder. */
  { "/+archive/",
    HOST ("[a-z0-9-]+\\.googlesource\\.com") "(?<project>[^?#]+?)(?:\\.git)?/\\+archive/"
                                             "(?<refs>refs/(?:tags|heads)/)?(?<ref>[^/"
                                             "?#]+?)\\.tar\\.gz" END,
    FALSE },
};

static GMatchInfo *
match (const char *url, const Form **form)
{
  for (*form = forms; *form < forms + G_N_ELEMENTS (forms); (*form)++)
    if (strstr (url, (*form)->mark) != NULL)
      {
        g_autoptr (GRegex) regex
            = g_regex_new ((*form)->pattern, G_REGEX_RAW | G_REGEX_DUPNAMES, 0, NULL);
        g_autoptr (GMatchInfo) found = NULL;
        if (g_regex_match (regex, url, 0, &found))
          return g_steal_pointer (&found);
      }
  return NULL;
}

VcForgeUrl *
vc_forge_parse (const char *url)
{
  const Form *form;
  g_autoptr (GMatchInfo) found = match (url, &form);
  if (found == NULL)
    return NULL;
  g_autofree char *scheme = g_match_info_fetch_named (found, "scheme");
  g_autofree char *ref = g_match_info_fetch_named (found, "ref");
  VcForgeUrl *forge = g_new0 (VcForgeUrl, 1);
  forge->host = g_match_info_fetch_named (found, "host");
  forge->project = g_match_info_fetch_named (found, "project");
  forge->git = g_strdup_printf ("%s://%s/%s.git", scheme != NULL ? scheme : "https", forge->host,
                                forge->project);
  forge->ref = g_uri_unescape_string (ref, NULL);
  if (forge->ref == NULL)
    forge->ref = g_steal_pointer (&ref);
  forge->release = form->release;
  return forge;
}

VcForgeUrl *
vc_forge_parse_any (char *const *urls)
{
  VcForgeUrl *forge = NULL;
  for (; forge == NULL && urls != NULL && *urls != NULL; urls++)
    forge = vc_forge_parse (*urls);
  return forge;
}

void
vc_forge_url_free (VcForgeUrl *forge)
{
  g_free (forge->git);
  g_free (forge->host);
  g_free (forge->project);
  g_free (forge->ref);
  g_free (forge);
}

gboolean
vc_forge_is_shelf (const VcForgeUrl *forge)
{
  return forge->release && vc_forge_version (forge->ref) == NULL;
}

/* Replaces what the group called @name matched, if it did. Groups must be taken from the right. */
static void
replace_group (GString *url, const GMatchInfo *found, const char *name, const char *text)
{
  int start, end;
  if (g_match_info_fetch_named_pos (found, name, &start, &end) && start >= 0)
    g_string_insert (g_string_erase (url, start, end - start), start, text);
}

static gboolean
replace_last (GString *text, const char *old, const char *new)
{
  const char *found = g_strrstr (text->str, old);
  gssize at = found != NULL ? found - text->str : -1;
  if (at >= 0)
    g_string_insert (g_string_erase (text, at, (gssize) strlen (old)), at, new);
  return at >= 0;
}

/* The name of an uploaded @file in the release @new, where it has that name in the release @old.
 * NULL if it cannot be told. */
static char *
asset_at (const char *file, const char *old, const char *new)
{
  const char *from = vc_forge_version (old), *to = vc_forge_version (new);
  g_autoptr (GString) name = g_string_new (file);
  if (from != NULL && to != NULL && vc_version_is_in (file, from))
    {
      /* Release scripts mostly put the tag into the name, so its v comes and goes with it. */
      g_autofree char *word = g_strconcat ("-", old, ".", NULL);
      g_autofree char *new_word = g_strconcat ("-", new, ".", NULL);
      gboolean v_differs = (from - old) + (to - new) == 1 && (*old == 'v' || *new == 'v');
      if (v_differs && replace_last (name, word, new_word))
        return g_strdup (name->str);
      return vc_version_replace (file, from, to);
    }
  /* It may hold the whole tag, or a longer version, as v21.12 has protobuf-cpp-3.21.12.zip. */
  if (from == NULL || to == NULL)
    {
      if (!replace_last (name, old, new) && from != NULL && vc_version_is_in (file, from))
        return NULL;
    }
  else if (strchr (from, '.') != NULL)
    replace_last (name, from, to);
  return g_strdup (name->str);
}

/* The forge makes this name from the ref, or takes any. */
static char *
archive_at (const char *file, const char *old, const char *new)
{
  GString *name = g_string_new (file);
  if (replace_last (name, old, new))
    return g_string_free (name, FALSE);
  if (vc_forge_version (old) != NULL)
    replace_last (name, vc_forge_version (old),
                  vc_forge_version (new) != NULL ? vc_forge_version (new) : new);
  return g_string_free (name, FALSE);
}

char *
vc_forge_url_at (const char *url, const char *ref)
{
  const Form *form;
  g_autoptr (GMatchInfo) found = match (url, &form);
  if (found == NULL || (form->release && vc_text_is_hex (ref, 40)))
    return NULL;
  g_autoptr (VcForgeUrl) forge = vc_forge_parse (url);
  g_autofree char *old_file = g_match_info_fetch_named (found, "file");
  g_autofree char *new = g_uri_escape_string (ref, "/+@", FALSE);

  /* In a file's name, the slashes of a ref are dashes. */
  g_autofree char *flat = g_strdelimit (g_strdup (new), "/", '-');
  g_autofree char *file = (form->release ? asset_at : archive_at) (
      old_file != NULL ? old_file : "", g_strdelimit (forge->ref, "/", '-'), flat);
  if (file == NULL)
    return NULL;

  GString *moved = g_string_new (url);
  replace_group (moved, found, "file", file);
  replace_group (moved, found, "ref", new);
  /* Without refs/tags/ the forge takes any kind of ref; it stays while that kind is likely to. */
  if (vc_forge_version (ref) == NULL || strstr (url, "/refs/heads/") != NULL)
    replace_group (moved, found, "refs", "");
  return g_string_free (moved, FALSE);
}

/* Does a version start at the digit @at of @ref? */
static gboolean
starts_version (const char *ref, const char *at)
{
  const char *end = at + strspn (at, DIGITS);
  gboolean is_dotted = *end == '.' && g_ascii_isdigit (end[1]);
  if (at > ref && g_ascii_isdigit (at[-1]))
    return FALSE;
  if (at == ref || is_dotted)
    return TRUE;
  /* The 3 of mesh-3d-1.0 is part of a name. */
  if (g_ascii_isalpha (*end) && strchr (end, '.') != NULL
      && g_regex_match_simple ("^[a-z]+[-_/]v?[0-9]+\\.[0-9]", end, G_REGEX_RAW, 0))
    return FALSE;
  if (strchr ("-_/@", at[-1]) != NULL)
    return TRUE;
  gboolean after_one_letter = at - 1 == ref || !g_ascii_isalpha (at[-2]);
  return after_one_letter && strchr ("vVrRn", at[-1]) != NULL;
}

const char *
vc_forge_version (const char *ref)
{
  gsize length = strlen (ref);
  gboolean is_short_id
      = length >= 7 && ref[strspn (ref, DIGITS "abcdef")] == '\0' && strspn (ref, DIGITS) < length;
  if (is_short_id || vc_text_is_hex (ref, 40))
    return NULL;
  for (const char *at = ref; *at != '\0'; at++)
    if (g_ascii_isdigit (*at) && starts_version (ref, at))
      return at;
  return NULL;
}
