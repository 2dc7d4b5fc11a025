/* The lines that name a file: `diff --git` with what follows it, and `---` with `+++`. */
#include "base/error.h"
#include "patch/reader.h"

#include <stdlib.h>
#include <string.h>

/* Reads the C string that starts at *@at, and steps past it. NULL if it is not a valid one. */
static char *
unquote (const char **at)
{
  static const char letters[] = "abtnvfr"; /* characters 7 to 13 */
  g_autoptr (GString) name = g_string_new (NULL);
  const char *text = *at + 1;
  for (; *text != '"'; text++)
    {
      char c = *text;
      if (c == '\\' && strspn (text + 1, "01234567") >= 3)
        {
          c = (char) ((text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0'));
          text += 3;
        }
      else if (c == '\\' && (c = *++text) != '\0' && strchr (letters, c) != NULL)
        c = (char) (7 + strchr (letters, c) - letters);
      if (c == '\0')
        return NULL;
      g_string_append_c (name, c);
    }
  *at = text + 1;
  return g_string_free (g_steal_pointer (&name), FALSE);
}

/* @text holds one name, in quotes or not, and nothing else. */
static char *
whole_name (const char *text, VcFileDiff *file)
{
  char *name = *text == '"' ? unquote (&text) : NULL;
  if (name == NULL)
    return g_strdup (text);
  file->forms |= VC_FORM_QUOTED;
  return name;
}

/* Does @text start as a time or a revision does, and not as the rest of a name would? */
static gboolean
starts_time (const char *text)
{
  static const char *const days[] = { "Mon ", "Tue ", "Wed ", "Thu ", "Fri ", "Sat ", "Sun " };
  gsize digits = strspn (text, "0123456789");
  gboolean dated = digits == 4 && (text[4] == '-' || text[4] == '/');
  for (gsize i = 0; i < G_N_ELEMENTS (days); i++)
    dated |= g_str_has_prefix (text, days[i]);
  return *text == ' ' || (dated && strchr (text, ':') != NULL)
         || (*text == '(' && g_str_has_suffix (text, ")"));
}

/* diff -N dates a missing file to 1970, in the local time zone. */
static gboolean
is_epoch (const char *time)
{
  return strstr (time, "1970-01-01") != NULL || strstr (time, "1969-12-31") != NULL
         || (strstr (time, "Jan  1 ") != NULL && strstr (time, " 1970") != NULL)
         || (strstr (time, "Dec 31 ") != NULL && strstr (time, " 1969") != NULL)
         || strstr (time, "(nonexistent)") != NULL;
}

static char *
read_name (const VcReader *reader, VcFileDiff *file, gboolean *epoch, gboolean *spaced)
{
  g_autofree char *line = g_strndup (reader->text + 4, reader->size - 4);
  g_strchug (line);
  char *end = strchr (line, '\t');
  /* git puts a tab after a name with spaces, so there even trailing ones are part of it. */
  gboolean exact = end != NULL && (file->forms & VC_FORM_GIT) != 0;
  if (end == NULL)
    {
      g_strchomp (line);
      for (end = strchr (line, ' '); end != NULL && !starts_time (end + 1);)
        end = strchr (end + 1, ' ');
      if (end != NULL && *line == '"' && strchr (end, '"') != NULL)
        end = NULL;
      *spaced = end != NULL;
    }
  *epoch = end != NULL && is_epoch (end);
  if (end != NULL)
    *end = '\0';
  if (!exact)
    g_strchomp (line);
  return strcmp (line, "/dev/null") == 0 ? NULL : whole_name (line, file);
}

void
vc_read_names (VcReader *reader, VcFileDiff *file, gboolean *epoch)
{
  VcReader lines[] = { *reader, vc_reader_next (reader) };
  if (vc_reader_starts (&lines[VC_NEW], "@@"))
    lines[VC_NEW] = *reader;
  if (*lines[VC_OLD].text == '+' || lines[VC_NEW].line == reader->line)
    file->forms |= VC_FORM_ODD_NAMES;
  if (lines[VC_NEW].text[lines[VC_NEW].size - 1] == '\r')
    file->forms |= VC_FORM_CRLF;
  gboolean one_is_plain = FALSE;
  for (VcSide side = VC_OLD; side <= VC_NEW; side++)
    {
      gboolean spaced = FALSE;
      g_free (file->name[side]);
      file->name[side] = read_name (&lines[side], file, &epoch[side], &spaced);
      one_is_plain |= file->name[side] != NULL && !spaced;
    }
  if (!one_is_plain)
    file->forms |= VC_FORM_SPACED_TIME;
  *reader = vc_reader_next (&lines[VC_NEW]);
}

/* The space between the two names of a `diff --git` line, which may hold spaces themselves.
 * @source is what a rename or copy line calls the first, or NULL. */
static const char *
find_divide (const char *names, const char *source)
{
  const char *quote = names;
  if (*names == '"')
    {
      g_free (unquote (&quote));
      return *quote == ' ' ? quote : NULL;
    }
  if ((quote = strstr (names, " \"")) != NULL)
    return quote;
  if (source != NULL)
    {
      g_autofree char *ending = g_strconcat (source, " ", NULL);
      const char *found = strstr (names, ending);
      if (found != NULL)
        return found + strlen (source);
    }
  gsize length = strlen (names);
  return length % 2 == 1 && names[length / 2] == ' ' ? names + length / 2 : strchr (names, ' ');
}

static gboolean
read_mode (const VcReader *reader, const char *text, VcMode *mode, GError **error)
{
  unsigned long number = strtoul (text, NULL, 8);
  if (number == 0160000)
    {
      vc_reader_fail (reader, error, "this diff moves a submodule, which a patch cannot do");
      vc_error_hint (error, "take it out of the patch, and pin the submodule as a source");
      return FALSE;
    }
  /* Subversion gives a symlink permissions too. */
  if ((number & ~0777UL) == VC_MODE_LINK)
    number = VC_MODE_LINK;
  if (number != VC_MODE_LINK && (number == 0 || (number & ~0107777UL) != 0))
    return vc_reader_fail (reader, error, "\"%s\" is not the mode of a file", text);
  *mode = number == VC_MODE_LINK ? VC_MODE_LINK : number & 0100 ? VC_MODE_EXEC : VC_MODE_FILE;
  return TRUE;
}

/* "OLD..NEW", then the mode if it stays. */
static gboolean
read_index (const VcReader *reader, const char *text, VcFileDiff *file, GError **error)
{
  for (VcSide side = VC_OLD; side <= VC_NEW; side++)
    {
      gsize length = strspn (text, "0123456789abcdef");
      g_free (file->blob[side]);
      file->blob[side] = length >= 7 ? g_strndup (text, length) : NULL;
      text += length + strspn (text + length, ".");
    }
  if (*text != ' ' || !g_ascii_isdigit (text[1]) || file->mode[VC_OLD] != 0
      || file->mode[VC_NEW] != 0)
    return TRUE;
  gboolean fine = read_mode (reader, text + 1, &file->mode[VC_OLD], error);
  file->mode[VC_NEW] = file->mode[VC_OLD];
  return fine;
}

typedef enum
{
  HOLDS_OLD_MODE,
  HOLDS_NEW_MODE,
  HOLDS_SOURCE,
  HOLDS_INDEX,
  HOLDS_NOTHING,
} Holds;

static const struct
{
  const char *prefix;
  Holds holds;
  VcDiffKind kind;
} git_lines[] = {
  { "index ", HOLDS_INDEX, VC_DIFF_CHANGE },
  { "old mode ", HOLDS_OLD_MODE, VC_DIFF_CHANGE },
  { "new mode ", HOLDS_NEW_MODE, VC_DIFF_CHANGE },
  { "new file mode ", HOLDS_NEW_MODE, VC_DIFF_CREATE },
  { "deleted file mode ", HOLDS_OLD_MODE, VC_DIFF_DELETE },
  { "rename from ", HOLDS_SOURCE, VC_DIFF_RENAME },
  { "rename to ", HOLDS_NOTHING, VC_DIFF_RENAME },
  { "copy from ", HOLDS_SOURCE, VC_DIFF_COPY },
  { "copy to ", HOLDS_NOTHING, VC_DIFF_COPY },
  { "similarity index ", HOLDS_NOTHING, VC_DIFF_CHANGE },
  { "dissimilarity index ", HOLDS_NOTHING, VC_DIFF_CHANGE },
};

gboolean
vc_read_git_header (VcReader *reader, VcFileDiff *file, GError **error)
{
  g_autofree char *names = vc_reader_after (reader, "diff --git ");
  g_autofree char *source = NULL;
  file->forms |= VC_FORM_GIT;
  for (;;)
    {
      vc_reader_advance (reader);
      gsize row = 0;
      g_autofree char *value = NULL;
      while (row < G_N_ELEMENTS (git_lines)
             && (value = vc_reader_after (reader, git_lines[row].prefix)) == NULL)
        row++;
      if (value == NULL)
        break;
      Holds holds = git_lines[row].holds;
      if (git_lines[row].kind != VC_DIFF_CHANGE)
        file->kind = git_lines[row].kind;
      if (holds == HOLDS_SOURCE && source == NULL)
        source = g_steal_pointer (&value);
      else if ((holds == HOLDS_INDEX && !read_index (reader, value, file, error))
               || (holds <= HOLDS_NEW_MODE
                   && !read_mode (reader, value,
                                  &file->mode[holds == HOLDS_OLD_MODE ? VC_OLD : VC_NEW], error)))
        return FALSE;
    }

  const char *divide = find_divide (names, source);
  if (divide != NULL)
    {
      g_autofree char *first = g_strndup (names, (gsize) (divide - names));
      file->name[VC_OLD] = whole_name (first, file);
      file->name[VC_NEW] = whole_name (divide + 1, file);
    }
  return TRUE;
}
