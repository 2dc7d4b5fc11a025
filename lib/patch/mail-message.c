#include "patch/mail-message.h"

#include "base/text.h"
#include "patch/diff.h"
#include "patch/mail.h"

#include <stdlib.h>
#include <string.h>

#define NO_ADDRESS "<unknown@localhost>"
#define NO_AUTHOR "vendorctl <vendorctl@localhost>"
#define NO_DATE "946684800 +0000"

/* With this header, a `>` at the start of a line is no part of the message. */
#define QUOTED_HEADER "X-Vendorctl-Quoted"

static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";

static gboolean
matches (const char *pattern, const char *text)
{
  return g_regex_match_simple (pattern, text, VC_REGEX_BYTES | G_REGEX_CASELESS, 0);
}

/* The groups of the first match, from 1; NULL if there is none. */
static GStrv
groups (const char *pattern, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, VC_REGEX_BYTES, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  return g_regex_match (regex, text, 0, &match) ? g_match_info_fetch_all (match) : NULL;
}

/* @text without blank lines around it, with one blank line after its first paragraph, and with no
 * white space at the end of a line. NULL if nothing is left. */
static char *
tidy (const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  g_auto (GStrv) lines = g_strsplit (g_strstrip (valid), "\n", -1);
  GString *out = g_string_new (NULL);
  gboolean in_body = FALSE;
  for (char **line = lines; *line != NULL; line++)
    {
      gboolean is_blank = *g_strchomp (*line) == '\0';
      gboolean follows_blank = g_str_has_suffix (out->str, "\n\n");
      if (in_body || !is_blank || !follows_blank)
        g_string_append_printf (out, "%s\n", *line);
      in_body |= follows_blank && !is_blank;
    }
  return g_string_free (out, out->len == 0);
}

VcMessage *
vc_message_new (const char *signature, const char *text)
{
  VcMessage *message = g_new0 (VcMessage, 1);
  g_auto (GStrv) parts = signature != NULL ? groups ("^(.*>) (\\d+ [-+]\\d{4})$", signature) : NULL;
  if (parts != NULL)
    {
      message->author = g_utf8_make_valid (parts[1], -1);
      message->date = g_strdup (parts[2]);
    }
  message->text = text != NULL ? tidy (text) : NULL;
  return message;
}

void
vc_message_free (VcMessage *message)
{
  g_free (message->author);
  g_free (message->date);
  g_free (message->text);
  g_free (message);
}

/* One encoded word of RFC 2047. */
static gboolean
decode_word (const GMatchInfo *match, GString *out, G_GNUC_UNUSED gpointer data)
{
  g_auto (GStrv) parts = g_match_info_fetch_all (match);
  g_autoptr (GString) plain = g_string_new (NULL);
  gsize size = 0;
  if (g_ascii_toupper (*parts[2]) == 'B')
    {
      g_autofree guchar *bytes = g_base64_decode (parts[3], &size);
      g_string_append_len (plain, (const char *) bytes, (gssize) size);
    }
  else
    for (const char *at = parts[3]; *at != '\0'; at++)
      if (*at == '=' && g_ascii_isxdigit (at[1]) && g_ascii_isxdigit (at[2]))
        {
          int byte = g_ascii_xdigit_value (at[1]) * 16 + g_ascii_xdigit_value (at[2]);
          g_string_append_c (plain, (char) byte);
          at += 2;
        }
      else
        g_string_append_c (plain, *at == '_' ? ' ' : *at);
  g_autofree char *text = g_convert (plain->str, -1, "UTF-8", parts[1], NULL, NULL, NULL);
  g_string_append (out, text != NULL ? text : plain->str);
  return FALSE;
}

static char *
decode (const char *value)
{
  g_autoptr (GRegex) word = g_regex_new ("=\\?([^? ]+)\\?([QqBb])\\?([^?]*)\\?=(?:\\s+(?==\\?))?",
                                         G_REGEX_RAW, 0, NULL);
  return g_regex_replace_eval (word, value, -1, 0, 0, decode_word, NULL, NULL);
}

