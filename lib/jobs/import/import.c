#include "jobs/import/import.h"

#include "base/error.h"
#include "base/file.h"
#include "jobs/import/readers.h"

const char *const vc_import_settings[]
    = { "PYPI_SOURCE", "PYPI_LOWER_SOURCE", "CRAN_SOURCE", NULL };

typedef struct
{
  gboolean (*knows) (const char *path);
  gboolean (*read) (VcDraft *draft, const char *path, GError **error);
} Reader;

static const Reader readers[] = {
  { vc_easybuild_knows, vc_easybuild_read },
  { vc_vcpkg_knows, vc_vcpkg_read },
  { vc_registry_module_knows, vc_registry_module_read },
  { vc_debian_knows, vc_debian_read },
};

/* A folder is followed to its real place, since readers look beside it. */
static char *
absolute_path (const char *path)
{
  return g_file_test (path, G_FILE_TEST_IS_DIR) ? vc_real_path (path) : vc_recipe_absolute (path);
}

static const Reader *
find_reader (const char *path)
{
  for (gsize i = 0; i < G_N_ELEMENTS (readers); i++)
    if (readers[i].knows (path))
      return &readers[i];
  return NULL;
}

gboolean
vc_import_knows (const char *path)
{
  g_autofree char *absolute = absolute_path (path);
  return find_reader (absolute) != NULL;
}

static gboolean
read_package (VcDraft *draft, const char *path, GError **error)
{
  g_autofree char *absolute = absolute_path (path);
  if (!g_file_test (absolute, G_FILE_TEST_EXISTS))
    return vc_fail (error, VC_ERROR_INVALID, "there is no file or folder %s", path);
  const Reader *reader = find_reader (absolute);
  if (reader != NULL)
    return reader->read (draft, absolute, error);
  vc_error_set (error, VC_ERROR_INVALID, "%s is not a package of a known kind", path);
  if (vc_import_has (absolute, "debian/changelog"))
    vc_error_hint (error, "put upstream's .orig tarball beside it, as for dpkg-source");
  vc_error_hint (error, "give an easyconfig, a vcpkg port, a module of a Bazel registry, a Debian "
                        "source package or a git submodule; for a fork, add --ref and --base");
  return FALSE;
}

/* The text that @edit gives with @draft, and in *@recipe what that loads as. */
static GBytes *
finish (const VcDraft *draft, VcRecipeEdit *edit, const char *recipe_path, VcRecipe **recipe,
        GError **error)
{
  g_autoptr (GBytes) text = vc_draft_finish (draft, edit, error);
  if (text != NULL)
    *recipe = vc_recipe_load_text (recipe_path, text, draft->context->settings, error);
  if (*recipe != NULL)
    return g_steal_pointer (&text);
  vc_error_within (error, "the package gives no valid recipe");
  return NULL;
}

VcImport *
vc_import_read (const VcContext *context, const char *path, const char *recipe_path, GError **error)
{
  g_autoptr (VcRecipeEdit) edit = vc_recipe_edit_new_empty (recipe_path);
  g_autoptr (VcDraft) draft = vc_draft_new (context, recipe_path, edit);
  GBytes *text = read_package (draft, path, error) ? vc_draft_finish (draft, edit, error) : NULL;
  if (text == NULL)
    return NULL;
  VcImport *import = g_new (VcImport, 1);
  *import = (VcImport){ .name = g_strdup (vc_node_key (draft->sources, 0)->text),
                        .text = text,
                        .left_out = g_ptr_array_ref (draft->left_out),
                        .root = g_steal_pointer (&draft->root),
                        .scratch = g_steal_pointer (&draft->unpacked) };
  return import;
}

void
vc_import_free (VcImport *import)
{
  if (import->scratch != NULL)
    vc_remove_all (import->scratch, NULL);
  g_free (import->scratch);
  g_free (import->root);
  g_ptr_array_unref (import->left_out);
  g_bytes_unref (import->text);
  g_free (import->name);
  g_free (import);
}

static gboolean
read_any (VcDraft *draft, const VcImportOptions *options, GError **error)
{
  if (options->ref != NULL || options->base != NULL || options->origin != NULL)
    return vc_fork_read (draft, options, error);
  /* A submodule may well have a debian folder. */
  g_autofree char *absolute = absolute_path (options->path);
  if (vc_submodule_knows (absolute))
    return vc_submodule_read (draft, absolute, error);
  return read_package (draft, options->path, error);
}

