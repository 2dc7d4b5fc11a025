#include "pin/subfolder.h"

#include "base/path.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

char *
vc_pin_below_top (const VcPin *pin)
{
  const char *inner = pin->strip_prefix;
  if (inner != NULL && pin->kind != VC_PIN_GIT)
    inner = strchr (inner, '/');
  char *folder = inner != NULL ? vc_path_clean (inner + (*inner == '/'), NULL) : NULL;
  return folder != NULL ? folder : g_strdup ("");
}

static gboolean
has_folder (VcTree *tree, const char *folder)
{
  g_autoptr (GPtrArray) files = *folder != '\0' ? vc_tree_list (tree, folder, NULL) : NULL;
  return *folder == '\0' || (files != NULL && files->len > 0);
}

/* The share of paths, from 0 to 1, that the @files of @pin have in common with those that it would
 * keep of the @folder of @layout. */
static double
likeness (const VcPin *pin, const GPtrArray *files, VcTree *layout, const char *folder)
{
  g_autoptr (VcTree) kept
      = vc_narrow_tree_new (layout, *folder != '\0' ? folder : NULL, pin->include, pin->exclude);
  g_autoptr (GPtrArray) others = vc_tree_list (kept, "", NULL);
  if (others == NULL || others->len == 0)
    return 0;
  guint shared = 0;
  for (guint i = 0; i < others->len; i++)
    {
      const char *path = others->pdata[i];
      shared += bsearch (&path, files->pdata, files->len, sizeof path, vc_path_compare) != NULL;
    }
  return (double) shared / (files->len + others->len - shared);
}

/* Of the ends of @prefix, the folder of @layout whose files are most like the pin's. NULL if none
 * is like them. Unless all of @prefix is a folder, that takes more than half in common, because the
 * pin's folder may just be gone. */
static const char *
find_likest (const VcPin *pin, VcTree *layout, const char *prefix)
{
  g_autoptr (GPtrArray) files = vc_tree_list (pin->tree, "", NULL);
  const char *best = NULL;
  double best_likeness = has_folder (layout, prefix) ? 0 : 0.5;
  for (const char *end = prefix; files != NULL && files->len > 0;)
    {
      double own = likeness (pin, files, layout, end);
      if (own > best_likeness)
        {
          best = end;
          best_likeness = own;
        }
      if (*end == '\0')
        break;
      end += strcspn (end, "/");
      end += *end == '/';
    }
  return best;
}

const char *
vc_pin_folder (VcPin *pin, VcTree *layout)
{
  if (pin->kind != VC_PIN_GIT && pin->replaces != NULL)
    return vc_pin_folder (pin->replaces, layout);
  const char *prefix = pin->strip_prefix;
  if (pin->folder_is_checked || layout == NULL || pin->kind != VC_PIN_ARCHIVE || prefix == NULL
      || *prefix == '\0')
    return pin->folder;

  /* Comparing files means reading the archive, so it is done only if the names leave a doubt. */
  pin->folder_is_checked = TRUE;
  gboolean in_doubt = has_folder (layout, prefix) || !has_folder (layout, pin->folder);
  const char *likest = in_doubt ? find_likest (pin, layout, prefix) : NULL;
  if (likest != NULL)
    pin->folder = vc_text_intern (likest);
  return pin->folder;
}
