#include "tree/stage.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "tree/cursor.h"
#include "tree/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct
{
  char *path;
  gboolean placed;    /* a new file is there */
  gboolean replaced;  /* what was there is in the staging folder, named by the move's number */
  gboolean set_aside; /* what was there is in the aside folder, under its path */
} Move;

struct VcStage
{
  char *root, *staging, *fresh;
  int staging_fd;
  char *aside_home, *aside_path; /* each NULL until it is needed */
  VcCursor tree, news, aside;
  GArray *moves;
  gboolean published;
};

typedef struct
{
  char text[16];
} Number;

static Number
number (guint value)
{
  Number name;
  g_snprintf (name.text, sizeof name.text, "%u", value);
  return name;
}

VcStage *
vc_stage_new (const char *root, const char *staging, GError **error)
{
  g_autoptr (VcStage) stage = g_new0 (VcStage, 1);
  stage->root = g_strdup (root);
  stage->staging = g_strdup (staging);
  stage->fresh = g_build_filename (staging, "new", NULL);
  stage->staging_fd = -1;
  stage->tree = stage->news = stage->aside = VC_CURSOR (-1);
  stage->moves = g_array_new (FALSE, FALSE, sizeof (Move));
  if (!vc_remove_all (staging, error) || !vc_make_folders (stage->fresh, error)
      || (stage->staging_fd = vc_open_root (staging, error)) < 0
      || (stage->news.root = vc_open_root (stage->fresh, error)) < 0)
    return NULL;
  return g_steal_pointer (&stage);
}

void
vc_stage_free (VcStage *stage)
{
  vc_cursor_clear (&stage->tree);
  vc_cursor_clear (&stage->news);
  vc_cursor_clear (&stage->aside);
  vc_close (&stage->aside.root);
  vc_close (&stage->tree.root);
  vc_close (&stage->news.root);
  vc_close (&stage->staging_fd);
  vc_remove_all (stage->staging, NULL);
  for (guint i = 0; i < stage->moves->len; i++)
    g_free (g_array_index (stage->moves, Move, i).path);
  g_array_unref (stage->moves);
  g_free (stage->root);
  g_free (stage->staging);
  g_free (stage->fresh);
  g_free (stage->aside_home);
  g_free (stage->aside_path);
  g_free (stage);
}

int
vc_stage_fd (const VcStage *stage)
{
  return stage->news.root;
}

const char *
vc_stage_path (const VcStage *stage)
{
  return stage->fresh;
}

void
vc_stage_set_aside_in (VcStage *stage, const char *folder)
{
  stage->aside_home = g_strdup (folder);
}

const char *
vc_stage_aside_path (const VcStage *stage)
{
  return stage->aside_path;
}

gboolean
vc_stage_publish (VcStage *stage, GError **error)
{
  g_autofree char *parent = g_path_get_dirname (stage->root);
  if (!vc_make_folders (parent, error))
    return FALSE;
  stage->published = rename (stage->fresh, stage->root) == 0;
  return stage->published || vc_fail_errno (error, "cannot make %s", stage->root);
}

