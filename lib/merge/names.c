/* A name is lost if some scope of the base had it, and upstream's version of that scope does not.
 * The scopes are a function, a file, and the other files that it can see. But the name may come
 * from a library, so that only counts if the base defined it, or if upstream has replaced it by
 * another. */
#include "merge/names.h"

#include "base/text.h"
#include "merge/align.h"
#include "merge/source.h"
#include "merge/words.h"

#include <string.h>

enum
{
  LONGEST_NAME = 200,
  LONGEST_FUNCTION = 3000, /* lines */
};

/* A set of names, as new strings. */
typedef GHashTable Names;

static Names *
names_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

/* A text in the base and in upstream. */
typedef struct
{
  const char *path;
  VcFile *base, *upstream;
} Scope;

/* The names of @wanted that @file has. */
static Names *
names_in (const VcFile *file, Names *wanted)
{
  Names *found = names_new ();
  gsize size = 0;
  const char *text = file != NULL ? vc_text_of (file->data, &size) : "";
  char name[LONGEST_NAME];
  for (gsize start, end = 0; g_hash_table_size (found) < g_hash_table_size (wanted)
                             && vc_next_name (text, size, &start, &end);)
    {
      if (end - start >= sizeof name)
        continue;
      memcpy (name, text + start, end - start);
      name[end - start] = '\0';
      /* A qualified name is also a use of its last part. */
      const char *colon = strrchr (name, ':');
      const char *const forms[] = { name, colon != NULL ? colon + 1 : NULL };
      for (gsize i = 0; i < G_N_ELEMENTS (forms) && forms[i] != NULL; i++)
        if (g_hash_table_contains (wanted, forms[i]))
          g_hash_table_insert (found, g_strdup (forms[i]), NULL);
    }
  return found;
}

static gboolean
is_in (gpointer name, G_GNUC_UNUSED gpointer value, gpointer names)
{
  return g_hash_table_contains (names, name);
}

static void
remove_those_in (Names *names, const VcFile *file)
{
  g_autoptr (GHashTable) found = names_in (file, names);
  g_hash_table_foreach_remove (names, is_in, found);
}

/* The names in @line that @other does not have, in order. */
static GPtrArray *
own_names (const char *line, const char *other)
{
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GBytes) text = g_bytes_new_static (other, strlen (other));
  for (gsize start, end = 0; vc_next_name (line, strlen (line), &start, &end);)
    {
      g_autofree char *name = g_strndup (line + start, end - start);
      if (vc_text_count_words (text, name) == 0)
        g_ptr_array_add (names, g_steal_pointer (&name));
    }
  return names;
}

/* What stands for @name in the line that @before became; NULL if that is not clear. */
static char *
replacement_in (const char *before, const char *after, const char *name)
{
  g_autoptr (GPtrArray) gone = own_names (before, after);
  g_autoptr (GPtrArray) come = own_names (after, before);
  guint index;
  return gone->len == come->len
                 && g_ptr_array_find_with_equal_func (gone, name, g_str_equal, &index)
             ? g_strdup (come->pdata[index])
             : NULL;
}

/* The new name that upstream has put for at least half of the uses of @name, or NULL. */
static char *
find_new_name (const Scope *scope, const char *name)
{
  g_autoptr (GArray) changes = vc_lines_align (scope->base, scope->upstream);
  g_autoptr (VcLines) base = vc_lines_new (scope->base);
  g_autoptr (VcLines) upstream = vc_lines_new (scope->upstream);
  g_autoptr (GHashTable) votes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  const char *best = NULL;
  guint most = 0;
  for (guint i = 0; i < changes->len; i++)
    {
      const VcLineChange *change = &g_array_index (changes, VcLineChange, i);
      if (vc_range_length (change->before) != 1 || vc_range_length (change->after) != 1)
        continue;
      g_autoptr (GPtrArray) before = vc_lines_texts (base, change->before);
      g_autoptr (GPtrArray) after = vc_lines_texts (upstream, change->after);
      char *other = strstr (before->pdata[0], name) != NULL
                        ? replacement_in (before->pdata[0], after->pdata[0], name)
                        : NULL;
      if (other == NULL)
        continue;
      guint count = GPOINTER_TO_UINT (g_hash_table_lookup (votes, other)) + 1;
      g_hash_table_replace (votes, other, GUINT_TO_POINTER (count));
      if (count > most)
        {
          most = count;
          best = other;
        }
    }
  gboolean is_clear = best != NULL && 2 * most >= vc_text_count_words (scope->base->data, name)
                      && vc_text_count_words (scope->base->data, best) == 0;
  return is_clear ? g_strdup (best) : NULL;
}

