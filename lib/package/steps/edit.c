/* What the steps that edit one file share. */
#include "package/steps/kinds.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

GBytes *
vc_edit_step_read (const VcStep *step, VcOverlay *overlay, GError **error)
{
  g_autoptr (VcFile) file = NULL;
  if (!vc_tree_read (vc_overlay_tree (overlay), step->subject, &file, error))
    return NULL;
  if (file == NULL)
    {
      vc_error_set (error, VC_ERROR_CONFLICT, "there is no file %s", step->subject);
      vc_error_hint (error, "the path starts at the root of the source's tree");
      return NULL;
    }
  if (file->mode == VC_MODE_LINK)
    {
      vc_error_set (error, VC_ERROR_CONFLICT, "%s is a symlink", step->subject);
      vc_error_hint (error, "name the file that it points to");
      return NULL;
    }
  return g_bytes_ref (file->data);
}

static gboolean
is_in_step_region (const GArray *regions, VcLineRange lines)
{
  for (guint i = 0; i < regions->len; i++)
    {
      const VcRegion *region = &g_array_index (regions, VcRegion, i);
      VcLineRange own = region->lines[VC_MERGE_UPSTREAM];
      gboolean inserts = lines.start == lines.end;
      if (region->by_step && own.start < lines.end + inserts && lines.start < own.end + inserts)
        return TRUE;
    }
  return FALSE;
}

gboolean
vc_edit_step_hit_its_lines (const VcMergedFile *file, const VcFile *result, guint context)
{
  const VcFile *upstream = file->versions[VC_MERGE_UPSTREAM];
  if (file->regions == NULL || vc_file_equal (file->result, result))
    return !vc_file_equal (upstream, file->versions[VC_MERGE_STEP]);
  g_autoptr (GArray) hunks = vc_lines_compare (upstream, result, 0);
  g_autoptr (VcLines) upstream_lines = vc_lines_new (upstream);
  g_autoptr (VcLines) base_lines = vc_lines_new (file->versions[VC_MERGE_BASE]);
  for (guint i = 0; i < hunks->len; i++)
    {
      VcLineRange changed = g_array_index (hunks, VcLineChange, i).before;
      guint margin = changed.start == changed.end ? MAX (context, 1) : context;
      VcLineRange around = { changed.start - MIN (changed.start, margin),
                             MIN (changed.end + margin, vc_lines_count (upstream_lines)) };
      g_autoptr (GBytes) text = vc_lines_slice (upstream_lines, around);
      if (!is_in_step_region (file->regions, changed)
          && vc_lines_occurrences (base_lines, text, 1) == 0)
        return FALSE;
    }
  return TRUE;
}

gboolean
vc_edit_step_texts_are_gone (const VcNode *node, const VcFile *file, const VcFile *model)
{
  if (node == NULL)
    return TRUE;
  if (node->kind == VC_NODE_TEXT)
    return !vc_text_gains_words (model->data, file->data, node->text);
  for (guint i = 0; i < vc_node_count (node); i++)
    if (!vc_edit_step_texts_are_gone (vc_node_item (node, i), file, model))
      return FALSE;
  return TRUE;
}
