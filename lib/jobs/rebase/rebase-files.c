#include "jobs/rebase/rebase-files.h"

#include "base/file.h"
#include "base/path.h"
#include "patch/series-file.h"

#include <string.h>

struct VcRebaseFiles
{
  const VcRecipe *recipe;
  VcBatch *batch;
  GHashTable *users;    /* a file to the one step that reads it, or to "" for several */
  GHashTable *placed;   /* the paths of new patches */
  GHashTable *unlisted; /* a series file to the set of its lines that go */
};

static void
note_user (GHashTable *users, const char *path, const char *user)
{
  const char *known = path != NULL ? g_hash_table_lookup (users, path) : NULL;
  if (path != NULL)
    g_hash_table_insert (users, g_strdup (path),
                         g_strdup (known == NULL || strcmp (known, user) == 0 ? user : ""));
}

static void
note_users (GHashTable *users, const GPtrArray *variants)
{
  for (guint i = 0; i < variants->len; i++)
    {
      const VcRecipe *recipe = variants->pdata[i];
      for (guint j = 0; j < recipe->all_sources->len; j++)
        {
          const VcSource *source = recipe->all_sources->pdata[j];
          for (guint k = 0; k <= source->dependencies->len; k++)
            {
              const GPtrArray *steps
                  = k == 0 ? source->steps
                           : ((VcDependency *) source->dependencies->pdata[k - 1])->steps;
              for (guint n = 0; n < steps->len; n++)
                {
                  const VcStep *step = steps->pdata[n];
                  g_autofree char *user = g_strdup_printf ("%s %u %u %zu", step->node->file, j, k,
                                                           step->node->span.start);
                  note_user (users, step->kind == VC_STEP_PATCH ? step->subject : NULL, user);
                  note_user (users, step->series, user);
                }
            }
        }
    }
}

/* Recipes that `--as` made share patch files, and those of the others must go on working. */
static void
note_neighbours (GHashTable *users, const VcRecipe *recipe)
{
  g_autofree char *folder = g_path_get_dirname (recipe->path);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  for (const char *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      g_autoptr (GPtrArray) variants = g_regex_match_simple ("\\.(ya?ml|json)$", name, 0, 0)
                                               && strcmp (path, recipe->path) != 0
                                           ? vc_recipe_load_variants (path, NULL, NULL)
                                           : NULL;
      if (variants != NULL)
        note_users (users, variants);
    }
}

VcRebaseFiles *
vc_rebase_files_new (const VcRecipe *recipe, gboolean in_place, VcBatch *batch)
{
  VcRebaseFiles *files = g_new (VcRebaseFiles, 1);
  *files = (VcRebaseFiles){
    recipe, batch, g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
    g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
    g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_hash_table_unref)
  };
  /* It is loaded again, because the steps that --set leaves out have their say too. */
  g_autoptr (GPtrArray) variants
      = in_place ? vc_recipe_load_variants (recipe->path, NULL, NULL) : NULL;
  if (variants != NULL)
    {
      note_users (files->users, variants);
      note_neighbours (files->users, recipe);
    }
  return files;
}

void
vc_rebase_files_free (VcRebaseFiles *files)
{
  g_hash_table_unref (files->users);
  g_hash_table_unref (files->placed);
  g_hash_table_unref (files->unlisted);
  g_free (files);
}

gboolean
vc_rebase_files_own (const VcRebaseFiles *files, const VcStep *step, const char *path)
{
  const char *user = g_hash_table_lookup (files->users, path);
  return user != NULL && *user != '\0' && strcmp (step->node->file, files->recipe->path) == 0;
}

char *
vc_plain_name (const char *text, gsize length)
{
  return g_strcanon (g_strndup (text, length), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._+-", '_');
}

char *
vc_rebase_files_place (VcRebaseFiles *files, const char *patch_dir, const char *version,
                       const VcStep *step, GBytes *text)
{
  gboolean named = vc_node_get (step->node, "name") != NULL;
  g_autofree char *stem = vc_plain_name (vc_path_name (step->name),
                                         step->kind == VC_STEP_BACKPORT && !named ? 12 : 200);
  g_autofree char *name = step->kind == VC_STEP_PATCH && !named
                              ? g_strdup (vc_path_name (step->name))
                              : g_strconcat (stem, ".patch", NULL);
  /* A folder with just the name of the tag would be taken for the TARGET of later commands. */
  g_autofree char *plain = vc_plain_name (vc_path_name (version), 200);
  for (guint number = 1;; number++)
    {
      g_autofree char *folder = number > 1
                                    ? g_strdup_printf ("%s/for-%s-%u", patch_dir, plain, number)
                                    : g_strdup_printf ("%s/for-%s", patch_dir, plain);
      g_autofree char *path = g_build_filename (folder, name, NULL);
      g_autoptr (GBytes) there = vc_read_file (path, NULL);
      if (!g_file_test (folder, G_FILE_TEST_IS_REGULAR)
          && (there == NULL || g_bytes_equal (there, text))
          && g_hash_table_add (files->placed, g_strdup (path)))
        return g_steal_pointer (&path);
    }
}

void
vc_rebase_files_unlist (VcRebaseFiles *files, const VcStep *step)
{
  if (!g_hash_table_contains (files->unlisted, step->series))
    g_hash_table_insert (files->unlisted, step->series, g_hash_table_new (NULL, NULL));
  g_hash_table_add (g_hash_table_lookup (files->unlisted, step->series),
                    GUINT_TO_POINTER (step->series_line));
}

/* Takes the lines in the set @lines out of the series file at @path. */
static gboolean
shorten_series (VcBatch *batch, const char *path, GHashTable *lines, GError **error)
{
  g_autoptr (GBytes) text = vc_read_file (path, error);
  g_autoptr (GPtrArray) entries = text != NULL ? vc_series_parse (text, path, error) : NULL;
  g_autoptr (VcEdits) edits = vc_edits_new ();
  for (guint i = 0; entries != NULL && i < entries->len; i++)
    {
      const VcSeriesEntry *entry = entries->pdata[i];
      if (g_hash_table_contains (lines, GUINT_TO_POINTER (entry->line)))
        vc_edits_replace (edits, entry->span, "");
    }
  g_autoptr (GBytes) shorter = entries != NULL ? vc_edits_apply (edits, text, error) : NULL;
  if (shorter != NULL)
    vc_batch_put (batch, path, shorter);
  return shorter != NULL;
}

gboolean
vc_rebase_files_finish (VcRebaseFiles *files, GError **error)
{
  GHashTableIter series;
  gpointer path, lines;
  g_hash_table_iter_init (&series, files->unlisted);
  while (g_hash_table_iter_next (&series, &path, &lines))
    if (!shorten_series (files->batch, path, lines, error))
      return FALSE;
  return TRUE;
}
