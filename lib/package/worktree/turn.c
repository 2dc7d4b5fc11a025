/* The lock and the staging folder, with which a run changes a worktree. */
#include "package/worktree/worktree.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "store/lock.h"
#include "tree/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Must the staging folder lie inside the tree? It must for --in-place, and if the tree is a mount
 * point, since files cannot be renamed across that. */
static gboolean
keeps_all_inside (const VcWorktree *worktree)
{
  struct stat home, own;
  return worktree->kind == VC_WORKTREE_IN_PLACE
         || (stat (worktree->home, &home) == 0 && stat (worktree->root, &own) == 0
             && home.st_dev != own.st_dev);
}

static char *
staging_path (const VcWorktree *worktree)
{
  if (keeps_all_inside (worktree))
    return g_build_filename (worktree->root, VC_STAGING_NAME, NULL);
  /* The path of a nested tree has slashes, so its digest is used in the folder's name. */
  const char *below = vc_path_below (worktree->root, worktree->home);
  const char *path = below != NULL ? below : worktree->root;
  VcDigest digest = vc_digest_of (path, strlen (path));
  return g_strdup_printf ("%s/" VC_STAGING_NAME "-%s", worktree->home,
                          strchr (path, '/') != NULL ? vc_digest_hex (&digest).text : path);
}

gboolean
vc_worktree_has_litter (const VcWorktree *worktree)
{
  g_autofree char *lock = g_build_filename (worktree->home, VC_LOCK_NAME, NULL);
  g_autofree char *staging = staging_path (worktree);
  return access (lock, F_OK) == 0 || access (staging, F_OK) == 0;
}

VcStage *
vc_worktree_stage (const VcWorktree *worktree, GError **error)
{
  g_autofree char *staging = staging_path (worktree);
  return vc_stage_new (worktree->root, staging, error);
}

void
vc_worktree_set_aside (const VcWorktree *worktree, VcStage *stage)
{
  const char *folder = keeps_all_inside (worktree) ? worktree->root : worktree->home;
  g_autofree char *aside
      = vc_path_join (strcmp (folder, ".") != 0 ? folder : "", VC_DISCARDED_NAME);
  vc_stage_set_aside_in (stage, aside);
}

void
vc_worktree_keep_folders (const VcWorktree *worktree, const VcStamp *stamp)
{
  char *const *before = worktree->stamp != NULL ? worktree->stamp->folders : NULL;
  VC_AUTO_FD int root = vc_open_root (worktree->root, NULL);
  g_auto (VcCursor) cursor = VC_CURSOR (root);
  gsize count = stamp->folders != NULL ? g_strv_length (stamp->folders) : 0;
  for (char *const *old = before; root >= 0 && old != NULL && *old != NULL; old++)
    if (count == 0 || bsearch (old, stamp->folders, count, sizeof *old, vc_path_compare) == NULL)
      {
        g_autofree char *inside = g_strconcat (*old, "/", NULL);
        vc_cursor_prune (&cursor, inside);
      }
  for (gsize i = 0; root >= 0 && i < count; i++)
    mkdirat (vc_cursor_parent (&cursor, stamp->folders[i], TRUE), vc_path_name (stamp->folders[i]),
             0777);
}

gboolean
vc_stage_stamp (VcStage *stage, const VcStamp *stamp, const char *name, GError **error)
{
  g_autoptr (GBytes) bytes = vc_stamp_format (stamp);
  VcOutput output = { VC_CURSOR (vc_stage_fd (stage)), g_get_real_time () };
  VcEntry entry = { .path = name, .mode = VC_MODE_FILE, .size = g_bytes_get_size (bytes) };
  return vc_output_write (&output, &entry, g_bytes_get_data (bytes, NULL), error);
}

struct VcTurn
{
  GPtrArray *locks;
  GPtrArray *made; /* folders, outer ones first */
};

static gboolean
make_folder (VcTurn *turn, const char *path, GError **error)
{
  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    return TRUE;
  g_autofree char *parent = g_path_get_dirname (path);
  if (strcmp (parent, path) != 0 && !make_folder (turn, parent, error))
    return FALSE;
  if (mkdir (path, 0777) == 0)
    g_ptr_array_add (turn->made, g_strdup (path));
  else if (errno != EEXIST)
    return vc_fail_errno (error, "cannot make the folder %s", path);
  return TRUE;
}

static gboolean
lock_one (VcTurn *turn, const char *folder, VcProgress *progress, GError **error)
{
  g_autofree char *path = g_build_filename (folder, VC_LOCK_NAME, NULL);
  for (guint tries = 1;; tries++)
    {
      g_autoptr (GError) failure = NULL;
      VcLock *lock
          = make_folder (turn, folder, &failure) ? vc_lock_take (path, progress, &failure) : NULL;
      if (lock != NULL)
        {
          g_ptr_array_add (turn->locks, lock);
          return TRUE;
        }
      /* Another run may have failed meanwhile and removed the folder, so try again. */
      if (tries == 3)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
    }
}

VcTurn *
vc_turn_take (const GPtrArray *worktrees, VcProgress *progress, GError **error)
{
  g_autoptr (GPtrArray) folders = g_ptr_array_new ();
  for (guint i = 0; i < worktrees->len; i++)
    g_ptr_array_add (folders, ((const VcWorktree *) worktrees->pdata[i])->home);
  g_ptr_array_sort (folders, vc_path_compare); /* so that two runs cannot wait for each other */

  g_autoptr (VcTurn) turn = g_new (VcTurn, 1);
  turn->locks = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_lock_release);
  turn->made = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < folders->len; i++)
    if ((i == 0 || strcmp (folders->pdata[i - 1], folders->pdata[i]) != 0)
        && !lock_one (turn, folders->pdata[i], progress, error))
      return NULL;
  return g_steal_pointer (&turn);
}

void
vc_turn_end (VcTurn *turn)
{
  g_ptr_array_unref (turn->locks);
  for (guint i = turn->made->len; i-- > 0;)
    rmdir (turn->made->pdata[i]);
  g_ptr_array_unref (turn->made);
  g_free (turn);
}

gboolean
vc_worktree_lock (VcWorktree *worktree, GError **error)
{
  worktree->turn = vc_turn_take (&(GPtrArray){ (gpointer[]){ worktree }, 1 },
                                 worktree->context->progress, error);
  return worktree->turn != NULL && vc_worktree_refresh (worktree, error);
}
