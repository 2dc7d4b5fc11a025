/* Upstream has removed what a step removes. Is it gone, or has it only moved? */
#include "package/series-parts.h"

#include "base/path.h"
#include "base/text.h"
#include "merge/made.h"
#include "merge/source.h"
#include "tree/rename.h"

#include <stdlib.h>
#include <string.h>

enum
{
  SHORTEST_WORD = 5,
};

typedef struct
{
  VcTree *base, *tree;
  GPtrArray *base_paths;

  GStrv words; /* what an edit takes out of its lines; NULL for a step that removes whole lines */
} Search;

static gboolean
is_new (const Search *search, const char *path)
{
  const GPtrArray *old = search->base_paths;
  return old->len == 0
         || bsearch (&path, old->pdata, old->len, sizeof path, vc_path_compare) == NULL;
}

/* @text with no white space at the ends of its lines, and with one kind of quotes. */
static VcFile *
unformatted (GBytes *text)
{
  g_autoptr (VcFile) file = vc_file_new (VC_MODE_FILE, g_bytes_ref (text));
  g_autoptr (VcLines) lines = vc_lines_new (file);
  g_autoptr (GPtrArray) texts = vc_lines_texts (lines, (VcLineRange){ 0, vc_lines_count (lines) });
  GString *out = g_string_new (NULL);
  for (guint i = 0; i < texts->len; i++)
    if (*g_strstrip (texts->pdata[i]) != '\0')
      g_string_append_c (g_string_append (out, g_strdelimit (texts->pdata[i], "'", '"')), '\n');
  return vc_file_new (VC_MODE_FILE, g_string_free_to_bytes (out));
}

/* Does @now have one of @runs more often than @before does? Indentation and the kind of quotes are
 * ignored. */
static gboolean
has_gained (const VcFile *before, const VcFile *now, const GPtrArray *runs)
{
  if (!vc_file_has_lines (before) || !vc_file_has_lines (now) || vc_file_equal (before, now))
    return FALSE;
  g_autoptr (VcFile) old_text = before != NULL ? unformatted (before->data) : NULL;
  g_autoptr (VcFile) new_text = now != NULL ? unformatted (now->data) : NULL;
  g_autoptr (VcLines) old = vc_lines_new (old_text);
  g_autoptr (VcLines) new = vc_lines_new (new_text);
  for (guint i = 0; i < runs->len; i++)
    {
      g_autoptr (VcFile) run = unformatted (runs->pdata[i]);
      if (vc_lines_occurrences (new, run->data, G_MAXUINT)
          > vc_lines_occurrences (old, run->data, G_MAXUINT))
        return TRUE;
    }
  return FALSE;
}

static gboolean
has_gained_words (const VcFile *before, const VcFile *now, char *const *words)
{
  for (; now != NULL && *words != NULL; words++)
    if (vc_text_gains_words (before != NULL ? before->data : NULL, now->data, *words))
      return TRUE;
  return FALSE;
}

/* Adds the longer words of @text, such as names, to the set @words. */
static void
add_words (GBytes *text, GHashTable *words)
{
  gsize size;
  const char *data = vc_text_of (text, &size);
  for (gsize start = 0, end = 0; start < size; start = ++end)
    {
      while (end < size && (g_ascii_isalnum (data[end]) || data[end] == '_'))
        end++;
      if (end - start >= SHORTEST_WORD)
        g_hash_table_add (words, g_strndup (data + start, end - start));
    }
}

static GHashTable *
words_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

/* Does upstream's @file still have a word that occurred only in the removed @runs? If so, upstream
 * has probably reworded those lines and not removed them. */
static gboolean
keeps_a_word (const VcMergedFile *file, const GPtrArray *runs)
{
  g_autoptr (GHashTable) removed = words_new ();
  g_autoptr (GHashTable) ours = words_new ();
  g_autoptr (GHashTable) upstream = words_new ();
  for (guint i = 0; i < runs->len; i++)
    add_words (runs->pdata[i], removed);
  add_words (file->versions[VC_MERGE_STEP]->data, ours);
  add_words (file->versions[VC_MERGE_UPSTREAM]->data, upstream);
  GHashTableIter each;
  g_hash_table_iter_init (&each, removed);
  for (gpointer word; g_hash_table_iter_next (&each, &word, NULL);)
    if (!g_hash_table_contains (ours, word) && g_hash_table_contains (upstream, word))
      return TRUE;
  return FALSE;
}

static gboolean
is_defined_in (const char *path, const GPtrArray *runs, const char *name)
{
  for (guint i = 0; i < runs->len; i++)
    {
      gsize size;
      const char *data = vc_text_of (runs->pdata[i], &size);
      g_autofree char *text = g_strndup (data, size);
      g_auto (GStrv) lines = g_strsplit (text, "\n", -1);
      for (char **line = lines; *line != NULL; line++)
        if (strstr (*line, name) != NULL && vc_code_defines (path, *line, name))
          return TRUE;
    }
  return FALSE;
}

/* The names that the removed @runs define, and that the rest of @file does not use. Another file
 * that gains such a name has probably gained that code, even if it was rewritten. */
static GStrv
names_only_in (const VcMergedFile *file, const GPtrArray *runs)
{
  g_autoptr (GHashTable) removed = words_new ();
  for (guint i = 0; i < runs->len; i++)
    add_words (runs->pdata[i], removed);
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  GHashTableIter each;
  g_hash_table_iter_init (&each, removed);
  for (gpointer word; g_hash_table_iter_next (&each, &word, NULL);)
    if (vc_is_project_name (word) && is_defined_in (file->path, runs, word)
        && vc_text_count_words (file->versions[VC_MERGE_STEP]->data, word) == 0)
      g_strv_builder_add (names, word);
  return g_strv_builder_end (names);
}

