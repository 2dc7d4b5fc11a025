#include "jobs/edit/checkout.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "package/dependencies.h"
#include "package/worktree/work.h"
#include "tree/folder.h"
#include "tree/scan.h"
#include "tree/stage.h"
#include "tree/writer.h"

#include <string.h>

/* The name is escaped as in a URL, and so is a leading dot. */
static char *
folder_of (const VcSource *source, const char *name, const char *output)
{
  g_autofree char *escaped = g_uri_escape_string (name, "+@", FALSE);
  g_autoptr (GString) part = g_string_new (escaped);
  if (*part->str == '.')
    g_string_replace (part, ".", "%2E", 1);
  return g_build_filename (strcmp (output, ".") == 0 ? "" : output, VC_CHECKOUTS_NAME, source->name,
                           part->str, NULL);
}

/* Names that start with a dot are free for the lock and the staging folder. */
static char *
beside (const VcCheckout *checkout, const char *ending)
{
  g_autofree char *parent = g_path_get_dirname (checkout->folder);
  return g_strconcat (parent, "/.", vc_path_name (checkout->folder), ending, NULL);
}

GStrv
vc_checkout_names (const VcSource *source, const char *output)
{
  g_autofree char *folder = folder_of (source, "", output);
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);
  GPtrArray *names = g_ptr_array_new ();
  for (const char *entry; entries != NULL && (entry = g_dir_read_name (entries)) != NULL;)
    {
      g_autofree char *mark = g_build_filename (folder, entry, VC_STAMP_NAME, NULL);
      char *name
          = g_file_test (mark, G_FILE_TEST_EXISTS) ? g_uri_unescape_string (entry, "") : NULL;
      if (name != NULL)
        g_ptr_array_add (names, name);
    }
  g_ptr_array_sort (names, vc_path_compare);
  g_ptr_array_add (names, NULL);
  return (GStrv) g_ptr_array_free (names, FALSE);
}

void
vc_checkout_free (VcCheckout *checkout)
{
  g_clear_pointer (&checkout->lock, vc_lock_release);
  g_clear_pointer (&checkout->expected, vc_manifest_unref);
  g_clear_pointer (&checkout->result, vc_overlay_unref);
  g_clear_pointer (&checkout->package, vc_package_unref);
  vc_package_unref (checkout->source);
  g_free (checkout->folder);
  g_free (checkout);
}

/* With @folder -1 it only lists the files. */
static VcManifest *
write_result (const VcCheckout *checkout, int folder, GError **error)
{
  g_autoptr (VcWriter) writer = vc_writer_new (folder, g_get_real_time (), checkout->context->jobs);
  if (!vc_tree_write_out (vc_overlay_tree (checkout->result), writer, error))
    return NULL;
  return vc_writer_finish (writer, error);
}

/* The package for the dependency @name, as the source's steps leave it. */
static VcPackage *
find_child (VcPackage *source, const char *name, GError **error)
{
  vc_deps_want (source->pin->tree);
  g_auto (VcSeries) series = { .package = source };
  if (!vc_series_run (&series, error))
    return NULL;
  g_autoptr (VcDependencies) dependencies = vc_dependencies_new (&series, series.result, error);
  g_autoptr (GPtrArray) children
      = dependencies != NULL ? vc_dependencies_locate (dependencies, name, error) : NULL;
  return children != NULL ? vc_package_ref (children->pdata[0]) : NULL;
}

static VcCheckout *
open_on (VcPackage *package, const char *output, GError **error)
{
  g_autoptr (VcCheckout) checkout = g_new0 (VcCheckout, 1);
  checkout->context = package->context;
  checkout->source = vc_package_ref (package->parent);
  checkout->package = vc_package_ref (package);
  checkout->folder = folder_of (package->source, package->name, output);

  vc_tree_want (package->pin->tree, "**");
  g_auto (VcSeries) series = { .package = package };
  if (!vc_series_run (&series, error))
    return NULL;
  checkout->result = g_steal_pointer (&series.result);

  g_autofree char *parent = g_path_get_dirname (checkout->folder);
  g_autofree char *lock = beside (checkout, ".lock");
  if ((checkout->expected = write_result (checkout, -1, error)) == NULL
      || !vc_make_folders (parent, error)
      || (checkout->lock = vc_lock_take (lock, package->context->progress, error)) == NULL)
    return NULL;
  return g_steal_pointer (&checkout);
}

