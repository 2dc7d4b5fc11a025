#include "net/forge.h"

#include "base/text.h"

#include <string.h>

#define GITHUB "^https?://(?:[^?#]*[/@])?(?:www\\.)?(?<host>github\\.com)/(?<project>[^/]+/[^/]+)/"
#define GITLAB                                                                                     \
  "^(?<scheme>https?)://(?:[^?#]*/(?=gitlab\\.com/)|[^/]*@)?(?<host>[^/]+)/(?<project>[^?#]+?)/-/"
#define REF "(?<refs>refs/(?:tags|heads)/)?(?<ref>[^?#]+?)"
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
    GITHUB "archive/(?:(?<ref>[0-9a-f]{40}|v?[0-9][^/]*)/(?<file>[^/]+?)|" REF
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

char *
vc_forge_url_at (const char *url, const char *ref)
{
  const Form *form;
  g_autoptr (GMatchInfo) found = match (url, &form);
  if (found == NULL || (form->release && vc_text_is_hex (ref, 40)))
    return NULL;
  g_autofree char *old = g_match_info_fetch_named (found, "ref");
  g_autofree char *old_file = g_match_info_fetch_named (found, "file");
  g_autofree char *new = g_uri_escape_string (ref, "/+@", FALSE);

  /* A file's name holds the ref with dashes for slashes, or only its version. */
  g_autoptr (GString) file = g_string_new (old_file);
  g_autofree char *flat = g_strdelimit (g_strdup (new), "/", '-');
  if (!replace_last (file, g_strdelimit (old, "/", '-'), flat) && vc_forge_version (old) != NULL
      && vc_forge_version (flat) != NULL)
    replace_last (file, vc_forge_version (old), vc_forge_version (flat));

  GString *moved = g_string_new (url);
  replace_group (moved, found, "file", file->str);
  replace_group (moved, found, "ref", new);
  /* Without refs/tags/ the forge takes any kind of ref; it stays while that kind is likely to. */
  if (vc_forge_version (ref) == NULL || strstr (url, "/refs/heads/") != NULL)
    replace_group (moved, found, "refs", "");
  return g_string_free (moved, FALSE);
}

const char *
vc_forge_version (const char *ref)
{
  if (vc_text_is_hex (ref, 40))
    return NULL;
  for (const char *at = ref; *at != '\0'; at++)
    if (g_ascii_isdigit (*at) && (at == ref || strchr ("-_/vVrRn", at[-1]) != NULL))
      return at;
  return NULL;
}