static char *
parse_author (const char *value)
{
  g_autofree char *decoded = decode (value);
  g_autofree char *plain = g_strdelimit (g_utf8_make_valid (decoded, -1), "\n", ' ');
  g_auto (GStrv) parts = groups ("^([^<>]*?)\\s*(<[^<>]*>)", plain);
  if (parts == NULL && matches ("^[^\\s<>]+@[^\\s<>]+$", plain))
    return g_strdup_printf ("%.*s <%s>", (int) strcspn (plain, "@"), plain, plain);
  if (parts == NULL)
    return *plain != '\0' ? g_strconcat (g_strdelimit (plain, "<>", ' '), " " NO_ADDRESS, NULL)
                          : NULL;
  const char *name = parts[1], *address = parts[2];
  if (*name == '\0')
    return g_strdup_printf ("%.*s %s", (int) strcspn (address + 1, "@>"), address + 1, address);
  if (!matches ("^\".+\"$", name))
    return g_strjoin (" ", name, address, NULL);
  GString *author = g_string_new (NULL);
  for (const char *at = name + 1; at[0] != '\0' && at[1] != '\0'; at++)
    {
      if (*at == '\\')
        at++;
      g_string_append_c (author, *at);
    }
  g_string_append_printf (author, " %s", address);
  return g_string_free (author, FALSE);
}

static int
number (const char *digits)
{
  return (int) strtol (digits, NULL, 10);
}

/* @zone is as in "-0130". */
static int
zone_seconds (const char *zone)
{
  return number (zone) / 100 * 3600 + number (zone) % 100 * 60;
}

/* Takes the dates of mails, of `git show` and of ISO 8601. */
static char *
parse_date (const char *value)
{
  g_auto (GStrv) iso = groups ("(\\d{4})-(\\d\\d)-(\\d\\d)", value);
  g_auto (GStrv) name = groups ("Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec", value);
  g_auto (GStrv) day = groups ("(?:^|[ ,])(\\d\\d?) ", value);
  g_auto (GStrv) year = groups (" (\\d{4})\\b", value);
  g_auto (GStrv) clock = groups ("(\\d\\d?):(\\d\\d):(\\d\\d)", value);
  g_auto (GStrv) offset = groups (":.*([-+]\\d\\d):?(\\d\\d)", value);
  g_autoptr (GDateTime) midnight = NULL;
  if (iso != NULL)
    midnight = g_date_time_new_utc (number (iso[1]), number (iso[2]), number (iso[3]), 0, 0, 0);
  else if (name != NULL && day != NULL && year != NULL)
    midnight
        = g_date_time_new_utc (number (year[1]), (int) (strstr (months, name[0]) - months) / 3 + 1,
                               number (day[1]), 0, 0, 0);
  if (midnight == NULL)
    return NULL;
  g_autofree char *zone
      = offset != NULL ? g_strconcat (offset[1], offset[2], NULL) : g_strdup ("+0000");
  gint64 time = g_date_time_to_unix (midnight) - zone_seconds (zone);
  if (clock != NULL)
    time += number (clock[1]) * 3600 + number (clock[2]) * 60 + number (clock[3]);
  return time >= 0 ? g_strdup_printf ("%" G_GINT64_FORMAT " %s", time, zone) : NULL;
}

/* A head, while it is read. */
typedef struct
{
  VcMessage *message;
  char **line;
  char *subject;
  GString *body;
  gboolean in_headers; /* no blank line has come yet */
  gboolean is_quoted, is_indented;
} Head;

/* The value of the field at hand with its further lines, which it moves past. */
static char *
take_value (Head *head)
{
  GString *value = g_string_new (g_strchug (strchr (*head->line, ':') + 1));
  while (head->line[1] != NULL && (*head->line[1] == ' ' || *head->line[1] == '\t'))
    g_string_append_printf (value, " %s", g_strchug (*++head->line));
  return g_strstrip (g_string_free (value, FALSE));
}

static void
take_subject (Head *head)
{
  g_autofree char *value = take_value (head);
  g_autofree char *plain = decode (value);
  g_auto (GStrv) tag = groups ("^\\[[^]]*PATCH[^]]*\\] ?", plain);
  head->subject = g_strdup (plain + (tag != NULL ? strlen (tag[0]) : 0));
}

/* DEP-3 puts the long description on further lines, with a dot for a blank one. */
static void
take_description (Head *head)
{
  head->subject = g_strdup (g_strchug (strchr (*head->line, ':') + 1));
  g_autoptr (GString) rest = g_string_new (NULL);
  while (head->line[1] != NULL && (*head->line[1] == ' ' || *head->line[1] == '\t'))
    {
      const char *text = *++head->line + 1;
      if (*head->subject == '\0')
        {
          g_free (head->subject);
          head->subject = g_strdup (text);
        }
      else
        g_string_append_printf (rest, "%s\n", strcmp (text, ".") == 0 ? "" : text);
    }
  g_string_prepend (head->body, g_string_append_c (rest, '\n')->str);
}

