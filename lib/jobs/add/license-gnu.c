#include "jobs/add/license-gnu.h"

#include <string.h>

/* How many characters on each side of a licence's name and version still belong to its notice. */
#define REACH 140

/* The patterns are for what words_of gives. */
#define NAME                                                                                       \
  "(?<name>(?:(?:lesser|library|affero) (?:gnu )?)?(?:general public licen[cs]e|gpl)"              \
  "|free documentation licen[cs]e|[al]gpl|gfdl)"
#define NUMBER "(?<number>[123](?:\\.\\d)?)(?![\\d.])"
#define NOTICE                                                                                     \
  "(?J)\\b(?:" NAME "(?:(?: [a-z]+){0,14}? version | v ?|v| )?" NUMBER "|version " NUMBER          \
  "(?: [a-z]+){0,7}? of the (?:gnu )?" NAME ")"
#define FULL_TEXT                                                                                  \
  "licen[cs]e version [123](\\.\\d)? (\\d+ )?(february|march|june|november) \\d{4} copyright"
#define LATER                                                                                      \
  "^ ?\\+|\\b(or|and|any) (at your \\w+ )?(any |a "                                                \
  ")?(later|newer|higher|greater|above|subsequent)\\b"
#define NOT_LATER "\\b(no|not|not any|not a) later\\b"
#define ONLY "^ (of the licen[cs]e )?only\\b"
/* An exception or a second licence: in an SPDX tag as it is written, and in words. */
#define COMPOUND_TAG "SPDX-License-Identifier:[ \t]*[\\w.+()-]+ +(?i:AND|OR|WITH) "
#define QUALIFIED                                                                                  \
  "(special|classpath|linking|library) exception|\\bdual licen|\\balternatively (\\S+ "            \
  "){0,12}?under"
#define CHOICE "\\b(either|or( at your \\w+)?( version| v)?) ?\\d"

static gboolean
has (const char *pattern, const char *text)
{
  return g_regex_match_simple (pattern, text, G_REGEX_RAW, 0);
}

gboolean
vc_gnu_is_open (const char *id)
{
  return has ("^([AL]?GPL|GFDL)-\\d\\.\\d$", id);
}

/* @text in lower case with one space between words, so that comment marks and line breaks are gone.
 * A plus stays, and so does the dot in a number. */
static char *
words_of (const char *text)
{
  GString *words = g_string_new (" ");
  for (const char *at = text; *at != '\0'; at++)
    {
      char last = words->str[words->len - 1];
      if (g_ascii_isalnum (*at) || *at == '+'
          || (*at == '.' && g_ascii_isdigit (last) && g_ascii_isdigit (at[1])))
        g_string_append_c (words, g_ascii_tolower (*at));
      else if (last != ' ')
        g_string_append_c (words, ' ');
    }
  return g_string_free (words, FALSE);
}

static const char *
family_of (const char *name)
{
  static const char *const families[][2]
      = { { "lesser", "LGPL" }, { "library", "LGPL" }, { "lgpl", "LGPL" }, { "affero", "AGPL" },
          { "agpl", "AGPL" },   { "free", "GFDL" },    { "gfdl", "GFDL" } };
  for (gsize i = 0; i < G_N_ELEMENTS (families); i++)
    if (g_str_has_prefix (name, families[i][0]))
      return families[i][1];
  return "GPL";
}

/* "only" or "or-later" for the notice whose name and version are from @start to @end of @words.
 * NULL if they are just mentioned. */
static const char *
ending_of (const char *words, int start, int end)
{
  int lead = MIN (start, REACH);
  g_autofree char *before = g_strndup (words + start - lead, (gsize) lead);
  g_autofree char *notice = g_strndup (words + start, (gsize) (end - start) + REACH);
  const char *after = notice + (end - start);
  if (has (ONLY, after) || has (NOT_LATER, notice))
    return "only";
  if (has (LATER, after) || has (LATER, notice))
    return "or-later";
  /* A tag or a formal grant that names one version grants no other. */
  gboolean grants = g_str_has_suffix (before, "license identifier ")
                    || (strstr (before, "under the terms") != NULL
                        && strstr (notice, "published by the free software") != NULL);
  return grants && !has (CHOICE, after) ? "only" : NULL;
}

gboolean
vc_gnu_read_notices (const char *text, GPtrArray *ids)
{
  g_autofree char *words = words_of (text);
  /* Generated files, such as Bison's parsers, have the notice of the tool that made them. */
  if ((strstr (words, "gpl") == NULL && strstr (words, " licen") == NULL)
      || has ("as a special exception (you may create a larger|when this file is copied)", words))
    return TRUE;
  g_autoptr (GRegex) full_text = g_regex_new (FULL_TEXT, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) title = NULL;
  int start, end;
  if (g_regex_match (full_text, words, 0, &title)
      && g_match_info_fetch_pos (title, 0, &start, &end))
    words[start] = '\0';
  if (has (COMPOUND_TAG, text) || has (QUALIFIED, words))
    return FALSE;

  g_autoptr (GRegex) notice = g_regex_new (NOTICE, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) found = NULL;
  for (g_regex_match (notice, words, 0, &found); g_match_info_matches (found);
       g_match_info_next (found, NULL))
    {
      g_autofree char *name = g_match_info_fetch_named (found, "name");
      g_autofree char *number = g_match_info_fetch_named (found, "number");
      g_match_info_fetch_pos (found, 0, &start, &end);
      const char *ending = ending_of (words, start, end);
      if (ending != NULL)
        g_ptr_array_add (ids, g_strdup_printf ("%s-%s%s-%s", family_of (name), number,
                                               number[1] == '\0' ? ".0" : "", ending));
    }
  return TRUE;
}

char *
vc_gnu_settle (const char *id, const GPtrArray *notices)
{
  gsize family = strcspn (id, "-") + 1;
  const char *agreed = NULL;
  for (guint i = 0; i < notices->len; i++)
    {
      const char *notice = notices->pdata[i];
      int order = strncmp (notice, id, strlen (id));
      /* A file under an earlier version or later is also under this one or later. */
      if (strncmp (notice, id, family) != 0 || (order < 0 && g_str_has_suffix (notice, "-later")))
        continue;
      if (order != 0 || (agreed != NULL && strcmp (agreed, notice) != 0))
        return NULL;
      agreed = notice;
    }
  return g_strdup (agreed);
}