/* Fails if @before has one of the draft's sources or options. */
static gboolean
check_names (const VcRecipe *before, const VcDraft *draft, GError **error)
{
  for (guint i = 0; i < vc_node_count (draft->sources); i++)
    {
      const char *name = vc_node_key (draft->sources, i)->text;
      const VcSource *source = vc_recipe_source (before, name, NULL);
      if (source != NULL)
        return vc_node_fail (source->node, error, "there is a source called \"%s\" already", name);
    }
  for (guint i = 0; i < vc_node_count (draft->options); i++)
    {
      const char *name = vc_node_key (draft->options, i)->text;
      if (g_hash_table_contains (before->options, name))
        return vc_fail_at (error, VC_ERROR_INVALID, before->path, 0,
                           "there is an option called \"%s\" already", name);
    }
  return TRUE;
}

static void
give_notices (const VcDraft *draft, const VcRecipe *recipe)
{
  VcProgress *progress = draft->context->progress;
  for (guint i = 0; i < draft->left_out->len; i++)
    vc_say (progress, VC_SAY_NOTICE, "left out: %s", (char *) draft->left_out->pdata[i]);
  g_autoptr (GPtrArray) folders = g_ptr_array_new_with_free_func (g_free);
  vc_recipe_add_own_folders (recipe, folders);
  if (draft->root != NULL && !vc_recipe_check_reads (recipe, folders, NULL))
    vc_say (progress, VC_SAY_NOTICE,
            "the recipe copies files from outside its project: use it with --allow-read %s",
            draft->root);
}

static void
narrow_to_draft (VcRecipe *recipe, const VcDraft *draft)
{
  g_autofree char **names = g_new0 (char *, vc_node_count (draft->sources) + 1);
  for (guint i = 0; i < vc_node_count (draft->sources); i++)
    names[i] = vc_node_key (draft->sources, i)->text;
  vc_recipe_narrow (recipe, names);
}

/* Writes @text to @path, where the recipe @before was found, or none. */
static gboolean
write_recipe (const VcDraft *draft, const char *path, const VcRecipe *before, GBytes *text,
              GError **error)
{
  g_autoptr (VcBatch) batch = vc_make_folders (draft->folder, error)
                                  ? vc_batch_begin (path, draft->context->progress, error)
                                  : NULL;
  if (batch == NULL)
    return FALSE;
  vc_batch_put (batch, path, text);
  g_autoptr (GBytes) now = vc_read_file (path, NULL);
  if (before != NULL ? now == NULL || !g_bytes_equal (now, before->text) : now != NULL)
    return vc_batch_refuse_edited (path, error);
  return vc_batch_commit (batch, error);
}

VcRecipe *
vc_import (const VcContext *context, const VcImportOptions *options, GPtrArray **left_out,
           GError **error)
{
  g_autofree char *path = vc_recipe_absolute (options->recipe);
  g_autoptr (VcRecipe) before = NULL;
  if (g_file_test (path, G_FILE_TEST_EXISTS)
      && (before = vc_recipe_load (path, context->settings, error)) == NULL)
    return NULL;
  g_autoptr (VcRecipeEdit) edit
      = before != NULL ? vc_recipe_edit_new (before, NULL, error) : vc_recipe_edit_new_empty (path);
  if (edit == NULL)
    return NULL;

  g_autoptr (VcDraft) draft = vc_draft_new (context, path, edit);
  draft->is_lasting = TRUE;
  if (!read_any (draft, options, error))
    return NULL;
  if (before != NULL && !check_names (before, draft, error))
    {
      vc_error_hint (error, "give another file with --recipe");
      return NULL;
    }
  g_autoptr (VcRecipe) recipe = NULL;
  g_autoptr (GBytes) text = finish (draft, edit, path, &recipe, error);
  if (text == NULL || !write_recipe (draft, path, before, text, error))
    return NULL;
  g_clear_pointer (&draft->unpacked, g_free);
  narrow_to_draft (recipe, draft);
  give_notices (draft, recipe);
  *left_out = g_ptr_array_ref (draft->left_out);
  return g_steal_pointer (&recipe);
}