VcCheckout *
vc_checkout_open (VcPackage *source, const char *name, const char *output, GError **error)
{
  g_autoptr (VcPackage) package = find_child (source, name, error);
  return package != NULL ? open_on (package, output, error) : NULL;
}

static char *
mark_for (const VcManifest *files)
{
  VcDigest digest = vc_manifest_digest (files, NULL);
  return g_strdup_printf ("checkout 1 %s\n", vc_digest_hex (&digest).text);
}

static gboolean
is_marked_as (const VcCheckout *checkout, const VcManifest *files)
{
  g_autofree char *path = g_build_filename (checkout->folder, VC_STAMP_NAME, NULL);
  g_autoptr (GBytes) stored = vc_read_file (path, NULL);
  g_autofree char *mark = mark_for (files);
  return stored != NULL && strcmp (g_bytes_get_data (stored, NULL), mark) == 0;
}

void
vc_checkout_mark (const VcCheckout *checkout, const GPtrArray *saved, VcBatch *batch)
{
  g_autoptr (VcManifest) files = vc_manifest_change (checkout->expected, saved);
  g_autofree char *path = g_build_filename (checkout->folder, VC_STAMP_NAME, NULL);
  char *mark = mark_for (files);
  g_autoptr (GBytes) text = g_bytes_new_take (mark, strlen (mark));
  vc_batch_put (batch, path, text);
}

static VcManifest *
scan_files (const VcCheckout *checkout, GError **error)
{
  g_auto (VcScan) scan = { 0 };
  g_autoptr (VcManifest) files = vc_manifest_new ();
  const VcScanOptions options = { files, .hash_others = TRUE, .jobs = checkout->context->jobs };
  if (!vc_scan (checkout->folder, &options, &scan, error))
    return NULL;
  for (guint i = 0; i < scan.files->entries->len; i++)
    if (vc_manifest_at (scan.files, i)->mode != VC_MODE_OTHER)
      vc_manifest_add (files, vc_manifest_at (scan.files, i));
  return g_steal_pointer (&files);
}

/* VcChanges from the result to the folder's @files, or with @back the other way. */
static GPtrArray *
compare (const VcCheckout *checkout, const VcManifest *files, gboolean back, GError **error)
{
  g_autoptr (GPtrArray) changes = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free);
  g_autoptr (VcTree) folder = vc_folder_tree_new (checkout->folder, error);
  if (folder == NULL)
    return NULL;
  for (VcJoin join = { .of = { checkout->expected, files } }; vc_join_next (&join);)
    {
      g_autoptr (VcFile) given = NULL;
      g_autoptr (VcFile) there = NULL;
      if (vc_entry_equal (join.entry[0], join.entry[1]))
        continue;
      if (!vc_tree_read (vc_overlay_tree (checkout->result), join.path, &given, error)
          || !vc_tree_read (folder, join.path, &there, error))
        return NULL;
      g_ptr_array_add (changes,
                       vc_change_new (join.path, back ? there : given, back ? given : there));
    }
  return g_steal_pointer (&changes);
}

static GPtrArray *
edits_in (const VcCheckout *checkout, const VcManifest *files, GError **error)
{
  gboolean untouched = is_marked_as (checkout, files);
  g_autoptr (GPtrArray) edits
      = compare (checkout, untouched ? checkout->expected : files, FALSE, error);
  if (edits != NULL && edits->len > 0 && !is_marked_as (checkout, checkout->expected))
    {
      vc_error_set (error, VC_ERROR_REFUSED,
                    "%s has edits, and is not a checkout of what the recipe gives now",
                    checkout->folder);
      vc_error_hint (error, "put the recipe back as it was and `vendorctl save`, or drop the edits "
                            "with `vendorctl edit --force`");
      return NULL;
    }
  return g_steal_pointer (&edits);
}

