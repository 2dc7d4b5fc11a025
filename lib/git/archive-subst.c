/* The attribute `export-subst`, with the placeholders of git-log(1) that projects use in it. */
#include "git/archive-formats.h"

#include "base/text.h"

#include <string.h>

typedef struct
{
  const char *commit;
  const git_oid *id;
  VcGitArchiveForm *form;
} Filling;

static char *
format_date (const char *seconds, const char *offset, char style)
{
  static const char styles[] = "diIDs";
  static const char *const formats[]
      = { "%a %b %-d %H:%M:%S %Y %z", "%Y-%m-%d %H:%M:%S %z", "%Y-%m-%dT%H:%M:%S%:z",
          "%a, %-d %b %Y %H:%M:%S %z", "%Y-%m-%d" };
  g_autoptr (GTimeZone) zone = g_time_zone_new_identifier (offset);
  g_autoptr (GDateTime) utc = g_date_time_new_from_unix_utc (g_ascii_strtoll (seconds, NULL, 10));
  if (zone == NULL || utc == NULL || strchr (styles, style) == NULL)
    return NULL;
  g_autoptr (GDateTime) time = g_date_time_to_timezone (utc, zone);
  return time != NULL ? g_date_time_format (time, formats[strchr (styles, style) - styles]) : NULL;
}

/* For %an, %ci and the like. */
static char *
about_person (const Filling *filling, const char *role, char part)
{
  g_autofree char *pattern = g_strconcat ("\n", role, " (.*?) ?<(.*)> (\\d+) (\\S+)\n", NULL);
  g_autoptr (GRegex) line = g_regex_new (pattern, VC_REGEX_BYTES, 0, NULL);
  g_autoptr (GMatchInfo) found = NULL;
  if (!g_regex_match (line, filling->commit, 0, &found))
    return NULL;
  g_auto (GStrv) parts = g_match_info_fetch_all (found);
  if (part == 'n' || part == 'N')
    return g_strdup (parts[1]);
  if (part == 'e' || part == 'E')
    return g_strdup (parts[2]);
  return part == 't' ? g_strdup (parts[3]) : format_date (parts[3], parts[4], part);
}

/* NULL for a placeholder that is not known, which then stays as it is. */
static char *
value_of (const Filling *filling, const char *name)
{
  const char *tag = filling->form->tag;
  const char *message = strstr (filling->commit, "\n\n");
  switch (*name)
    {
    case 'H':
      return g_strdup (vc_oid_text (filling->id).text);
    case 'h':
      filling->form->uses_short_id = TRUE;
      return g_strndup (vc_oid_text (filling->id).text, filling->form->id_digits);
    case 'T':
      return g_strndup (filling->commit + strlen ("tree "), GIT_OID_HEXSZ);
    case 'a':
    case 'c':
      return about_person (filling, *name == 'a' ? "author" : "committer", name[1]);
    case 's':
      return message != NULL ? g_strndup (message + 2, strcspn (message + 2, "\n")) : NULL;
    case 'd':
      return tag != NULL ? g_strconcat (" (tag: ", tag, ")", NULL) : g_strdup ("");
    case 'D':
      return tag != NULL ? g_strconcat ("tag: ", tag, NULL) : g_strdup ("");
    case '(':
      return g_strdup (tag);
    case 'n':
      return g_strdup ("\n");
    case '%':
      return g_strdup ("%");
    default:
      return NULL;
    }
}

static gboolean
fill_in_placeholder (const GMatchInfo *found, GString *out, gpointer filling)
{
  g_autofree char *whole = g_match_info_fetch (found, 0);
  g_autofree char *value = value_of (filling, whole + 1);
  g_string_append (out, value != NULL ? value : whole);
  return FALSE;
}

GString *
vc_git_fill_in_formats (const GString *text, const char *commit, const git_oid *id,
                        VcGitArchiveForm *form)
{
  static const char mark[] = "$Format:";
  g_autoptr (GRegex) placeholder
      = g_regex_new ("%(\\(describe[^)]*\\)|[ac].|.)", G_REGEX_RAW, 0, NULL);
  GString *out = g_string_new (NULL);
  const char *at = text->str, *end = text->str + text->len;
  for (;;)
    {
      const char *start = memmem (at, (gsize) (end - at), mark, strlen (mark));
      const char *format = start != NULL ? start + strlen (mark) : end;
      const char *stop = memchr (format, '$', (gsize) (end - format));
      if (stop == NULL)
        return g_string_append_len (out, at, end - at);
      g_autofree char *filled
          = g_regex_replace_eval (placeholder, format, stop - format, 0, 0, fill_in_placeholder,
                                  &(Filling){ commit, id, form }, NULL);
      g_string_append (g_string_append_len (out, at, start - at), filled != NULL ? filled : "");
      at = stop + 1;
    }
}
