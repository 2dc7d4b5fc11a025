#include "merge/lost.h"

#include "base/text.h"
#include "merge/align.h"
#include "merge/source.h"

#include <string.h>

GHashTable *
vc_names_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

static GHashTable *
counts_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

static guint
count_of (GHashTable *counts, const char *key)
{
  return GPOINTER_TO_UINT (g_hash_table_lookup (counts, key));
}

static guint
count_up (GHashTable *counts, const char *key)
{
  guint count = count_of (counts, key) + 1;
  g_hash_table_insert (counts, g_strdup (key), GUINT_TO_POINTER (count));
  return count;
}

/* Maps each of the @wanted names that @file has to how often it has it. */
static GHashTable *
count_names (const VcFile *file, GHashTable *wanted)
{
  GHashTable *counts = counts_new ();
  gsize size = 0;
  const char *text
      = file != NULL && g_hash_table_size (wanted) > 0 ? vc_text_of (file->data, &size) : "";
  g_autoptr (GString) name = g_string_new (NULL);
  for (gsize start, end = 0; vc_next_name (text, size, &start, &end);)
    {
      g_string_append_len (g_string_truncate (name, 0), text + start, (gssize) (end - start));
      if (g_hash_table_contains (wanted, name->str))
        count_up (counts, name->str);
      /* A qualified name is also a use of its last part. */
      const char *colon = strrchr (name->str, ':');
      if (colon != NULL && g_hash_table_contains (wanted, colon + 1))
        count_up (counts, colon + 1);
    }
  return counts;
}

static gboolean
is_in (gpointer name, G_GNUC_UNUSED gpointer value, gpointer table)
{
  return g_hash_table_contains (table, name);
}

void
vc_names_remove_in (GHashTable *names, const VcFile *file)
{
  g_autoptr (GHashTable) found = count_names (file, names);
  g_hash_table_foreach_remove (names, is_in, found);
}

void
vc_names_remove_defined (GHashTable *names, const char *path, const VcLines *lines,
                         VcLineRange range)
{
  for (gsize i = range.start; i < range.end && g_hash_table_size (names) > 0; i++)
    {
      g_autofree char *code = vc_line_code (path, lines, i);
      gsize size = strlen (code);
      for (gsize start, end = 0; vc_next_name (code, size, &start, &end);)
        {
          g_autofree char *name = g_strndup (code + start, end - start);
          if (g_hash_table_contains (names, name) && vc_code_defines (path, code, name))
            g_hash_table_remove (names, name);
        }
    }
}

static void
add_key (gpointer key, G_GNUC_UNUSED gpointer value, gpointer names)
{
  g_hash_table_insert (names, g_strdup (key), NULL);
}

void
vc_names_keep_defined (GHashTable *names, const char *path, const VcLines *lines, VcLineRange range)
{
  g_autoptr (GHashTable) undefined = vc_names_new ();
  g_hash_table_foreach (names, add_key, undefined);
  vc_names_remove_defined (undefined, path, lines, range);
  g_hash_table_foreach_remove (names, is_in, undefined);
}

static GPtrArray *
names_of_line (const VcLines *lines, gsize index)
{
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  gsize size;
  const char *line = vc_lines_at (lines, index, &size);
  for (gsize start, end = 0; vc_next_name (line, size, &start, &end);)
    g_ptr_array_add (names, g_strndup (line + start, end - start));
  return names;
}

/* Those of @names that are not among @others, in order. They are borrowed. */
static GPtrArray *
own_names (const GPtrArray *names, const GPtrArray *others)
{
  g_autoptr (GHashTable) shared = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < others->len; i++)
    g_hash_table_add (shared, others->pdata[i]);
  GPtrArray *own = g_ptr_array_new ();
  for (guint i = 0; i < names->len; i++)
    if (!g_hash_table_contains (shared, names->pdata[i]))
      g_ptr_array_add (own, names->pdata[i]);
  return own;
}

/* Maps the names in @uses, which counts them in the base, to what upstream's edited lines have put
 * for at least half of their uses. */
static GHashTable *
find_replacements (const VcScope *scope, GHashTable *uses)
{
  g_autoptr (GArray) changes = vc_lines_align (scope->base, scope->upstream);
  g_autoptr (VcLines) base = vc_lines_new (scope->base);
  g_autoptr (VcLines) upstream = vc_lines_new (scope->upstream);
  g_autoptr (GHashTable) votes = counts_new ();
  GHashTable *replacements = vc_names_new ();
  for (guint i = 0; i < changes->len; i++)
    {
      const VcLineChange *change = &g_array_index (changes, VcLineChange, i);
      if (vc_range_length (change->before) != 1 || vc_range_length (change->after) != 1)
        continue;
      g_autoptr (GPtrArray) before = names_of_line (base, change->before.start);
      g_autoptr (GPtrArray) after = names_of_line (upstream, change->after.start);
      g_autoptr (GPtrArray) gone = own_names (before, after);
      g_autoptr (GPtrArray) come = own_names (after, before);
      for (guint j = 0; gone->len == come->len && j < gone->len; j++)
        {
          g_autofree char *pair = g_strjoin (" ", gone->pdata[j], come->pdata[j], NULL);
          guint needed = count_of (uses, gone->pdata[j]);
          if (needed > 0 && 2 * count_up (votes, pair) >= needed)
            g_hash_table_insert (replacements, g_strdup (gone->pdata[j]),
                                 g_strdup (come->pdata[j]));
        }
    }
  return replacements;
}

static void
add_value (G_GNUC_UNUSED gpointer key, gpointer value, gpointer names)
{
  g_hash_table_insert (names, g_strdup (value), NULL);
}

void
vc_names_add_lost (const VcScope *scope, GHashTable *names, VcEvidence evidence, GHashTable *lost)
{
  g_autoptr (GHashTable) uses = count_names (scope->base, names);
  if (g_hash_table_size (uses) == 0)
    return;
  g_autoptr (VcLines) base = vc_lines_new (scope->base);
  g_autoptr (GHashTable) undefined = vc_names_new ();
  g_hash_table_foreach (uses, add_key, undefined);
  vc_names_remove_defined (undefined, scope->path, base, (VcLineRange){ 0, vc_lines_count (base) });
  if (evidence == VC_IF_DEFINED && g_hash_table_size (undefined) == g_hash_table_size (uses))
    return;

  /* A name that the base had already is another thing, and no new name for this one. */
  g_autoptr (GHashTable) replacements = find_replacements (scope, uses);
  g_autoptr (GHashTable) new_names = vc_names_new ();
  g_hash_table_foreach (replacements, add_value, new_names);
  vc_names_remove_in (new_names, scope->base);

  GHashTableIter iter;
  g_hash_table_iter_init (&iter, uses);
  for (gpointer name; g_hash_table_iter_next (&iter, &name, NULL);)
    {
      const char *other = g_hash_table_lookup (replacements, name);
      if (other != NULL && !g_hash_table_contains (new_names, other))
        other = NULL;
      gboolean is_enough
          = evidence == VC_IF_NOT_GIVEN || (evidence == VC_IF_DEFINED_OR_REPLACED && other != NULL);
      gboolean is_lost
          = !g_hash_table_contains (undefined, name) || (is_enough && vc_is_project_name (name));
      if (is_lost && g_hash_table_lookup (lost, name) == NULL)
        g_hash_table_insert (lost, g_strdup (name), g_strdup (other));
    }
}
