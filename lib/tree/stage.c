#include "tree/stage.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "tree/cursor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct
{
  char *path;
  gboolean placed;   /* a new file is there */
  gboolean replaced; /* what was there is in the staging folder, named by the move's number */
} Move;

struct VcStage
{
  char *root, *staging, *fresh;
  int staging_fd;
  VcCursor tree, news;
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
  stage->tree = stage->news = VC_CURSOR (-1);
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

gboolean
vc_stage_publish (VcStage *stage, GError **error)
{
  stage->published = rename (stage->fresh, stage->root) == 0;
  return stage->published || vc_fail_errno (error, "cannot make %s", stage->root);
}

/* Removes the folders above @path that are empty. */
static void
prune (VcStage *stage, const char *path)
{
  g_autofree char *folder = g_strdup (path);
  for (char *slash; (slash = strrchr (folder, '/')) != NULL;)
    {
      *slash = '\0';
      int parent = vc_cursor_parent (&stage->tree, folder, FALSE);
      if (unlinkat (parent, vc_path_name (folder), AT_REMOVEDIR) != 0)
        return;
      vc_cursor_clear (&stage->tree);
    }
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
  Move move = { g_strdup (path), FALSE, FALSE };
  g_array_append_val (stage->moves, move);
  return &g_array_index (stage->moves, Move, stage->moves->len - 1);
}

static gboolean
set_aside (VcStage *stage, Move *move, int parent, const char *name)
{
  move->replaced
      = renameat (parent, name, stage->staging_fd, number (stage->moves->len - 1).text) == 0;
  return move->replaced;
}

gboolean
vc_stage_remove (VcStage *stage, const char *path, GError **error)
{
  Move *move = begin_move (stage, path, error);
  if (move == NULL)
    return FALSE;
  int parent = vc_cursor_parent (&stage->tree, path, FALSE);
  if ((parent < 0 || !set_aside (stage, move, parent, vc_path_name (path))) && errno != ENOENT)
    return vc_fail_errno (error, "cannot remove %s/%s", stage->root, path);
  prune (stage, path);
  return TRUE;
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

static gboolean
move_in (VcStage *stage, Move *move, int source, const char *from, int parent, const char *name)
{
  struct stat old;
  if (fstatat (parent, name, &old, AT_SYMLINK_NOFOLLOW) != 0)
    return errno == ENOENT && renameat (source, from, parent, name) == 0;
  if (S_ISDIR (old.st_mode))
    return remove_hollow (parent, name) && renameat (source, from, parent, name) == 0;

  hand_on_permissions (&old, source, from);
  /* Where the file system can do it, the path is never without a file. */
  if (vc_swap_files (source, from, parent, name))
    return set_aside (stage, move, source, from);
  return set_aside (stage, move, parent, name) && renameat (source, from, parent, name) == 0;
}

gboolean
vc_stage_place (VcStage *stage, const char *from, const char *path, GError **error)
{
  Move *move = begin_move (stage, path, error);
  if (move == NULL)
    return FALSE;
  int source = vc_cursor_parent (&stage->news, from, FALSE);
  int parent = source >= 0 ? vc_cursor_parent (&stage->tree, path, TRUE) : -1;
  move->placed = parent >= 0
                 && move_in (stage, move, source, vc_path_name (from), parent, vc_path_name (path));
  return move->placed || vc_fail_errno (error, "cannot write %s/%s", stage->root, path);
}

void
vc_stage_undo (VcStage *stage)
{
  if (stage->published)
    stage->published = rename (stage->root, stage->fresh) != 0;
  for (guint i = stage->moves->len; i-- > 0;)
    {
      const Move *move = &g_array_index (stage->moves, Move, i);
      const char *name = vc_path_name (move->path);
      int parent = vc_cursor_parent (&stage->tree, move->path, move->replaced);
      if (move->replaced)
        {
          /* Earlier moves stay too, so a stamp that says "unfinished" remains true. */
          if (renameat (stage->staging_fd, number (i).text, parent, name) != 0)
            return;
          continue;
        }
      if (move->placed && unlinkat (parent, name, 0) != 0)
        return;
      prune (stage, move->path);
    }
}
