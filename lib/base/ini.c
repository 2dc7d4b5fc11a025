#include "base/ini.h"

#include "base/file.h"
#include "base/text.h"

#include <string.h>

static gboolean
is_key (const char *line, const char *key)
{
  g_autofree char *name = g_ascii_strdown (line, (gssize) strcspn (line, "=:"));
  g_autofree char *wanted = g_strdelimit (g_strdup (key), "_", '-');
  return strpbrk (line, "=:") != NULL
         && strcmp (g_strdelimit (g_strstrip (name), "_", '-'), wanted) == 0;
}

char *
vc_ini_get (const char *path, const char *section, const char *key)
{
  g_autoptr (GBytes) bytes = vc_read_file (path, NULL);
  gsize size, start;
  if (bytes == NULL || !vc_text_start (bytes, path, &start, NULL))
    return NULL;
  g_auto (GStrv) lines = g_strsplit (vc_text_of (bytes, &size) + start, "\n", -1);
  g_autofree char *header = g_strconcat ("[", section, "]", NULL);
  g_autoptr (GString) value = NULL;
  gboolean in_section = FALSE, in_value = FALSE;
  gsize key_indent = G_MAXSIZE;
  for (char **raw = lines; *raw != NULL; raw++)
    {
      gsize indent = strspn (*raw, " \t");
      const char *line = g_strstrip (*raw);
      if (*line == '\0' || *line == '#' || *line == ';')
        continue;
      if (indent > key_indent)
        {
          if (in_value)
            g_string_append_printf (value, "\n%s", line);
          continue;
        }
      key_indent = *line == '[' ? G_MAXSIZE : indent;
      if (*line == '[')
        in_section = g_str_has_prefix (line, header);
      in_value = in_section && is_key (line, key);
      if (in_value && value == NULL)
        value = g_string_new (NULL);
      if (in_value)
        g_string_assign (value, strpbrk (line, "=:") + 1);
    }
  return value != NULL ? g_strdup (g_strstrip (value->str)) : NULL;
}