GPtrArray *
vc_checkout_edits (const VcCheckout *checkout, GError **error)
{
  g_autoptr (VcManifest) files = scan_files (checkout, error);
  return files != NULL ? edits_in (checkout, files, error) : NULL;
}

static gboolean
write_mark (const VcCheckout *checkout, const char *folder, GError **error)
{
  g_autofree char *path = g_build_filename (folder, VC_STAMP_NAME, NULL);
  g_autofree char *mark = mark_for (checkout->expected);
  return vc_write_file (path, mark, strlen (mark), error);
}

static gboolean
make_folder (const VcCheckout *checkout, GError **error)
{
  g_autofree char *staging = beside (checkout, ".staging");
  g_autoptr (VcStage) stage = vc_stage_new (checkout->folder, staging, error);
  g_autoptr (VcManifest) files = stage ? write_result (checkout, vc_stage_fd (stage), error) : NULL;
  return files != NULL && write_mark (checkout, vc_stage_path (stage), error)
         && vc_stage_publish (stage, error);
}

static gboolean
update_folder (const VcCheckout *checkout, gboolean force, GError **error)
{
  g_autoptr (VcManifest) files = scan_files (checkout, error);
  g_autoptr (GPtrArray) edits = files != NULL && !force ? edits_in (checkout, files, error) : NULL;
  if (files == NULL || (edits == NULL && !force))
    return FALSE;
  if (edits != NULL && edits->len > 0)
    {
      vc_say (checkout->context->progress, VC_SAY_NOTICE,
              "%s keeps the edits that it has; --force drops them", checkout->folder);
      return TRUE;
    }
  g_autoptr (GPtrArray) changes = compare (checkout, files, TRUE, error);
  return changes != NULL && vc_folder_change (checkout->folder, changes, error)
         && write_mark (checkout, checkout->folder, error);
}

/* The dependency @name of the one among @sources (VcPackages) that declares it. */
static VcPackage *
find_among (const GPtrArray *sources, const char *name, GError **error)
{
  g_autoptr (VcPackage) found = NULL;
  g_autoptr (GError) unknown = NULL;
  for (guint i = 0; i < sources->len; i++)
    {
      VcPackage *source = sources->pdata[i];
      g_autoptr (GError) problem = NULL;
      g_autoptr (VcPackage) child = find_child (source, name, &problem);
      if (child == NULL && !g_error_matches (problem, VC_ERROR, VC_ERROR_INVALID))
        {
          g_propagate_error (error, g_steal_pointer (&problem));
          return NULL;
        }
      if (child != NULL && found != NULL)
        {
          vc_error_set (error, VC_ERROR_INVALID, "both %s and %s download %s", found->source->name,
                        source->name, name);
          vc_error_hint (error, "choose one with --only");
          return NULL;
        }
      if (child != NULL)
        found = g_steal_pointer (&child);
      else if (sources->len > 1)
        vc_error_within (&problem, "%s", source->name);
      vc_error_collect (&unknown, g_steal_pointer (&problem));
    }
  if (found == NULL)
    g_propagate_error (error, g_steal_pointer (&unknown));
  return g_steal_pointer (&found);
}

char *
vc_checkout_make (const VcContext *context, const VcRecipe *recipe, const char *name,
                  const char *output, gboolean force, GError **error)
{
  g_autoptr (GPtrArray) sources = g_ptr_array_new ();
  g_autoptr (GPtrArray) recipes = vc_work_sources (context, recipe, output, FALSE, sources, error);
  if (recipes == NULL)
    return NULL;
  g_autoptr (GPtrArray) packages = vc_packages_of_sources (context, sources);
  g_autoptr (VcPackage) package = find_among (packages, name, error);
  g_autoptr (VcCheckout) checkout = package != NULL ? open_on (package, output, error) : NULL;
  if (checkout == NULL)
    return NULL;
  gboolean done = g_file_test (checkout->folder, G_FILE_TEST_EXISTS)
                      ? update_folder (checkout, force, error)
                      : make_folder (checkout, error);
  return done ? g_strdup (checkout->folder) : NULL;
}