/* Reads the line at hand if it is a field that does not belong in the text. */
static gboolean
take_field (Head *head)
{
  VcMessage *message = head->message;
  const char *line = *head->line;
  g_autofree char *value = NULL;
  if (message->author == NULL && matches ("^(From|Author):", line))
    message->author = parse_author (value = take_value (head));
  else if (message->author == NULL && g_str_has_prefix (line, "# User "))
    message->author = parse_author (line + strlen ("# User "));
  else if (message->date == NULL && matches ("^(Author)?Date:", line))
    message->date = parse_date (value = take_value (head));
  else if (head->subject == NULL && matches ("^Subject:", line))
    take_subject (head);
  else if (head->subject == NULL && matches ("^Description:", line))
    take_description (head);
  else if (head->in_headers
           && matches ("^(MIME-Version|Content-[\\w-]+|Message-Id|In-Reply-To|References|To|Cc|"
                       "X-[\\w-]+):",
                       line))
    {
      head->is_quoted |= g_str_has_prefix (line, QUOTED_HEADER ":");
      value = take_value (head);
    }
  else
    return matches ("^# (Date \\d+ |Node ID |Parent |     )", line) && head->in_headers;
  return TRUE;
}

static void
take_text (Head *head)
{
  const char *line = *head->line;
  if (head->message->date == NULL && matches ("^Last-Updated?:", line))
    head->message->date = parse_date (line);
  head->in_headers &= *line != '\0';
  if (head->is_quoted && *line == '>')
    line++;
  else if (head->is_indented && g_str_has_prefix (line, "    "))
    line += 4;
  g_string_append_printf (head->body, "%s\n", line);
}

/* The line after the last envelope, since a cover letter may come first. */
static char **
skip_envelope (char **lines)
{
  char **start = lines;
  for (char **line = lines; *line != NULL; line++)
    {
      const VcReader reader = vc_reader_start ("", *line, strlen (*line));
      if (vc_reader_at_envelope (&reader))
        start = line + 1;
    }
  while (*start != NULL && **start == '\0')
    start++;
  return start;
}

static gboolean
is_end (const char *line)
{
  return matches ("^(---$|Index: |diff -)", line);
}

/* Patches in the style of dpatch have their whole header in comments, such as "# DP: Fix the
 * build". */
static void
uncomment (char **lines)
{
  char **end = lines;
  for (; *end != NULL && !is_end (*end); end++)
    if (**end != '\0' && (**end != '#' || g_str_has_prefix (*end, "# HG changeset")))
      return;
  for (char **line = lines; line < end; line++)
    {
      g_auto (GStrv) parts = groups ("^(?:#!.*|#* ?(?:DP: ?)?)(.*)", *line);
      g_free (*line);
      *line = g_strdup (parts[1]);
    }
}

VcMessage *
vc_message_parse (const char *text)
{
  g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
  for (char **line = lines; *line != NULL; line++)
    g_strchomp (*line);
  uncomment (lines);
  g_autoptr (GString) body = g_string_new (NULL);
  Head head = { g_new0 (VcMessage, 1), skip_envelope (lines), .body = body, .in_headers = TRUE };
  head.is_indented = *head.line != NULL && matches ("^commit [0-9a-f]{40}", *head.line);
  head.line += head.is_indented;
  for (; *head.line != NULL && !is_end (*head.line); head.line++)
    if (!take_field (&head))
      take_text (&head);

  /* Free text has its first line as the subject. */
  g_autofree char *subject = head.subject;
  if (subject == NULL)
    {
      g_string_erase (body, 0, (gssize) strspn (body->str, " \t\n"));
      g_string_insert_c (body, (gssize) strcspn (body->str, "\n"), '\n');
    }
  else
    g_string_prepend (g_string_prepend (body, "\n\n"), subject);
  head.message->text = tidy (body->str);
  return head.message;
}

void
vc_message_add (VcMessage *message, const char *words)
{
  g_autofree char *paragraph = words != NULL ? tidy (words) : NULL;
  g_autofree char *old = g_steal_pointer (&message->text);
  if (paragraph == NULL || (old != NULL && strstr (old, g_strchomp (paragraph)) != NULL))
    message->text = g_steal_pointer (&old);
  else if (old == NULL)
    message->text = g_steal_pointer (&paragraph);
  else
    message->text = g_strconcat (old, "\n", paragraph, "\n", NULL);
}

