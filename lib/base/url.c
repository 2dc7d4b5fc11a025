#include "base/url.h"

#include "base/text.h"

#include <string.h>

const char *
vc_url_scheme (const char *url)
{
  g_autofree char *scheme = g_uri_parse_scheme (url);
  return vc_text_intern (scheme);
}

gboolean
vc_url_has_scheme (const char *location)
{
  gsize length = strspn (location, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-.");
  return length > 0 && g_str_has_prefix (location + length, "://");
}

char *
vc_url_local_path (const char *location)
{
  if (g_ascii_strncasecmp (location, "file://", 7) == 0)
    {
      const char *path = location + 7 + (g_str_has_prefix (location + 7, "localhost/") ? 9 : 0);
      char *decoded = g_uri_unescape_string (path, NULL);
      return decoded != NULL ? decoded : g_strdup (path);
    }
  /* As in git, a colon before any slash makes it remote. */
  return location[strcspn (location, ":/")] == ':' ? NULL : g_strdup (location);
}

static gboolean
is_secret (const char *name, gsize length)
{
  static const char *const marks[]
      = { "token", "sig", "secret", "pass", "key", "credential", "auth", "jwt" };
  g_autofree char *lower = g_ascii_strdown (name, (gssize) length);
  for (gsize i = 0; i < G_N_ELEMENTS (marks); i++)
    if (strstr (lower, marks[i]) != NULL)
      return TRUE;
  return FALSE;
}

/* The first `@` that may end the user and password, or NULL. */
static const char *
next_at_sign (const char *authority)
{
  gsize length = strcspn (authority, "/?#");
  const char *at = g_strrstr_len (authority, (gssize) length, "@");
  const char *colon = *authority != '[' ? memchr (authority, ':', length) : NULL;
  /* What follows a colon and is no port is a password, typed with a bare `/`, `?` or `#`. */
  if (at == NULL && colon != NULL
      && colon + 1 + strspn (colon + 1, G_CSET_DIGITS) != authority + length)
    return strchr (authority, '@');
  return at;
}

/* The last such `@`, since a password may hold a bare one too. */
static const char *
find_at_sign (const char *authority)
{
  const char *last = NULL;
  for (const char *at = next_at_sign (authority); at != NULL; at = next_at_sign (at + 1))
    last = at;
  return last;
}

char *
vc_url_redact (const char *location)
{
  if (!vc_url_has_scheme (location))
    return g_strdup (location);

  const char *host = strstr (location, "://") + 3;
  GString *shown = g_string_new_len (location, host - location);
  const char *at = find_at_sign (host);
  /* An SSH user name is no secret, and the URL does not work without it. */
  if (at != NULL && strstr (shown->str, "ssh") != NULL)
    g_string_append_c (g_string_append_len (shown, host, (gssize) strcspn (host, ":@")), '@');
  const char *rest = at != NULL ? at + 1 : host;

  for (gsize length = strcspn (rest, "?");; length = 1 + strcspn (rest + 1, "&"))
    {
      gsize name = strcspn (rest, "=");
      if (name < length && (*rest == '?' || *rest == '&') && is_secret (rest, name))
        g_string_append (g_string_append_len (shown, rest, (gssize) name), "=REDACTED");
      else
        g_string_append_len (shown, rest, (gssize) length);
      rest += length;
      if (*rest == '\0')
        return g_string_free (shown, FALSE);
    }
}

char *
vc_url_origin (const char *url)
{
  g_autofree char *shown = vc_url_redact (url);
  const char *host = vc_url_has_scheme (shown) ? strstr (shown, "://") + 3 : shown;
  return g_ascii_strdown (shown, host + strcspn (host, "/?#") - shown);
}

char *
vc_url_host (const char *url)
{
  g_autofree char *origin = vc_url_origin (url);
  const char *host = vc_url_has_scheme (origin) ? strstr (origin, "://") + 3 : origin;
  return *host == '[' ? g_strndup (host + 1, strcspn (host + 1, "]"))
                      : g_strndup (host, strcspn (host, ":"));
}

char *
vc_url_file_name (const char *location)
{
  gsize length = vc_url_has_scheme (location) ? strcspn (location, "?#") : strlen (location);
  g_autofree char *path = g_strndup (location, length);
  return g_path_get_basename (path);
}

void
vc_hash_location (VcHasher *hasher, const char *location)
{
  g_autofree char *path = vc_url_local_path (location);
  g_autofree char *text = path != NULL ? g_path_get_basename (path) : vc_url_redact (location);
  vc_hasher_add_text (hasher, text);
}
