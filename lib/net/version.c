#include "net/version.h"

#include <string.h>

#define DIGITS "0123456789"
#define JOINTS "._-"
#define SUFFIX_JOINTS "._-+~"
#define ANY_SUFFIX_JOINT "(?:[-._+~]|%2[Bb])?"

enum
{
  PACKED_DIGITS = 7, /* one for the first number, and two for each of three more */
  YEAR_DIGITS = 4,
};

VcVersion
vc_version_read (const char *text)
{
  VcVersion version = { .text = text, .suffix = text };
  const char *joints = text[strspn (text, DIGITS)] == '-' ? JOINTS : "._";
  for (const char *at = text; g_ascii_isdigit (*at) && version.count < VC_VERSION_NUMBERS;)
    {
      version.numbers[version.count++] = g_ascii_strtoull (at, NULL, 10);
      at = version.suffix = at + strspn (at, DIGITS);
      if (*at != '\0' && strchr (joints, *at) != NULL)
        at++;
    }
  return version;
}

int
vc_version_compare_numbers (const VcVersion *a, const VcVersion *b)
{
  for (guint i = 0; i < VC_VERSION_NUMBERS; i++)
    if (a->numbers[i] != b->numbers[i])
      return a->numbers[i] < b->numbers[i] ? -1 : 1;
  return 0;
}

/* Appends @count numbers with @joint between them. Leading zeros stay, and zeros fill it up. */
static void
append_numbers (GString *out, const VcVersion *version, guint count, const char *joint)
{
  const char *at = version->text;
  for (guint i = 0; i < count; i++)
    {
      g_string_append (out, i > 0 ? joint : "");
      if (i >= version->count)
        {
          g_string_append_c (out, '0');
          continue;
        }
      gsize digits = strspn (at, DIGITS);
      g_string_append_len (out, at, (gssize) digits);
      at += digits + (at[digits] != '\0');
    }
}

char *
vc_version_dotted (const char *text)
{
  VcVersion version = vc_version_read (text);
  gsize digits = strspn (text, DIGITS);
  if (digits == YEAR_DIGITS && text[digits] == '-')
    return g_strdup (text);
  GString *out = g_string_new (NULL);
  if (digits == PACKED_DIGITS && text[digits] == '\0')
    {
      guint packed = (guint) version.numbers[0];
      g_string_printf (out, "%u.%u.%u", packed / 1000000, packed / 10000 % 100, packed / 100 % 100);
      if (packed % 100 != 0)
        g_string_append_printf (out, ".%u", packed % 100);
    }
  else
    append_numbers (out, &version, version.count, ".");
  return g_string_free (g_string_append (out, version.suffix), FALSE);
}

/* One way to write the numbers of the old version, and the new ones written in the same way. */
typedef struct
{
  char *pattern;
  char *replacement;
  gboolean is_folder; /* it has only the first numbers */
} Spelling;

typedef struct
{
  VcVersion old, new;
  GArray *spellings;
} Replacement;

static void
spelling_clear (gpointer data)
{
  g_free (((Spelling *) data)->pattern);
  g_free (((Spelling *) data)->replacement);
}

static char *
joined (const VcVersion *version, guint count, const char *joint)
{
  GString *text = g_string_new (NULL);
  append_numbers (text, version, count, joint);
  return g_string_free (text, FALSE);
}

static char *
packed (const VcVersion *version)
{
  const guint64 *n = version->numbers;
  return g_strdup_printf ("%u%02u%02u%02u", (guint) n[0], (guint) n[1], (guint) n[2], (guint) n[3]);
}

/* Takes over @old and @new. @before and @after are patterns for what may stand beside @old. */
static void
add_spelling (Replacement *job, const char *before, char *old, const char *after, char *new,
              gboolean is_folder)
{
  g_autofree char *escaped = g_regex_escape_string (old, -1);
  Spelling spelling = { g_strconcat (before, escaped, after, NULL), new, is_folder };
  g_array_append_val (job->spellings, spelling);
  g_free (old);
}