void
vc_message_complete (VcMessage *message, const char *title)
{
  if (message->author == NULL)
    message->author = g_strdup (NO_AUTHOR);
  if (message->date == NULL)
    message->date = g_strdup (NO_DATE);
  if (message->text == NULL)
    message->text = tidy (title);
  if (message->text == NULL)
    message->text = g_strdup ("No subject\n");
}

gboolean
vc_message_equal (const VcMessage *a, const VcMessage *b)
{
  return strcmp (a->author, b->author) == 0 && strcmp (a->date, b->date) == 0
         && strcmp (a->text, b->text) == 0;
}

char *
vc_message_subject (const VcMessage *message)
{
  return g_strndup (message->text, strcspn (message->text, "\n"));
}

static void
put_author (GString *out, const char *author)
{
  const char *address = strrchr (author, '<');
  g_autofree char *name = g_strchomp (g_strndup (author, address ? (gsize) (address - author) : 0));
  if (strpbrk (name, "\"\\(),:;@") == NULL)
    {
      g_string_append_printf (out, "From: %s\n", author);
      return;
    }
  g_autoptr (GString) quoted = g_string_new (name);
  g_string_replace (quoted, "\\", "\\\\", 0);
  g_string_replace (quoted, "\"", "\\\"", 0);
  g_string_append_printf (out, "From: \"%s\" %s\n", quoted->str, address);
}

static void
put_date (GString *out, const char *date)
{
  char *zone;
  gint64 seconds = g_ascii_strtoll (date, &zone, 10);
  g_autoptr (GDateTime) time
      = g_date_time_new_from_unix_utc (MIN (seconds, G_MAXINT64 / 2) + zone_seconds (zone));
  if (time == NULL)
    return;
  g_autofree char *rest = g_date_time_format (time, "%Y %H:%M:%S");
  gsize weekday = (gsize) g_date_time_get_day_of_week (time) - 1;
  gsize month = (gsize) g_date_time_get_month (time) - 1;
  g_string_append_printf (out, "Date: %.3s, %d %.3s %s%s\n", &"MonTueWedThuFriSatSun"[3 * weekday],
                          g_date_time_get_day_of_month (time), &months[3 * month], rest, zone);
}

static void
put_subject (GString *out, const char *subject)
{
  if (strchr (subject, '\n') == NULL && strstr (subject, "=?") == NULL)
    {
      g_string_append_printf (out, "Subject: [PATCH] %s\n", subject);
      return;
    }
  g_string_append (out, "Subject: [PATCH] =?UTF-8?q?");
  for (const char *at = subject; *at != '\0'; at++)
    if (g_ascii_isgraph (*at) && strchr ("=?_", *at) == NULL)
      g_string_append_c (out, *at);
    else
      g_string_append_printf (out, "=%02X", (guint) (guchar) *at);
  g_string_append (out, "?=\n");
}

/* Could a program take @line for a header, for the end of the message or for a diff? */
static gboolean
needs_quote (const char *line)
{
  const VcReader reader = vc_reader_start ("", line, strlen (line));
  return vc_line_looks_like_diff (line) || vc_reader_at_envelope (&reader)
         || vc_reader_at_sign_of_diff (&reader)
         || matches ("^(---|(From|Subject|Date|Content-Transfer-Encoding):|\\[PATCH\\])", line);
}

char *
vc_message_mail (const VcMessage *message)
{
  g_auto (GStrv) parts = g_strsplit (message->text, "\n\n", 2);
  g_auto (GStrv) lines = g_strsplit (parts[1] != NULL ? g_strchomp (parts[1]) : "", "\n", -1);
  gboolean quotes = FALSE;
  for (char **line = lines; *line != NULL; line++)
    quotes |= needs_quote (*line);

  GString *out
      = g_string_new ("From 0000000000000000000000000000000000000000 Mon Sep 17 00:00:00 2001\n");
  put_author (out, message->author);
  put_date (out, message->date);
  put_subject (out, g_strchomp (parts[0]));
  if (!g_str_is_ascii (message->text) || !g_str_is_ascii (message->author))
    g_string_append (out, "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n"
                          "Content-Transfer-Encoding: 8bit\n");
  g_string_append (out, quotes ? QUOTED_HEADER ": yes\n\n" : "\n");
  for (char **line = lines; *line != NULL; line++)
    {
      gboolean is_quoted = quotes && (**line == '>' || needs_quote (*line));
      g_string_append_printf (out, "%s%s\n", is_quoted ? ">" : "", *line);
    }
  return g_string_free (g_string_append (out, "---\n"), FALSE);
}
