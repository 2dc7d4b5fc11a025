/* A name is looked for in the function around the step's lines, in their file, and in the headers
 * that the file can see. */
#include "merge/names.h"

#include "base/text.h"
#include "merge/lost.h"
#include "merge/source.h"

#include <string.h>

enum
{
  LONGEST_FUNCTION = 3000, /* lines */
  MOST_MEMBERS = 200,      /* that are looked for in one file */
  MOST_HUNKS = 20,         /* that each get a search of their own, in one function or file */
  MANY_USES = 4,
};

typedef struct
{
  VcMerge *merge;
  VcTree *base, *tree;
  VcNameSearch search;
  GPtrArray *paths; /* all of @tree, once they are needed */
} Run;

/* One of the step's files, and the lines that the step gives it. */
typedef struct
{
  VcMergedFile *file;
  VcLines *base, *upstream, *result;
  GArray *hunks; /* from upstream's version to the result */

  /* The names in those lines that are lost: anywhere, after `->`, and in the function at hand. */
  GHashTable *lost, *lost_members, *lost_locals;
  GHashTable *said; /* those that have a doubt */
} Ours;

static void
ours_clear (Ours *ours)
{
  vc_lines_free (ours->base);
  vc_lines_free (ours->upstream);
  vc_lines_free (ours->result);
  g_array_unref (ours->hunks);
  g_hash_table_unref (ours->lost);
  g_hash_table_unref (ours->lost_members);
  g_hash_table_unref (ours->lost_locals);
  g_hash_table_unref (ours->said);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Ours, ours_clear)

static const VcLineChange *
hunk_at (const Ours *ours, guint index)
{
  return &g_array_index (ours->hunks, VcLineChange, index);
}

/* How a name is used, as bits. */
typedef enum
{
  PLAIN = 1 << 0,
  AFTER_DOT = 1 << 1,
  AFTER_ARROW = 1 << 2,
  ANY_USE = PLAIN | AFTER_DOT | AFTER_ARROW,
} Use;

static Use
use_at (const char *code, gsize start)
{
  if (start >= 2 && strncmp (code + start - 2, "->", 2) == 0)
    return AFTER_ARROW;
  return start >= 1 && code[start - 1] == '.' ? AFTER_DOT : PLAIN;
}

/* Adds the names that the lines in @range use in one of the ways in @uses to @names. */
static void
add_used (GHashTable *names, const char *path, const VcLines *lines, VcLineRange range, Use uses)
{
  for (gsize line = range.start; line < range.end; line++)
    {
      g_autofree char *code = vc_line_code (path, lines, line);
      gsize size = strlen (code);
      for (gsize start, end = 0; vc_next_name (code, size, &start, &end);)
        if ((use_at (code, start) & uses) != 0)
          g_hash_table_insert (names, g_strndup (code + start, end - start), NULL);
    }
}

/* The names that the hunks from @first up to @limit use in one of the ways in @uses. */
static GHashTable *
used_names (const Ours *ours, guint first, guint limit, Use uses)
{
  GHashTable *names = vc_names_new ();
  for (guint i = first; i < limit; i++)
    add_used (names, ours->file->path, ours->result, hunk_at (ours, i)->after, uses);
  return names;
}

/* The line of @side that is at or before upstream's @line. */
static gsize
line_in (VcMergeSide side, const GArray *regions, gsize line)
{
  guint above = 0;
  for (guint limit = regions->len; above < limit;)
    {
      guint middle = above + (limit - above) / 2;
      if (g_array_index (regions, VcRegion, middle).lines[VC_MERGE_UPSTREAM].start <= line)
        above = middle + 1;
      else
        limit = middle;
    }
  if (above == 0)
    return line;
  const VcLineRange *lines = g_array_index (regions, VcRegion, above - 1).lines;
  return lines[VC_MERGE_UPSTREAM].end <= line
             ? lines[side].end + (line - lines[VC_MERGE_UPSTREAM].end)
             : lines[side].start;
}

static VcFile *
slice (const VcLines *lines, VcLineRange range)
{
  return vc_file_new (VC_MODE_FILE, vc_lines_slice (lines, range));
}

/* Adds those of @names that the base defines in the lines @then, and that upstream's lines @now
 * lack. Takes over @names. */
static void
add_lost_locals (const Ours *ours, GHashTable *names, VcLineRange then, VcLineRange now)
{
  g_autoptr (VcFile) old = slice (ours->base, then);
  g_autoptr (VcFile) new = slice (ours->upstream, now);
  vc_names_remove_in (names, new);
  vc_names_add_lost (&(VcScope){ ours->file->path, old, new }, names, VC_IF_DEFINED,
                     ours->lost_locals);
  g_hash_table_unref (names);
}