static gboolean
defines (const char *path, const VcFile *file, const char *name)
{
  g_autoptr (VcLines) lines = vc_lines_new (file);
  return vc_lines_define (path, lines, (VcLineRange){ 0, vc_lines_count (lines) }, name);
}

/* What it takes for a name that is gone to count as lost. */
typedef enum
{
  IF_DEFINED,
  IF_DEFINED_OR_REPLACED,
  IF_NOT_GIVEN, /* by the language or its tools */
} Evidence;

/* @names are not in upstream's version of @scope. Adds those that it has lost to @lost, each with
 * its new name or NULL. */
static void
add_lost (const Scope *scope, Names *names, Evidence evidence, Names *lost)
{
  g_autoptr (GHashTable) had = names_in (scope->base, names);
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, had);
  for (gpointer name; g_hash_table_iter_next (&iter, &name, NULL);)
    {
      gboolean is_defined = defines (scope->path, scope->base, name);
      if (g_hash_table_lookup (lost, name) != NULL || (evidence == IF_DEFINED && !is_defined))
        continue;
      if (!is_defined && !vc_is_project_name (name))
        continue;
      g_autofree char *other = find_new_name (scope, name);
      if (is_defined || other != NULL || evidence == IF_NOT_GIVEN)
        g_hash_table_insert (lost, g_strdup (name), g_steal_pointer (&other));
    }
}

typedef struct
{
  VcMerge *merge;
  VcTree *base, *tree;
  VcNameSearch search;
  GPtrArray *headers; /* the paths of all in @tree, once they are needed */
} Run;

/* One of the step's files, and the lines that the step gives it. */
typedef struct
{
  VcMergedFile *file;
  VcLines *result;
  GArray *hunks;       /* from upstream's version to the result */
  GHashTable *members; /* those that were looked for */
} Ours;

static gboolean
is_member (const char *line, gsize start)
{
  return start > 0 && (line[start - 1] == '.' || line[start - 1] == '>');
}

static void
add_used_names (const Ours *ours, VcLineRange range, gboolean with_members, Names *names)
{
  for (gsize i = range.start; i < range.end; i++)
    {
      gsize size;
      const char *line = vc_lines_at (ours->result, i, &size);
      size = vc_code_length (ours->file->path, line, size);
      for (gsize start, end = 0; vc_next_name (line, size, &start, &end);)
        if (with_members || !is_member (line, start))
          g_hash_table_insert (names, g_strndup (line + start, end - start), NULL);
    }
}

static VcFile *
slice (const VcLines *lines, VcLineRange range)
{
  return vc_file_new (VC_MODE_FILE, vc_lines_slice (lines, range));
}

/* The line of the base that is at or before upstream's @line. */
static gsize
line_in_base (const GArray *regions, gsize line)
{
  for (guint i = regions->len; i-- > 0;)
    {
      const VcLineRange *lines = g_array_index (regions, VcRegion, i).lines;
      if (lines[VC_MERGE_UPSTREAM].end <= line)
        return lines[VC_MERGE_BASE].end + (line - lines[VC_MERGE_UPSTREAM].end);
      if (lines[VC_MERGE_UPSTREAM].start <= line)
        return lines[VC_MERGE_BASE].start;
    }
  return line;
}