/* A lone number must be a word, or it would be found in every name and commit id. */
#define WORD_START "(?:(?<![A-Za-z0-9])|(?<=(?<![A-Za-z0-9])[vVrR]))(?<![0-9]\\.)"
#define NUMBER_START "(?<![0-9])(?<![0-9]\\.)"
#define NUMBER_END "(?![0-9])(?!\\.(?!7z)[0-9])"

static void
add_joined_spellings (Replacement *job, const char *joint)
{
  const VcVersion *old = &job->old, *new = &job->new;
  g_autofree char *end = g_strdup_printf (NUMBER_END "(?![%s](?!7z)[0-9])", joint);
  guint count = old->count;
  add_spelling (job, NUMBER_START, joined (old, count, joint), end, joined (new, new->count, joint),
                FALSE);
  /* A file may have a last zero that its tag lacks, or the other way round. */
  if (count == 2)
    add_spelling (job, NUMBER_START, joined (old, 3, joint), end,
                  joined (new, MAX (new->count, 3), joint), FALSE);
  if (count < 3)
    return;
  g_autofree char *in_folder = g_strconcat (end, "(?=[^/]*/)", NULL);
  add_spelling (job, NUMBER_START, joined (old, 2, joint), in_folder, joined (new, 2, joint), TRUE);
  gboolean ends_in_zero = new->count > 2 && new->numbers[new->count - 1] == 0;
  if (old->numbers[count - 1] == 0)
    add_spelling (job, NUMBER_START, joined (old, count - 1, joint), end,
                  joined (new, new->count - ends_in_zero, joint), FALSE);
}

static void
add_spellings (Replacement *job)
{
  const VcVersion *old = &job->old, *new = &job->new;
  if (old->count == 1)
    {
      add_spelling (job, WORD_START, joined (old, 1, ""), NUMBER_END "(?![a-f][0-9a-f]{3})",
                    joined (new, new->count, "."), FALSE);
      return;
    }
  add_joined_spellings (job, ".");
  add_joined_spellings (job, "_");
  add_joined_spellings (job, "-");
  add_spelling (job, WORD_START, joined (old, 1, ""), "(?=\\.x/)", joined (new, 1, ""), TRUE);
  add_spelling (job, WORD_START, packed (old), NUMBER_END, packed (new), FALSE);
  /* With no joints, as in lzma2301.7z, it counts only at the end of a file's name. */
  g_autofree char *digits = joined (old, old->count, "");
  if (strlen (digits) >= 3)
    add_spelling (job, NUMBER_START "(?<![0-9a-f]{6})", g_steal_pointer (&digits),
                  "(?=(?:[-_]src)?\\.[a-z7][^/]*$)", joined (new, new->count, ""), FALSE);
}

/* Group N is the Nth spelling. The groups after those are the old suffix and its first joint. */
static GRegex *
compile (const Replacement *job)
{
  g_autoptr (GString) pattern = g_string_new ("(?:");
  for (guint i = 0; i < job->spellings->len; i++)
    g_string_append_printf (pattern, "%s(%s)", i > 0 ? "|" : "",
                            g_array_index (job->spellings, Spelling, i).pattern);
  g_string_append (pattern, ")");
  const char *suffix = job->old.suffix + strspn (job->old.suffix, SUFFIX_JOINTS);
  if (*suffix != '\0')
    {
      g_string_append (pattern, "((" ANY_SUFFIX_JOINT ")(?i)");
      for (; *suffix != '\0'; suffix++)
        if (strchr (SUFFIX_JOINTS, *suffix) != NULL)
          g_string_append (pattern, ANY_SUFFIX_JOINT);
        else
          g_string_append_printf (pattern, "\\x%02x", (guchar) *suffix);
      g_string_append (pattern, "(?![a-z0-9]))?");
    }
  return g_regex_new (pattern->str, G_REGEX_RAW, 0, NULL);
}