/* Removes a folder that holds nothing but such folders. */
static gboolean
remove_hollow (int parent, const char *name)
{
  VC_AUTO_FD int fd = openat (parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  g_autoptr (GPtrArray) children = fd >= 0 ? vc_read_children (fd) : NULL;
  for (guint i = 0; children != NULL && i < children->len; i++)
    remove_hollow (fd, ((const VcChild *) children->pdata[i])->name);
  return unlinkat (parent, name, AT_REMOVEDIR) == 0;
}

static Move *
begin_move (VcStage *stage, const char *path, GError **error)
{
  if (stage->tree.root < 0 && (stage->tree.root = vc_open_root (stage->root, error)) < 0)
    return NULL;
  Move move = { .path = g_strdup (path) };
  g_array_append_val (stage->moves, move);
  return &g_array_index (stage->moves, Move, stage->moves->len - 1);
}

/* Moves a file to the staging folder, from which only an undo brings it back. */
static gboolean
retire (VcStage *stage, Move *move, int parent, const char *name)
{
  move->replaced
      = renameat (parent, name, stage->staging_fd, number (stage->moves->len - 1).text) == 0;
  return move->replaced;
}

/* The folder is named for the tree and the time, and git is told to pass over it. */
static gboolean
open_aside (VcStage *stage, GError **error)
{
  g_autofree char *ignore = g_build_filename (stage->aside_home, ".gitignore", NULL);
  if (!vc_write_file (ignore, "*\n", 2, error))
    return FALSE;
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autofree char *time = g_date_time_format (now, "%Y%m%d-%H%M%S");
  g_autofree char *root = g_canonicalize_filename (stage->root, NULL);
  for (guint count = 1; stage->aside_path == NULL; count++)
    {
      g_autofree char *path = g_strdup_printf ("%s/%.100s-%s-%u", stage->aside_home,
                                               vc_path_name (root), time, count);
      if (mkdir (path, 0777) == 0)
        stage->aside_path = g_steal_pointer (&path);
      else if (errno != EEXIST)
        return vc_fail_errno (error, "cannot make the folder %s", path);
    }
  return (stage->aside.root = vc_open_root (stage->aside_path, error)) >= 0;
}

static gboolean
fail_changed (const VcStage *stage, const char *path, GError **error)
{
  vc_error_set (error, VC_ERROR_REFUSED, "%s/%s was changed during this run", stage->root, path);
  vc_error_hint (error, "nothing was replaced; run the command again");
  return FALSE;
}

/* For what is at the move's path, and is not what was expected. */
static gboolean
set_aside (VcStage *stage, Move *move, int parent, GError **error)
{
  if (stage->aside_home == NULL)
    return fail_changed (stage, move->path, error);
  if (stage->aside.root < 0 && !open_aside (stage, error))
    return FALSE;
  const char *name = vc_path_name (move->path);
  int folder = vc_cursor_parent (&stage->aside, move->path, TRUE);
  move->set_aside = folder >= 0 && renameat (parent, name, folder, name) == 0;
  return move->set_aside
         || vc_fail_errno (error, "cannot set %s/%s aside", stage->root, move->path);
}

/* A file can be written between the look at it and the move. So the file that was retired is held
 * against that look, which is @old. */
static gboolean
check_retired (const VcStage *stage, const Move *move, const struct stat *old, GError **error)
{
  struct stat now;
  if (fstatat (stage->staging_fd, number (stage->moves->len - 1).text, &now, AT_SYMLINK_NOFOLLOW)
      != 0)
    return vc_fail_errno (error, "cannot look at %s/%s", stage->root, move->path);
  return (now.st_size == old->st_size && now.st_mtim.tv_sec == old->st_mtim.tv_sec
          && now.st_mtim.tv_nsec == old->st_mtim.tv_nsec)
         || fail_changed (stage, move->path, error);
}

gboolean
vc_stage_remove (VcStage *stage, const char *path, const VcEntry *expected, GError **error)
{
  Move *move = begin_move (stage, path, error);
  if (move == NULL)
    return FALSE;
  struct stat old;
  int parent = vc_cursor_parent (&stage->tree, path, FALSE);
  gboolean removed;
  if (parent < 0 || fstatat (parent, vc_path_name (path), &old, AT_SYMLINK_NOFOLLOW) != 0)
    removed = errno == ENOENT || vc_fail_errno (error, "cannot remove %s/%s", stage->root, path);
  else if (expected == NULL || !vc_entry_is_at (expected, parent, &old))
    removed = set_aside (stage, move, parent, error);
  else if (retire (stage, move, parent, vc_path_name (path)))
    removed = check_retired (stage, move, &old, error);
  else
    removed = vc_fail_errno (error, "cannot remove %s/%s", stage->root, path);
  if (removed)
    vc_cursor_prune (&stage->tree, path);
  return removed;
}

static void
hand_on_permissions (const struct stat *old, int source, const char *from)
{
  struct stat new;
  if (!S_ISREG (old->st_mode) || fstatat (source, from, &new, AT_SYMLINK_NOFOLLOW) != 0
      || !S_ISREG (new.st_mode) || ((old->st_mode ^ new.st_mode) & 0666) == 0)
    return;
  mode_t mode = old->st_mode & 0666;
  (void) fchmodat (source, from, (new.st_mode &S_IXUSR) ? mode | (mode & 0444) >> 2 : mode, 0);
}

/* Puts the new file @from of the folder @source in the place of the file that the move is for. */
static gboolean
replace (VcStage *stage, Move *move, int source, const char *from, int parent)
{
  const char *name = vc_path_name (move->path);
  /* Where the file system can do it, the path is never without a file. */
  if (vc_swap_files (source, from, parent, name))
    return retire (stage, move, source, from);
  return retire (stage, move, parent, name) && renameat (source, from, parent, name) == 0;
}

static gboolean
place (VcStage *stage, const char *from, const char *path, const VcEntry *expected,
       gboolean is_stamp, GError **error)
{
  Move *move = begin_move (stage, path, error);
  if (move == NULL)
    return FALSE;
  int source = vc_cursor_parent (&stage->news, from, FALSE);
  int parent = source >= 0 ? vc_cursor_parent (&stage->tree, path, TRUE) : -1;
  const char *name = vc_path_name (path);
  struct stat old;
  gboolean is_taken = parent >= 0 && fstatat (parent, name, &old, AT_SYMLINK_NOFOLLOW) == 0;
  if (!is_taken && (parent < 0 || errno != ENOENT))
    return vc_fail_errno (error, "cannot write %s/%s", stage->root, path);
  if (is_taken && S_ISDIR (old.st_mode))
    is_taken = !remove_hollow (parent, name);
  if (is_taken)
    hand_on_permissions (&old, source, vc_path_name (from));

  gboolean is_ours = is_taken && !S_ISDIR (old.st_mode)
                     && (is_stamp || (expected != NULL && vc_entry_is_at (expected, parent, &old)));
  if (is_taken && !is_ours && !set_aside (stage, move, parent, error))
    return FALSE;
  move->placed = is_ours ? replace (stage, move, source, vc_path_name (from), parent)
                         : vc_rename_to_new (source, vc_path_name (from), parent, name);
  if (!move->placed)
    return vc_fail_errno (error, "cannot write %s/%s", stage->root, path);
  return !is_ours || check_retired (stage, move, &old, error);
}

gboolean
vc_stage_place (VcStage *stage, const char *from, const char *path, const VcEntry *expected,
                GError **error)
{
  return place (stage, from, path, expected, FALSE, error);
}

gboolean
vc_stage_place_stamp (VcStage *stage, const char *from, GError **error)
{
  return place (stage, from, VC_STAMP_NAME, NULL, TRUE, error);
}

static gboolean
undo_move (VcStage *stage, guint index)
{
  const Move *move = &g_array_index (stage->moves, Move, index);
  const char *name = vc_path_name (move->path);
  int parent = vc_cursor_parent (&stage->tree, move->path, move->replaced || move->set_aside);
  if (move->replaced)
    return renameat (stage->staging_fd, number (index).text, parent, name) == 0;
  if (move->placed && unlinkat (parent, name, 0) != 0)
    return FALSE;
  if (move->set_aside)
    return renameat (vc_cursor_parent (&stage->aside, move->path, FALSE), name, parent, name) == 0;
  vc_cursor_prune (&stage->tree, move->path);
  return TRUE;
}

void
vc_stage_undo (VcStage *stage)
{
  if (stage->published)
    stage->published = rename (stage->root, stage->fresh) != 0;
  /* After a failure, earlier moves stay too, so a stamp that says "unfinished" remains true. */
  for (guint i = stage->moves->len; i > 0 && undo_move (stage, i - 1);)
    i--;
  if (stage->aside_path != NULL && remove_hollow (AT_FDCWD, stage->aside_path))
    g_clear_pointer (&stage->aside_path, g_free);
}
