/* Where worktrees are. */
#include "package/worktree/worktree.h"

#include "base/between.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "package/worktree/records.h"

#include <errno.h>
#include <string.h>

static char *
below_output (const char *output, const char *path)
{
  return strcmp (output, ".") == 0 ? g_strdup (path) : g_build_filename (output, path, NULL);
}

char *
vc_source_folder (const VcSource *source, const char *output)
{
  return below_output (output, source->into);
}

/* The name is escaped as in a URL, and so is a leading dot. */
char *
vc_checkout_folder (const VcSource *source, const char *name, const char *output)
{
  g_autofree char *escaped = g_uri_escape_string (name, "+@", FALSE);
  g_autoptr (GString) part = g_string_new (escaped);
  if (*part->str == '.')
    g_string_replace (part, ".", "%2E", 1);
  g_autofree char *path
      = g_build_filename (VC_CHECKOUTS_NAME, source != NULL ? source->name : "", part->str, NULL);
  return below_output (output, path);
}

GStrv
vc_checkout_names (const VcSource *source, const char *output)
{
  g_autofree char *folder = vc_checkout_folder (source, "", output);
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

static gboolean
check_way (const char *output, const char *into, GError **error)
{
  for (const char *end = into; *end != '\0'; end += *end == '/')
    {
      end += strcspn (end, "/");
      g_autofree char *part = g_strndup (into, (gsize) (end - into));
      g_autofree char *path = g_build_filename (output, part, NULL);
      struct stat status;
      if (lstat (path, &status) != 0)
        return errno == ENOENT || vc_fail_errno (error, "cannot look at %s", path);
      if (S_ISLNK (status.st_mode))
        {
          vc_error_set (error, VC_ERROR_REFUSED,
                        "%s is a symlink, which could lead outside the output folder", path);
          vc_error_hint (error, "name the real folder with -o");
          return FALSE;
        }
      if (!S_ISDIR (status.st_mode))
        {
          vc_error_set (error, VC_ERROR_REFUSED, "%s is a file, where a folder must go", path);
          vc_error_hint (error, "move it, or change `into`");
          return FALSE;
        }
    }
  return TRUE;
}

gboolean
vc_worktree_refresh (VcWorktree *worktree, GError **error)
{
  g_clear_pointer (&worktree->stamp, vc_stamp_free);
  worktree->exists = g_file_test (worktree->root, G_FILE_TEST_IS_DIR);
  if (!vc_stamp_read (worktree->root, &worktree->stamp, error))
    return FALSE;
  if (worktree->stamp != NULL)
    vc_stamp_recall (worktree->context->cache, worktree->stamp);
  return TRUE;
}

VcWorktree *
vc_worktree_at (const VcContext *context, const char *root, GError **error)
{
  g_autoptr (VcWorktree) worktree = g_new0 (VcWorktree, 1);
  worktree->context = context;
  worktree->root = g_strdup (root);
  if (!vc_worktree_refresh (worktree, error))
    return NULL;
  if (worktree->stamp != NULL)
    worktree->ignore = g_strdupv (worktree->stamp->ignore);
  return g_steal_pointer (&worktree);
}

/* The stamp has the stand-in's path relative to the tree, so that the two can be moved together. */
static void
note_stand_in (const VcWorktree *worktree, const char *path)
{
  g_autofree char *root = vc_real_path (worktree->root);
  g_autofree char *real = vc_real_path (path);
  g_free (worktree->wanted->stand_in_path);
  worktree->wanted->stand_in_path = vc_path_between (root, real);
}

VcWorktree *
vc_worktree_of_source (const VcContext *context, const VcSource *source, const char *output,
                       gboolean in_place, GError **error)
{
  g_autofree char *root = in_place ? g_strdup (output) : vc_source_folder (source, output);
  if (!in_place && !check_way (output, source->into, error))
    return NULL;
  g_autoptr (VcWorktree) worktree = vc_worktree_at (context, root, error);
  if (worktree == NULL)
    return NULL;
  if (in_place && !worktree->exists)
    return vc_fail_null (error, VC_ERROR_INVALID, "--in-place: there is no folder %s", output);

  /* A nested tree has its lock and staging folder beside the outermost tree, and not inside
   * that. */
  g_autofree char *outermost = below_output (output, source->outermost);
  worktree->kind = in_place ? VC_WORKTREE_IN_PLACE : VC_WORKTREE_SOURCE;
  worktree->home = in_place ? g_strdup (root) : g_path_get_dirname (outermost);
  g_strfreev (worktree->ignore);
  worktree->ignore = g_strdupv (source->ignore);
  worktree->package = vc_package_of_source (context, source);
  worktree->pin = worktree->package->pin;
  if ((worktree->wanted = vc_stamp_for (context, source, error)) == NULL)
    return NULL;
  if (worktree->pin->stand_in != NULL)
    note_stand_in (worktree, worktree->pin->stand_in);
  return g_steal_pointer (&worktree);
}

VcWorktree *
vc_worktree_of_dependency (VcPackage *package, const char *output, GError **error)
{
  g_autofree char *root = vc_checkout_folder (package->source, package->name, output);
  VcWorktree *worktree = vc_worktree_at (package->context, root, error);
  if (worktree == NULL)
    return NULL;
  worktree->kind = VC_WORKTREE_CHECKOUT;
  worktree->home = g_path_get_dirname (root);
  worktree->package = vc_package_ref (package);
  worktree->pin = package->pin;
  worktree->wanted = vc_stamp_new ();
  if (package->parent == NULL)
    return worktree;
  worktree->parent = vc_package_ref (package->parent);
  worktree->wanted->recipe = g_strdup (package->source->recipe->place);
  return worktree;
}

void
vc_worktree_accept_origin (VcWorktree *worktree)
{
  const VcStamp *stamp = worktree->stamp;
  VcStamp *wanted = worktree->wanted;
  if (stamp == NULL || stamp->from == VC_MADE_FROM_PIN || wanted->from != VC_MADE_FROM_PIN)
    return;
  worktree->pin = NULL;
  wanted->from = stamp->from;
  wanted->stand_in = stamp->stand_in;
  if (stamp->stand_in_path == NULL)
    return;
  g_autofree char *root = vc_real_path (worktree->root);
  g_autofree char *path = g_canonicalize_filename (stamp->stand_in_path, root);
  note_stand_in (worktree, path);
}

void
vc_worktree_free (VcWorktree *worktree)
{
  g_clear_pointer (&worktree->result, vc_overlay_unref);
  g_clear_pointer (&worktree->changes, g_ptr_array_unref);
  g_clear_pointer (&worktree->result_files, vc_manifest_unref);
  g_clear_pointer (&worktree->wanted, vc_stamp_free);
  g_clear_pointer (&worktree->origin, vc_tree_unref);
  g_clear_pointer (&worktree->package, vc_package_unref);
  g_clear_pointer (&worktree->parent, vc_package_unref);
  g_clear_pointer (&worktree->origin_files, vc_manifest_unref);
  g_clear_pointer (&worktree->made, vc_manifest_unref);
  vc_scan_clear (&worktree->disk);
  g_clear_pointer (&worktree->turn, vc_turn_end);
  g_clear_pointer (&worktree->stamp, vc_stamp_free);
  g_strfreev (worktree->ignore);
  g_free (worktree->home);
  g_free (worktree->root);
  g_free (worktree);
}