static const Spelling *
spelling_of (const Replacement *job, const GMatchInfo *found)
{
  guint i = 0;
  for (int start = -1; i + 1 < job->spellings->len; i++)
    if (g_match_info_fetch_pos (found, (int) i + 1, &start, NULL) && start >= 0)
      break;
  return &g_array_index (job->spellings, Spelling, i);
}

static gboolean
append_replacement (const GMatchInfo *found, GString *out, gpointer data)
{
  const Replacement *job = data;
  const Spelling *spelling = spelling_of (job, found);
  g_string_append (out, spelling->replacement);

  g_autofree char *suffix = g_match_info_fetch (found, (int) job->spellings->len + 1);
  g_autofree char *joint = g_match_info_fetch (found, (int) job->spellings->len + 2);
  const char *old = job->old.suffix, *new = job->new.suffix;
  gboolean has_suffix = suffix != NULL && *suffix != '\0';
  /* A place that leaves out the old suffix leaves out the new one. */
  if (*new == '\0' || (!has_suffix && (*old != '\0' || spelling->is_folder)))
    return FALSE;
  if (has_suffix && *old == *new &&strchr (SUFFIX_JOINTS, *new) != NULL)
    g_string_append_printf (out, "%s%s", joint, new + 1);
  else
    g_string_append (out, new);
  return FALSE;
}

/* NULL if @old starts with no number. The caller frees the spellings. */
static GRegex *
prepare (Replacement *job, const char *old, const char *new)
{
  *job = (Replacement){ vc_version_read (old), vc_version_read (new),
                        g_array_new (FALSE, FALSE, sizeof (Spelling)) };
  g_array_set_clear_func (job->spellings, spelling_clear);
  if (job->old.count == 0 || job->new.count == 0)
    return NULL;
  add_spellings (job);
  return compile (job);
}

gboolean
vc_version_is_in (const char *text, const char *version)
{
  Replacement job;
  g_autofree char *dotted = vc_version_dotted (version);
  g_autoptr (GRegex) regex = prepare (&job, dotted, dotted);
  g_autoptr (GMatchInfo) found = NULL;
  gboolean more = regex != NULL && g_regex_match (regex, text, 0, &found);
  while (more && spelling_of (&job, found)->is_folder)
    more = g_match_info_next (found, NULL);
  g_array_unref (job.spellings);
  return more;
}

char *
vc_version_replace (const char *text, const char *old, const char *new)
{
  Replacement job;
  g_autofree char *from = vc_version_dotted (old);
  g_autofree char *to = vc_version_dotted (new);
  g_autoptr (GRegex) regex = prepare (&job, from, to);
  char *moved = regex != NULL
                    ? g_regex_replace_eval (regex, text, -1, 0, 0, append_replacement, &job, NULL)
                    : NULL;
  g_array_unref (job.spellings);
  return moved != NULL ? moved : g_strdup (text);
}

gsize
vc_version_lost_word (const char *old, const char *new, gsize *start)
{
  for (*start = 0; old[*start] != '\0' && old[*start] == new[*start];)
    (*start)++;
  gsize length = strspn (old + *start, G_CSET_a_2_z G_CSET_A_2_Z "-_");
  gboolean starts_part = *start == 0 || old[*start - 1] == '/';
  return starts_part && g_ascii_isdigit (new[*start]) && g_ascii_isdigit (old[*start + length])
             ? length
             : 0;
}

char *
vc_version_of_folder (const char *url)
{
  g_autoptr (GRegex) pattern = g_regex_new (
      "^(?:https?|ftp)://[^?#]+/v?(\\d+(?:\\.\\d+)+)/[^/?#]+(?:[?#].*)?$", G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) found = NULL;
  return g_regex_match (pattern, url, 0, &found) ? g_match_info_fetch (found, 1) : NULL;
}
