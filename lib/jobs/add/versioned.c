#include "jobs/add/versioned.h"

#include "base/path.h"

#include <string.h>

/* Is [@at, @end) of @text a whole version, rather than a part of a longer number or word? */
static gboolean
stands_alone (const char *text, const char *at, const char *end)
{
  return (at == text || (!g_ascii_isdigit (at[-1]) && at[-1] != '.')) && !g_ascii_isalnum (*end)
         && !(*end == '.' && g_ascii_isdigit (end[1]));
}

VcNode *
vc_versioned_text (const char *text, const char *from, const char *version)
{
  VcNode *node = vc_node_new_text (text);
  if (version == NULL || strchr (version, '.') == NULL || strchr (text, '$') != NULL)
    return node;
  GString *raw = g_string_new_len (text, from - text);
  for (const char *at = from; *at != '\0';)
    if (g_str_has_prefix (at, version) && stands_alone (text, at, at + strlen (version)))
      {
        g_string_append (raw, "${version}");
        at += strlen (version);
      }
    else
      g_string_append_c (raw, *at++);
  node->raw = g_string_free (raw, FALSE);
  return node;
}

VcNode *
vc_versioned_location (const char *location, const char *version)
{
  const char *host = strstr (location, "://");
  if (host == NULL || g_str_has_prefix (location, "file:"))
    return vc_versioned_text (location, vc_path_name (location), version);
  return vc_versioned_text (location, host + 3 + strcspn (host + 3, "/"), version);
}
