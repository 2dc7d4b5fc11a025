#include "merge/abut.h"

#include "base/text.h"
#include "merge/lines.h"
#include "patch/search.h"

/* Moves *@place past @range, and gives its bytes. */
static VcSpan
span_of (const VcHaystack *file, VcLinePlace *place, VcLineRange range)
{
  VcLinePlace first = vc_haystack_seek (file, *place, (gint64) range.start);
  *place = vc_haystack_seek (file, first, (gint64) range.end);
  return (VcSpan){ first.offset, place->offset };
}

static void
add_edits (VcEdits *edits, const VcFile *base, const VcFile *changed)
{
  VcHaystack old = vc_haystack_of (base->data);
  VcHaystack new = vc_haystack_of (changed->data);
  VcLinePlace places[2] = { 0 };
  g_autoptr (GArray) hunks = vc_lines_compare (base, changed, 0);
  for (guint i = 0; i < hunks->len; i++)
    {
      const VcLineChange *hunk = &g_array_index (hunks, VcLineChange, i);
      VcSpan added = span_of (&new, &places[VC_NEW], hunk->after);
      g_autofree char *text = g_strndup (new.text + added.start, added.end - added.start);
      vc_edits_replace (edits, span_of (&old, &places[VC_OLD], hunk->before), text);
    }
}

VcFile *
vc_merge_abutting (const VcFile *base, const VcFile *ours, const VcFile *theirs)
{
  if (base == NULL || ours == NULL || theirs == NULL || !vc_file_has_lines (base)
      || !vc_file_has_lines (ours) || !vc_file_has_lines (theirs))
    return NULL;
  g_autoptr (VcEdits) edits = vc_edits_new ();
  add_edits (edits, base, ours);
  add_edits (edits, base, theirs);
  GBytes *data = vc_edits_apply (edits, base->data, NULL);
  return data != NULL ? vc_file_new (theirs->mode != base->mode ? theirs->mode : ours->mode, data)
                      : NULL;
}
