/* Finds what two sequences of numbers have in common. Each number stands for the text of a line.
 *
 * Where several answers are equally short, these give the one that git's diff gives. So a merge
 * conflicts where git's would, and a refreshed patch looks like one that git wrote. */
#pragma once

#include <glib.h>

typedef struct
{
  const guint *items;
  gssize count;
  gboolean *changed; /* one for each item; set for those that the other sequence lacks */
} VcSequence;

/* Marks as few items as it can, by Myers' algorithm ("An O(ND) Difference Algorithm and Its
 * Variations", 1986). Where the two differ by hundreds of items it may mark more, to stay fast.
 * No item is above @highest. */
void vc_match_shortest (VcSequence old, VcSequence new, guint highest);

/* Marks items by "patience": those that occur once in each sequence are paired first. */
void vc_match_rare_first (VcSequence old, VcSequence new, guint highest);