/* Adds the variables that the function around @hunk has lost. */
static void
add_lost_locals (const Ours *ours, const VcLineChange *hunk, VcLines *base, VcLines *upstream,
                 Names *lost)
{
  const VcMergedFile *file = ours->file;
  VcLineRange now = vc_function_around (upstream, hunk->before.start);
  VcLineRange then = vc_function_around (base, line_in_base (file->regions, hunk->before.start));
  if (vc_range_length (now) == 0
      || MAX (vc_range_length (now), vc_range_length (then)) > LONGEST_FUNCTION)
    return;
  g_autoptr (VcFile) old = slice (base, then);
  g_autoptr (VcFile) new = slice (upstream, now);
  g_autoptr (GHashTable) names = names_new ();
  g_autoptr (GHashTable) locals = names_new ();
  add_used_names (ours, hunk->after, FALSE, names);
  remove_those_in (names, new);
  add_lost (&(Scope){ file->path, old, new }, names, IF_DEFINED, locals);

  GHashTableIter iter;
  g_hash_table_iter_init (&iter, locals);
  for (gpointer name, other; g_hash_table_iter_next (&iter, &name, &other);)
    if (!vc_lines_define (file->path, ours->result,
                          vc_function_around (ours->result, hunk->after.start), name))
      g_hash_table_insert (lost, g_strdup (name), g_strdup (other));
}

/* Adds the members, as in `a->name`, that upstream's file has stopped using. Their struct is seldom
 * at hand. */
