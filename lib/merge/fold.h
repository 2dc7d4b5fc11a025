/* A merge takes time for every line, but in a large file most lines are far from any change. Long
 * runs that all three versions share are folded into one line each, and put back afterwards. */
#pragma once

#include <glib.h>

#define VC_MERGE_SIDES 3

typedef struct
{
  GBytes *texts[VC_MERGE_SIDES]; /* to merge in place of the originals */
  GPtrArray *runs;               /* GBytes */
} VcFolded;

VcFolded vc_fold (GBytes *const texts[VC_MERGE_SIDES]);
void vc_folded_clear (VcFolded *folded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcFolded, vc_folded_clear)

/* @text, which is made of lines of the folded texts, with the runs back in it. */
GBytes *vc_unfold (const VcFolded *folded, const char *text, gsize size);