/* Finds the variables that the function around the hunk at @first has lost. Gives the index of the
 * first hunk after that function. */
static guint
find_lost_locals (const Ours *ours, guint first)
{
  const VcMergedFile *file = ours->file;
  gsize line = hunk_at (ours, first)->before.start;
  g_hash_table_remove_all (ours->lost_locals);
  if (file->regions == NULL || !vc_is_c_file (file->path))
    return ours->hunks->len;
  VcLineRange now = vc_function_around (ours->upstream, line, LONGEST_FUNCTION);
  VcLineRange then = vc_function_around (ours->base, line_in (VC_MERGE_BASE, file->regions, line),
                                         LONGEST_FUNCTION);
  guint limit = first + 1;
  while (limit < ours->hunks->len && hunk_at (ours, limit)->before.start < now.end)
    limit++;
  if (vc_range_length (now) == 0)
    return limit;

  add_lost_locals (ours, used_names (ours, first, limit, PLAIN), then, now);
  /* A variable that is now declared further down is as good as gone. */
  for (guint i = first; i < MIN (limit, first + MOST_HUNKS); i++)
    {
      gsize start = hunk_at (ours, i)->before.start;
      gsize old_start = CLAMP (line_in (VC_MERGE_BASE, file->regions, start), then.start, then.end);
      add_lost_locals (ours, used_names (ours, i, i + 1, PLAIN),
                       (VcLineRange){ then.start, old_start }, (VcLineRange){ now.start, start });
    }
  for (guint i = first; i < limit; i++)
    vc_names_remove_defined (ours->lost_locals, file->path, ours->result, hunk_at (ours, i)->after);
  return limit;
}

/* Finds the members, as in `a->name`, that upstream's file has stopped using. Their struct is
 * seldom at hand. */
static void
find_lost_members (const Run *run, const Ours *ours)
{
  VcFile *const *versions = ours->file->versions;
  if (ours->file->regions == NULL || versions[VC_MERGE_BASE] == NULL)
    return;
  g_autoptr (GHashTable) members = used_names (ours, 0, ours->hunks->len, AFTER_ARROW);
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, members);
  gpointer name;
  for (guint i = 0; i < MOST_MEMBERS && g_hash_table_iter_next (&iter, &name, NULL); i++)
    {
      g_autofree char *use = g_strconcat ("->", name, NULL);
      if (vc_text_count_words (versions[VC_MERGE_UPSTREAM]->data, use) == 0
          && vc_text_count_words (versions[VC_MERGE_BASE]->data, use)
                 >= (run->search.is_wary ? 1 : MANY_USES))
        g_hash_table_insert (ours->lost_members, g_strdup (name), NULL);
    }
}

/* Errors are passed over: a file that is not to be had shows no name. */
static VcFile *
read_text (VcTree *tree, const char *path)
{
  g_autoptr (VcFile) file = NULL;
  vc_tree_read (tree, path, &file, NULL);
  return vc_file_has_lines (file) ? g_steal_pointer (&file) : NULL;
}

static void
add_lost_in_headers (const Run *run, const VcMergedFile *file, GHashTable *names, GHashTable *lost)
{
  const VcFile *ours = file->versions[VC_MERGE_STEP];
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  vc_add_included_paths (file->source, ours != NULL ? ours : file->result, paths);
  for (guint i = 0; i < paths->len && g_hash_table_size (names) > 0; i++)
    {
      g_autoptr (VcFile) base = read_text (run->base, paths->pdata[i]);
      g_autoptr (VcFile) upstream = base != NULL ? read_text (run->tree, paths->pdata[i]) : NULL;
      if (vc_file_equal (base, upstream))
        continue;
      vc_names_remove_in (names, upstream);
      vc_names_add_lost (&(VcScope){ paths->pdata[i], base, upstream }, names, VC_IF_DEFINED, lost);
    }
}

static gboolean
is_header (const char *path)
{
  return g_str_has_suffix (path, ".h") || g_str_has_suffix (path, ".hpp");
}

static gboolean
is_in_text (gpointer name, G_GNUC_UNUSED gpointer value, gpointer text)
{
  return vc_text_count_words (text, name) > 0;
}

/* A name that is in any header of upstream's has only moved. */
static void
remove_those_in_any_header (Run *run, GHashTable *lost)
{
  enum
  {
    FEW = 8 /* names, for which one search each is faster than reading every name */
  };
  if (run->paths == NULL && (run->paths = vc_tree_list (run->tree, "", NULL)) == NULL)
    return;
  for (guint i = 0; i < run->paths->len && g_hash_table_size (lost) > 0; i++)
    {
      const char *path = run->paths->pdata[i];
      g_autoptr (VcFile) header = is_header (path) ? read_text (run->tree, path) : NULL;
      if (g_hash_table_size (lost) > FEW)
        vc_names_remove_in (lost, header);
      else if (header != NULL)
        g_hash_table_foreach_remove (lost, is_in_text, header->data);
    }
}