static void
add_lost_members (const Run *run, const Ours *ours, const VcLineChange *hunk, Names *lost)
{
  enum
  {
    MANY_USES = 4
  };
  VcFile *const *versions = ours->file->versions;
  g_autoptr (GBytes) bytes = vc_lines_slice (ours->result, hunk->after);
  gsize size;
  const char *text = vc_text_of (bytes, &size);
  for (gsize start, end = 0; vc_next_name (text, size, &start, &end);)
    {
      if (start < 2 || memcmp (text + start - 2, "->", 2) != 0)
        continue;
      g_autofree char *use = g_strndup (text + start - 2, end - start + 2);
      if (!g_hash_table_contains (lost, use + 2) && g_hash_table_add (ours->members, g_strdup (use))
          && vc_text_count_words (versions[VC_MERGE_UPSTREAM]->data, use) == 0
          && vc_text_count_words (versions[VC_MERGE_BASE]->data, use)
                 >= (run->search.is_wary ? 1 : MANY_USES))
        g_hash_table_insert (lost, g_strdup (use + 2), NULL);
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
add_lost_in_headers (const Run *run, const VcMergedFile *file, Names *names, Names *lost)
{
  const VcFile *ours = file->versions[VC_MERGE_STEP];
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  vc_add_included_paths (file->source, ours != NULL ? ours : file->result, paths);
  for (guint i = 0; i < paths->len && g_hash_table_size (names) > 0; i++)
    {
      g_autoptr (VcFile) base = read_text (run->base, paths->pdata[i]);
      g_autoptr (VcFile) upstream = base != NULL ? read_text (run->tree, paths->pdata[i]) : NULL;
      remove_those_in (names, upstream);
      if (!vc_file_equal (base, upstream))
        add_lost (&(Scope){ paths->pdata[i], base, upstream }, names, IF_DEFINED, lost);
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
remove_those_in_any_header (Run *run, Names *lost)
{
  if (run->headers == NULL && (run->headers = vc_tree_list (run->tree, "", NULL)) == NULL)
    return;
  for (guint i = 0; i < run->headers->len && g_hash_table_size (lost) > 0; i++)
    {
      const char *path = run->headers->pdata[i];
      g_autoptr (VcFile) header = is_header (path) ? read_text (run->tree, path) : NULL;
      if (header != NULL)
        g_hash_table_foreach_remove (lost, is_in_text, header->data);
    }
}

static gboolean
is_defined_by_step (gpointer name, G_GNUC_UNUSED gpointer value, gpointer merge)
{
  const GPtrArray *files = ((const VcMerge *) merge)->files;
  for (guint i = 0; i < files->len; i++)
    {
      const VcMergedFile *file = files->pdata[i];
      if (file->result != NULL && vc_file_has_lines (file->result)
          && defines (file->path, file->result, name))
        return TRUE;
    }
  return FALSE;
}

/* The names in the step's lines that the file, or one that it can see, has lost. */
static Names *
find_lost (Run *run, const Ours *ours)
{
  const VcMergedFile *file = ours->file;
  g_autoptr (GHashTable) names = names_new ();
  for (guint i = 0; i < ours->hunks->len; i++)
    add_used_names (ours, g_array_index (ours->hunks, VcLineChange, i).after, TRUE, names);
  remove_those_in (names, file->versions[VC_MERGE_UPSTREAM]);

  Names *lost = names_new ();
  gboolean is_c = vc_is_c_file (file->path);
  Evidence in_own_file = run->search.is_wary ? IF_NOT_GIVEN : IF_DEFINED_OR_REPLACED;
  for (guint i = 0; i < run->merge->files->len && g_hash_table_size (names) > 0; i++)
    {
      const VcMergedFile *other = run->merge->files->pdata[i];
      Scope scope
          = { other->path, other->versions[VC_MERGE_BASE], other->versions[VC_MERGE_UPSTREAM] };
      if (other->regions == NULL || (other != file && !(is_c && is_header (other->path))))
        continue;
      remove_those_in (names, scope.upstream);
      add_lost (&scope, names, other == file ? in_own_file : IF_DEFINED, lost);
    }
  if (is_c && run->search.in_headers)
    add_lost_in_headers (run, file, names, lost);
  g_hash_table_foreach_remove (lost, is_defined_by_step, run->merge);
  if (is_c && run->search.in_headers && g_hash_table_size (lost) > 0)
    remove_those_in_any_header (run, lost);
  return lost;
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

/* Puts the lines of @hunk with the new names, and adds a doubt for each lost name that is not yet
 * in
 * @said. Gives whether a name was replaced. */
static gboolean
put_renamed (const Run *run, const Ours *ours, const VcLineChange *hunk, Names *lost, Names *said,
             GString *out)
{
  gboolean any = FALSE;
  for (gsize i = hunk->after.start; i < hunk->after.end; i++)
    {
      gsize size, done = 0;
      const char *line = vc_lines_at (ours->result, i, &size);
      gsize length = vc_code_length (ours->file->path, line, size);
      for (gsize start, end = 0; vc_next_name (line, length, &start, &end);)
        {
          g_autofree char *name = g_strndup (line + start, end - start);
          gpointer other;
          if (!g_hash_table_lookup_extended (lost, name, NULL, &other))
            continue;
          if (g_hash_table_insert (said, g_strdup (name), NULL))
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

static void
copy_entry (gpointer name, gpointer other, gpointer names)
{
  g_hash_table_insert (names, g_strdup (name), g_strdup (other));
}

static gboolean
check_file (Run *run, VcMergedFile *file, GError **error)
{
  g_autoptr (VcLines) base = vc_lines_new (file->versions[VC_MERGE_BASE]);
  g_autoptr (VcLines) upstream = vc_lines_new (file->versions[VC_MERGE_UPSTREAM]);
  g_autoptr (VcLines) result = vc_lines_new (file->result);
  g_autoptr (GArray) hunks = vc_lines_compare (file->versions[VC_MERGE_UPSTREAM], file->result, 0);
  g_autoptr (GHashTable) members = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  const Ours ours = { file, result, hunks, members };
  g_autoptr (GHashTable) lost_in_file = find_lost (run, &ours);
  g_autoptr (GHashTable) said = names_new ();
  g_autoptr (GString) out = g_string_new (NULL);
  gboolean is_renamed = FALSE;
  gsize done = 0;
  for (guint i = 0; i < hunks->len; i++)
    {
      const VcLineChange *hunk = &g_array_index (hunks, VcLineChange, i);
      g_autoptr (GHashTable) lost = names_new ();
      g_hash_table_foreach (lost_in_file, copy_entry, lost);
      if (file->regions != NULL && file->versions[VC_MERGE_BASE] != NULL
          && vc_is_c_file (file->path))
        {
          add_lost_locals (&ours, hunk, base, upstream, lost);
          add_lost_members (run, &ours, hunk, lost);
        }
      vc_lines_append (result, (VcLineRange){ done, hunk->after.start }, out);
      is_renamed |= put_renamed (run, &ours, hunk, lost, said, out);
      done = hunk->after.end;
    }
  vc_lines_append (result, (VcLineRange){ done, vc_lines_count (result) }, out);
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
      if (file->result != NULL && vc_is_source_file (file->path) && vc_file_has_lines (file->result)
          && vc_file_has_lines (file->versions[VC_MERGE_UPSTREAM]))
        fine = check_file (&run, file, error);
    }
  g_clear_pointer (&run.headers, g_ptr_array_unref);
  return fine;
}

void
vc_names_want_headers (VcTree *tree)
{
  vc_tree_want (tree, "**/*.h");
  vc_tree_want (tree, "**/*.hpp");
}
