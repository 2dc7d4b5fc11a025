#include "tree/git-convert.h"

#include "base/text.h"

#include <string.h>

static gboolean
looks_binary (const GString *text)
{
  /* DOS ended text files with this byte. */
  gsize size = text->len - (text->len > 0 && text->str[text->len - 1] == '\032');
  gsize printable = 0, other = 0;
  for (gsize i = 0; i < size; i++)
    {
      guchar byte = (guchar) text->str[i];
      if (byte == '\0' || (byte == '\r' && text->str[i + 1] != '\n'))
        return TRUE;
      if (byte == 127 || (byte < ' ' && strchr ("\b\t\n\f\r\033", byte) == NULL))
        other++;
      else if (byte != '\r' && byte != '\n')
        printable++;
    }
  return printable / 128 < other;
}

/* Replaces each match of @pattern. Bytes that are NUL or no UTF-8 count like any others. */
static void
replace (GString **text, const char *pattern, const char *with)
{
  g_autoptr (GString) old = *text;
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) found = NULL;
  *text = g_string_sized_new (old->len);
  int done = 0;
  for (g_regex_match_full (regex, old->str, (gssize) old->len, 0, 0, &found, NULL);
       g_match_info_matches (found); g_match_info_next (found, NULL))
    {
      int start, end;
      g_match_info_fetch_pos (found, 0, &start, &end);
      g_string_append (g_string_append_len (*text, old->str + done, start - done), with);
      done = end;
    }
  g_string_append_len (*text, old->str + done, (gssize) old->len - done);
}

static void
fill_in_ident (GString **text)
{
  g_autoptr (GChecksum) blob = g_checksum_new (G_CHECKSUM_SHA1);
  g_autofree char *header = g_strdup_printf ("blob %zu", (*text)->len);
  g_checksum_update (blob, (const guchar *) header, (gssize) strlen (header) + 1);
  g_checksum_update (blob, (const guchar *) (*text)->str, (gssize) (*text)->len);
  g_autofree char *ident = g_strdup_printf ("$Id: %s $", g_checksum_get_string (blob));
  replace (text, "\\$Id\\$", ident);
}

/* For @data in UTF-8, or in what git takes for that. */
static gboolean
alters_text (const VcGitConversion *conversion, const char *data, gsize size)
{
  gboolean has_ident = conversion->ident && memmem (data, size, "$Id", 3) != NULL;
  gboolean has_line_ends
      = conversion->is_text && memchr (data, conversion->wants_crlf ? '\n' : '\r', size) != NULL;
  if (!has_ident && !has_line_ends)
    return FALSE;

  g_autoptr (GString) text = g_string_new_len (data, (gssize) size);
  gboolean converts = conversion->is_text && !(conversion->guesses && looks_binary (text));
  if (converts)
    replace (&text, "\\r\\n", "\n");
  if (has_ident)
    {
      replace (&text, "\\$Id:[^$\\n]*\\$", "$Id$");
      fill_in_ident (&text);
    }
  if (converts && conversion->wants_crlf)
    replace (&text, "(?<!\\r)\\n", "\r\n");
  return text->len != size || memcmp (text->str, data, size) != 0;
}

gboolean
vc_git_alters (const VcGitConversion *conversion, GBytes *data)
{
  gsize size;
  const char *bytes = vc_text_of (data, &size);
  if (conversion->encoding == NULL || *conversion->encoding == '\0')
    return alters_text (conversion, bytes, size);

  /* In this name of git's own, the byte order mark is a part of the text. */
  const char *encoding = conversion->encoding;
  if (g_ascii_strcasecmp (encoding, "UTF-16LE-BOM") == 0)
    encoding = "UTF-16LE";
  if (g_ascii_strcasecmp (encoding, "UTF-8") == 0)
    return alters_text (conversion, bytes, size);
  gsize text_size = 0, back_size = 0;
  g_autofree char *text
      = g_convert (bytes, (gssize) size, "UTF-8", encoding, NULL, &text_size, NULL);
  if (text == NULL || alters_text (conversion, text, text_size))
    return TRUE;
  g_autofree char *back
      = g_convert (text, (gssize) text_size, encoding, "UTF-8", NULL, &back_size, NULL);
  return back == NULL || back_size != size || memcmp (back, bytes, size) != 0;
}

GString *
vc_git_check_out (const VcGitConversion *conversion, GBytes *data)
{
  gsize size;
  const char *bytes = vc_text_of (data, &size);
  GString *text = g_string_new_len (bytes, (gssize) size);
  if (conversion->ident)
    fill_in_ident (&text);
  /* When git guesses, it leaves a file alone that has a carriage return already. */
  if (conversion->is_text && conversion->wants_crlf
      && !(conversion->guesses && (memchr (bytes, '\r', size) != NULL || looks_binary (text))))
    replace (&text, "(?<!\\r)\\n", "\r\n");
  return text;
}