static void
remove_those_defined_by_step (const VcMerge *merge, GHashTable *lost)
{
  for (guint i = 0; i < merge->files->len && g_hash_table_size (lost) > 0; i++)
    {
      const VcMergedFile *file = merge->files->pdata[i];
      g_autoptr (VcLines) lines
          = vc_lines_new (vc_file_has_lines (file->result) ? file->result : NULL);
      vc_names_remove_defined (lost, file->path, lines, (VcLineRange){ 0, vc_lines_count (lines) });
    }
}

/* Finds the names that the file, or one that it can see, has lost. */
static void
find_lost (Run *run, const Ours *ours)
{
  const VcMergedFile *file = ours->file;
  g_autoptr (GHashTable) names = used_names (ours, 0, ours->hunks->len, ANY_USE);
  vc_names_remove_in (names, file->versions[VC_MERGE_UPSTREAM]);

  gboolean is_c = vc_is_c_file (file->path);
  VcEvidence in_own_file = run->search.is_wary ? VC_IF_NOT_GIVEN : VC_IF_DEFINED_OR_REPLACED;
  for (guint i = 0; i < run->merge->files->len && g_hash_table_size (names) > 0; i++)
    {
      const VcMergedFile *other = run->merge->files->pdata[i];
      VcScope scope
          = { other->path, other->versions[VC_MERGE_BASE], other->versions[VC_MERGE_UPSTREAM] };
      if (other->regions == NULL || (other != file && !(is_c && is_header (other->path))))
        continue;
      if (other != file)
        vc_names_remove_in (names, scope.upstream);
      vc_names_add_lost (&scope, names, other == file ? in_own_file : VC_IF_DEFINED, ours->lost);
    }
  if (is_c && run->search.in_headers)
    add_lost_in_headers (run, file, names, ours->lost);
  remove_those_defined_by_step (run->merge, ours->lost);
  if (is_c && run->search.in_headers && g_hash_table_size (ours->lost) > 0)
    remove_those_in_any_header (run, ours->lost);
}

/* Is @name lost for this kind of use? Then sets *@new_name, perhaps to NULL. */
static gboolean
is_lost (const Ours *ours, const char *name, Use use, gpointer *new_name)
{
  if (g_hash_table_lookup_extended (ours->lost_locals, name, NULL, new_name))
    return use == PLAIN;
  return g_hash_table_lookup_extended (ours->lost, name, NULL, new_name)
         || (use == AFTER_ARROW
             && g_hash_table_lookup_extended (ours->lost_members, name, NULL, new_name));
}

static void
add_doubt (VcMerge *merge, const VcMergedFile *file, const VcLineChange *hunk, const char *name,
           const char *new_name)
{
  const char *rule = new_name != NULL ? "upstream changed a name" : "upstream removed a name";
  char *why = new_name != NULL
                  ? g_strdup_printf ("%s is now %s, in the step's lines too", name, new_name)
                  : g_strdup_printf ("the step's lines still use %s", name);
  vc_merge_doubt (merge, file->path, (guint) hunk->before.start + 1, rule, why)->name
      = g_strdup (name);
}

/* Puts the lines of @hunk with the new names, and adds a doubt for each lost name that has none.
 * Gives whether a name was replaced. */
static gboolean
put_renamed (const Run *run, const Ours *ours, const VcLineChange *hunk, GString *out)
{
  gboolean any = FALSE;
  for (gsize i = hunk->after.start; i < hunk->after.end; i++)
    {
      g_autofree char *code = vc_line_code (ours->file->path, ours->result, i);
      gsize size, length = strlen (code), done = 0;
      const char *line = vc_lines_at (ours->result, i, &size);
      for (gsize start, end = 0; vc_next_name (code, length, &start, &end);)
        {
          g_autofree char *name = g_strndup (code + start, end - start);
          gpointer other;
          if (!is_lost (ours, name, use_at (code, start), &other))
            continue;
          if (g_hash_table_insert (ours->said, g_strdup (name), NULL))
            add_doubt (run->merge, ours->file, hunk, name, other);
          if (other == NULL)
            continue;
          g_string_append (g_string_append_len (out, line + done, (gssize) (start - done)), other);
          done = end;
          any = TRUE;
        }
      g_string_append_len (out, line + done, (gssize) (size - done));
    }
  return any;
}

/* The function around @line if @is_local, and else the whole file. */
static VcLineRange
scope_at (const VcLines *lines, gsize line, gboolean is_local)
{
  return is_local ? vc_function_around (lines, line, LONGEST_FUNCTION)
                  : (VcLineRange){ 0, vc_lines_count (lines) };
}

