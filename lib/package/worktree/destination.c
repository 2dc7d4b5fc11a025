#include "package/worktree/destination.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "store/lock.h"
#include "tree/output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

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

VcDestination *
vc_destination_find (const VcSource *source, const char *output, gboolean in_place, GError **error)
{
  g_autoptr (VcDestination) place = g_new0 (VcDestination, 1);
  place->in_place = in_place;
  if (in_place || strcmp (output, ".") == 0)
    place->root = g_strdup (in_place ? output : source->into);
  else
    place->root = g_build_filename (output, source->into, NULL);
  if ((!in_place && !check_way (output, source->into, error))
      || !vc_destination_refresh (place, error))
    return NULL;
  if (in_place && !place->exists)
    return vc_fail_null (error, VC_ERROR_INVALID, "--in-place: there is no folder %s", output);
  return g_steal_pointer (&place);
}

gboolean
vc_destination_refresh (VcDestination *place, GError **error)
{
  g_clear_pointer (&place->stamp, vc_stamp_free);
  place->exists = g_file_test (place->root, G_FILE_TEST_IS_DIR);
  g_autofree char *path = g_build_filename (place->root, VC_STAMP_NAME, NULL);
  VC_AUTO_FD int fd = open (path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0)
    return vc_errno_is_absent () || vc_fail_errno (error, "cannot read %s", path);
  g_autoptr (GBytes) bytes = vc_read_fd (fd, path, error);
  if (bytes == NULL)
    return FALSE;

  g_autoptr (GError) fault = NULL;
  place->stamp = vc_stamp_parse (bytes, &fault);
  if (fault == NULL || fault->code == VC_ERROR_REFUSED)
    return TRUE;
  vc_error_locate (&fault, path, 0);
  g_propagate_error (error, g_steal_pointer (&fault));
  return FALSE;
}

void
vc_destination_free (VcDestination *place)
{
  g_free (place->root);
  g_clear_pointer (&place->stamp, vc_stamp_free);
  g_free (place);
}

static char *
lock_folder (const VcDestination *place)
{
  return place->in_place ? g_strdup (place->root) : g_path_get_dirname (place->root);
}

static char *
staging_path (const VcDestination *place)
{
  g_autofree char *parent = g_path_get_dirname (place->root);
  struct stat outer, own;
  /* Files cannot be moved into a mount point from beside it. */
  if (place->in_place
      || (stat (parent, &outer) == 0 && stat (place->root, &own) == 0
          && outer.st_dev != own.st_dev))
    return g_build_filename (place->root, VC_STAGING_NAME, NULL);
  return g_strdup_printf ("%s/" VC_STAGING_NAME "-%s", parent, vc_path_name (place->root));
}

gboolean
vc_destination_has_litter (const VcDestination *place)
{
  g_autofree char *folder = lock_folder (place);
  g_autofree char *lock = g_build_filename (folder, VC_LOCK_NAME, NULL);
  g_autofree char *staging = staging_path (place);
  return access (lock, F_OK) == 0 || access (staging, F_OK) == 0;
}

VcStage *
vc_destination_stage (const VcDestination *place, GError **error)
{
  g_autofree char *staging = staging_path (place);
  return vc_stage_new (place->root, staging, error);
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
      /* A run that failed meanwhile has taken away the folders that it made. */
      if (tries == 3)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
    }
}

VcTurn *
vc_turn_take (const GPtrArray *places, VcProgress *progress, GError **error)
{
  g_autoptr (GPtrArray) folders = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < places->len; i++)
    g_ptr_array_add (folders, lock_folder (places->pdata[i]));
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
