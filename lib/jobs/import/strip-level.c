#include "jobs/import/strip-level.h"

#include <string.h>

int
vc_strip_level_in (const VcPatch *patch, VcTree *tree, const char *dir)
{
  for (guint i = 0; i < patch->files->len; i++)
    {
      const VcFileDiff *diff = patch->files->pdata[i];
      const char *rest = diff->name[VC_NEW];
      for (guint level = 0; rest != NULL; level++, rest = strchr (rest + 1, '/'))
        {
          g_autofree char *path
              = vc_file_diff_path (diff, VC_NEW, &(VcPatchOptions){ level, .dir = dir }, NULL);
          g_autoptr (VcFile) file = NULL;
          if (path != NULL && vc_tree_read (tree, path, &file, NULL) && file != NULL)
            return (int) level;
          if (*rest == '\0')
            break;
        }
    }
  return -1;
}

/* The first diff of a file that is there before and after; else the first. */
static const VcFileDiff *
telling_diff (const VcPatch *patch)
{
  for (guint i = 0; i < patch->files->len; i++)
    {
      const VcFileDiff *diff = patch->files->pdata[i];
      if (diff->kind == VC_DIFF_CHANGE && diff->name[VC_OLD] != NULL && diff->name[VC_NEW] != NULL)
        return diff;
    }
  return patch->files->pdata[0];
}

static gboolean
matches (const char *pattern, const char *text)
{
  return g_regex_match_simple (pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Is @folder named as the top folder of a release is, such as engine-2.4? */
static gboolean
is_release (const char *folder, const char *version)
{
  return (version != NULL && strlen (version) >= 3 && strstr (folder, version) != NULL)
         || matches ("[-_.]v?\\d+[._]\\d|-[0-9a-f]{7,}", folder);
}

static GStrv
split (const char *name)
{
  return g_regex_split_simple ("/+", name, G_REGEX_RAW, 0);
}

guint
vc_strip_level_guess (const VcPatch *patch, const char *name, const char *version,
                      gboolean *is_sure)
{
  *is_sure = patch->files->len == 0;
  const VcFileDiff *diff = *is_sure ? NULL : telling_diff (patch);
  if (diff == NULL || (diff->name[VC_OLD] == NULL && diff->name[VC_NEW] == NULL))
    return 1;
  g_auto (GStrv) new = split (diff->name[diff->name[VC_NEW] != NULL ? VC_NEW : VC_OLD]);
  g_auto (GStrv) old = split (diff->name[diff->name[VC_OLD] != NULL ? VC_OLD : VC_NEW]);
  if (new[0] == NULL || old[0] == NULL)
    return 1;
  guint new_folders = g_strv_length (new) - 1, old_folders = g_strv_length (old) - 1;

  /* The folders that both names end with are inside the source, unless one is its top folder. */
  guint shared = 0;
  while (shared < MIN (new_folders, old_folders)
         && strcmp (new[new_folders - 1 - shared], old[old_folders - 1 - shared]) == 0)
    shared++;
  guint level = new_folders - shared;
  if (level == 0 && new_folders > 0 && matches ("^[ab.]$", new[0]))
    level = 1;
  gboolean is_bare = level == 0 || strcmp (new[level - 1], ".") == 0;
  if (level < new_folders && is_release (new[level], version)
      && (is_bare || g_ascii_strncasecmp (new[level], name, strlen (name)) == 0))
    {
      *is_sure = is_bare;
      return level + 1;
    }
  if (is_bare)
    *is_sure = level == new_folders;
  else
    *is_sure = matches ("^[ab]$", new[level - 1]) || is_release (new[level - 1], version);
  return level;
}