/* The names that @hunk takes the definitions of, and that the step's version has no more use for.
 */
static GHashTable *
retired_names (const Ours *ours, const VcLineChange *hunk, gboolean is_local)
{
  const VcMergedFile *file = ours->file;
  GHashTable *names = vc_names_new ();
  add_used (names, file->path, ours->upstream, hunk->before, PLAIN);
  vc_names_keep_defined (names, file->path, ours->upstream, hunk->before);
  if (g_hash_table_size (names) == 0)
    return names;
  g_autoptr (VcLines) step = vc_lines_new (file->versions[VC_MERGE_STEP]);
  gsize line = line_in (VC_MERGE_STEP, file->regions, hunk->before.start);
  g_autoptr (VcFile) scope = slice (step, scope_at (step, line, is_local));
  vc_names_remove_in (names, scope);
  return names;
}

/* The other way round: the step takes out a name, and upstream has added a use of it. */
static void
find_retired_in_use (VcMerge *merge, const Ours *ours, const VcLineChange *hunk)
{
  const char *path = ours->file->path;
  gboolean is_local = vc_is_c_file (path)
                      && vc_range_length (scope_at (ours->result, hunk->after.start, TRUE)) > 0;
  g_autoptr (GHashTable) names = retired_names (ours, hunk, is_local);
  if (g_hash_table_size (names) == 0)
    return;
  VcLineRange scope = scope_at (ours->result, hunk->after.start, is_local);
  g_autoptr (GHashTable) used = vc_names_new ();
  add_used (used, path, ours->result, scope, PLAIN);
  vc_names_remove_defined (names, path, ours->result, scope);
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, names);
  for (gpointer name; g_hash_table_iter_next (&iter, &name, NULL);)
    if (g_hash_table_contains (used, name))
      vc_merge_doubt (merge, path, (guint) hunk->before.start + 1, "the step removes a name",
                      g_strdup_printf ("upstream's new lines use %s", (const char *) name));
}

static gboolean
check_file (Run *run, VcMergedFile *file, GError **error)
{
  g_auto (Ours) ours = { file,
                         vc_lines_new (file->versions[VC_MERGE_BASE]),
                         vc_lines_new (file->versions[VC_MERGE_UPSTREAM]),
                         vc_lines_new (file->result),
                         vc_lines_compare (file->versions[VC_MERGE_UPSTREAM], file->result, 0),
                         vc_names_new (),
                         vc_names_new (),
                         vc_names_new (),
                         vc_names_new () };
  find_lost (run, &ours);
  find_lost_members (run, &ours);
  g_autoptr (GString) out = g_string_new (NULL);
  gboolean is_renamed = FALSE;
  gsize done = 0;
  for (guint i = 0, next_function = 0; i < ours.hunks->len; i++)
    {
      const VcLineChange *hunk = hunk_at (&ours, i);
      if (i == next_function)
        next_function = find_lost_locals (&ours, i);
      if (file->regions != NULL && i < MOST_HUNKS && vc_declares_its_names (file->path))
        find_retired_in_use (run->merge, &ours, hunk);
      vc_lines_append (ours.result, (VcLineRange){ done, hunk->after.start }, out);
      is_renamed |= put_renamed (run, &ours, hunk, out);
      done = hunk->after.end;
    }
  vc_lines_append (ours.result, (VcLineRange){ done, vc_lines_count (ours.result) }, out);
  return !is_renamed
         || vc_merge_set_result (run->merge, run->tree, file,
                                 g_string_free_to_bytes (g_steal_pointer (&out)), error);
}

gboolean
vc_merge_check_names (VcMerge *merge, VcTree *base, VcTree *tree, VcNameSearch search,
                      GError **error)
{
  Run run = { merge, base, tree, search, NULL };
  gboolean fine = TRUE;
  for (guint i = 0; fine && i < merge->files->len; i++)
    {
      VcMergedFile *file = merge->files->pdata[i];
      /* If upstream has left the file alone, only a header can have lost a name. */
      gboolean may_lose = file->regions != NULL || vc_is_c_file (file->path);
      if (file->result != NULL && may_lose && vc_is_source_file (file->path)
          && vc_file_has_lines (file->result)
          && vc_file_has_lines (file->versions[VC_MERGE_UPSTREAM]))
        fine = check_file (&run, file, error);
    }
  g_clear_pointer (&run.paths, g_ptr_array_unref);
  return fine;
}

void
vc_names_want_headers (VcTree *tree)
{
  vc_tree_want (tree, "**/*.h");
  vc_tree_want (tree, "**/*.hpp");
}