/* Sets *@found to a file that has gained what the step removes from @file. That is the search's
 * `words` if it has any, and else one of @runs. Reading every file would be too slow, so only new
 * files and those in the same folder are read. */
static gboolean
find_moved_lines (const Search *search, const VcMergedFile *file, const GPtrArray *runs,
                  char **found, GError **error)
{
  if (search->words == NULL
      && (has_gained (file->versions[VC_MERGE_STEP], file->versions[VC_MERGE_UPSTREAM], runs)
          || keeps_a_word (file, runs)))
    {
      *found = g_strdup (file->path);
      return TRUE;
    }
  g_autoptr (GPtrArray) likely
      = vc_files_related (search->base, search->tree, file->path, FALSE, error);
  if (likely == NULL)
    return FALSE;
  g_auto (GStrv) names = search->words == NULL ? names_only_in (file, runs) : NULL;
  for (guint i = 0; *found == NULL && i < likely->len; i++)
    {
      g_autoptr (VcFile) before = NULL;
      g_autoptr (VcFile) now = NULL;
      if (!vc_tree_read (search->base, likely->pdata[i], &before, error)
          || !vc_tree_read (search->tree, likely->pdata[i], &now, error))
        return FALSE;
      if (search->words != NULL
              ? has_gained_words (before, now, search->words)
              : has_gained (before, now, runs) || has_gained_words (before, now, names))
        *found = g_strdup (likely->pdata[i]);
    }
  return TRUE;
}

/* Does the step of @merge delete files and remove lines, and do nothing else? */
static gboolean
only_removes (const VcMerge *merge)
{
  for (guint i = 0; i < merge->files->len; i++)
    {
      const VcMergedFile *file = merge->files->pdata[i];
      if (file->versions[VC_MERGE_STEP] == NULL)
        continue;
      g_autoptr (GPtrArray) runs = vc_merged_file_removals (file);
      if (runs == NULL)
        return FALSE;
    }
  return TRUE;
}

/* The values that a `cmake` step removes, or the text that a `replace` takes out from inside a
 * line. NULL for any other step. */
static GStrv
removed_words (const VcStep *step, const VcMerge *merge)
{
  const VcNode *values = step->kind == VC_STEP_CMAKE ? vc_node_get (step->node, "remove") : NULL;
  if (values != NULL)
    return vc_node_texts (values);
  if (step->kind != VC_STEP_REPLACE || *vc_node_text (step->node, "new") != '\0'
      || only_removes (merge))
    return NULL;
  GStrv old = vc_node_texts (vc_node_get (step->node, "old"));
  g_strstrip (*old);
  return old;
}

static void
set_conflict (VcOutcome *outcome, const char *path, char *message)
{
  vc_outcome_set (outcome, VC_VERDICT_CONFLICT, message);
  g_ptr_array_set_size (outcome->files, 0);
  g_ptr_array_add (outcome->files, g_strdup (path));
}

gboolean
vc_series_check_removal (const VcSeries *series, const VcStep *step, VcOutcome *outcome,
                         GError **error)
{
  /* A value that leaves one Bazel target may well be in others. */
  const VcMerge *merge = outcome->merge;
  if (merge == NULL || step->kind == VC_STEP_BAZEL)
    return TRUE;
  g_auto (GStrv) words = removed_words (step, merge);
  if (words == NULL && (step->kind == VC_STEP_CMAKE || !only_removes (merge)))
    return TRUE;

  g_autoptr (GPtrArray) base_paths = vc_tree_list (series->base, "", error);
  g_autoptr (GPtrArray) paths = base_paths != NULL ? vc_tree_list (series->start, "", error) : NULL;
  if (paths == NULL)
    return FALSE;

  g_autoptr (GHashTable) new_names = g_hash_table_new (g_str_hash, g_str_equal);
  const Search search = { series->base, series->start, base_paths, words };
  for (guint i = paths->len; i-- > 0;)
    if (is_new (&search, paths->pdata[i]))
      g_hash_table_insert (new_names, (char *) vc_path_name (paths->pdata[i]), paths->pdata[i]);
  for (guint i = 0; i < merge->files->len && outcome->verdict == VC_VERDICT_UPSTREAMED; i++)
    {
      const VcMergedFile *file = merge->files->pdata[i];
      if (file->versions[VC_MERGE_STEP] == NULL)
        {
          /* The step deletes this file. Upstream may have moved it and changed it so much that no
           * rename was detected. */
          const char *namesake = g_hash_table_lookup (new_names, vc_path_name (file->source));
          if (namesake != NULL)
            set_conflict (
                outcome, namesake,
                g_strdup_printf ("%s is gone, but the new file %s may have come from there",
                                 file->source, namesake));
          continue;
        }
      g_autoptr (GPtrArray) runs = vc_merged_file_removals (file);
      g_autofree char *found = NULL;
      if ((words != NULL || runs->len > 0) && file->versions[VC_MERGE_UPSTREAM] != NULL
          && !find_moved_lines (&search, file, runs, &found, error))
        return FALSE;
      if (found != NULL)
        set_conflict (
            outcome, found,
            g_strdup_printf ("upstream has removed its text from %s, but has the like of it in %s",
                             file->source, found));
    }
  return TRUE;
}
