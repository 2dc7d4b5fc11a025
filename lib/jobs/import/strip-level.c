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

/* The letters of @text, in lower case. */
static char *
letters_of (const char *text)
{
  GString *letters = g_string_new (NULL);
  for (; *text != '\0'; text++)
    if (g_ascii_isalpha (*text))
      g_string_append_c (letters, g_ascii_tolower (*text));
  return g_string_free (letters, FALSE);
}

/* Does one of the two start with the other, as engine-src and Engine do? */
static gboolean
is_named_like (const char *folder, const char *name)
{
  g_autofree char *a = letters_of (folder);
  g_autofree char *b = letters_of (name);
  gsize length = MIN (strlen (a), strlen (b));
  return length >= 2 && strncmp (a, b, length) == 0;
}

/* Is @folder named as the top folder of a release is, such as engine-2.4? */
static gboolean
is_release (const char *folder, const char *name, const char *version, gboolean is_first)
{
  if (is_named_like (folder, name) && matches ("[-_.]v?\\d", folder))
    return TRUE;
  return is_first
         && ((version != NULL && strlen (version) >= 3 && strstr (folder, version) != NULL)
             || matches ("[-_.]v?\\d+[._]\\d|-[0-9a-f]{7,}", folder));
}

static GStrv
split (const char *name)
{
  return g_regex_split_simple ("/+", name, G_REGEX_RAW, 0);
}

/* How many folders of @new come before those that @old ends with too. */
static guint
count_differing (char **old, char **new)
{
  guint in_old = g_strv_length (old) - 1, in_new = g_strv_length (new) - 1;
  while (in_old > 0 && in_new > 0 && strcmp (old[in_old - 1], new[in_new - 1]) == 0)
    in_old--, in_new--;
  return in_new;
}

guint
vc_strip_level_guess (const VcPatch *patch, const char *name, const char *version,
                      gboolean *is_sure)
{
  *is_sure = TRUE;
  const VcFileDiff *diff = patch->files->len > 0 ? telling_diff (patch) : NULL;
  if (diff == NULL || (diff->name[VC_OLD] == NULL && diff->name[VC_NEW] == NULL))
    return 1;
  g_auto (GStrv) new = split (diff->name[diff->name[VC_NEW] != NULL ? VC_NEW : VC_OLD]);
  g_auto (GStrv) old = split (diff->name[diff->name[VC_OLD] != NULL ? VC_OLD : VC_NEW]);
  if (new[0] == NULL || old[0] == NULL)
    return 1;
  guint folders = g_strv_length (new) - 1;
  gboolean from_git = folders > 0 && matches ("^[ab]$", new[0]);
  guint lead = from_git || (folders > 0 && strcmp (new[0], ".") == 0) ? 1 : 0;

  /* The source starts below a release's top folder. In git's names, such a folder may be inside. */
  for (guint i = lead; i < folders; i++)
    if (is_release (new[i], name, version, i == 0) && (i == lead || !from_git))
      {
        *is_sure = i == 0;
        return i + 1;
      }

  /* A diff of two folders is mostly one of two whole sources, but may be of engine/src.orig. */
  guint differing = count_differing (old, new);
  if (differing == lead + 1 && (is_named_like (new[lead], name) || matches ("^new$", new[lead])))
    return differing;
  if (differing > lead)
    *is_sure = FALSE;
  /* A folder with the package's name may be the top one, or one inside it. */
  else if (!from_git && folders > lead)
    *is_sure = !is_named_like (new[lead], name) && *new[0] != '\0';
  return lead;
}
