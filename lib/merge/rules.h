/* The rules that settle the regions of one file. Only files in merge/ include this. */
#pragma once

#include "merge/regions.h"

typedef struct
{
  VcMergeRules rules;
  VcLines *lines[VC_MERGE_SIDES];
  const GArray *upstream; /* its VcLineChanges */
  GArray *regions;
} VcMerging;

/* Gives each region the lines of the first rule that has any for it. It may join regions. */
void vc_rules_settle (VcMerging *merging);

/* Gives a settled region other lines, and takes them over. NULL makes it a conflict. */
void vc_region_overrule (VcRegion *region, GBytes *text, const char *rule, const char *doubt);

/* meeting.c: adds doubts, or conflicts, where the settled changes of the two sides touch. */
void vc_meetings_check (const VcMerging *merging);

/* The lines that @side has in @region. */
GBytes *vc_region_text (const VcMerging *merging, const VcRegion *region, VcMergeSide side);

/* neighbours.c: what the lines around a region say about it. */

/* The comma or backslash by which the last line with words of @text goes on to the next, or 0. */
char vc_text_separator (GBytes *text);

/* The same for the line before @region in @side. */
char vc_region_separator (const VcMerging *merging, const VcRegion *region, VcMergeSide side);

/* Has @side made a comment of the region's first line? */
gboolean vc_region_is_commented_out (const VcMerging *merging, const VcRegion *region,
                                     VcMergeSide side);

/* Does the step add lines at @index to a block that upstream has taken apart or commented out? */
gboolean vc_region_is_stranded (const VcMerging *merging, guint index);

/* Why the step's change in the region at @index may not go with upstream's on the lines next to it;
 * or NULL. The regions around it are settled. */
const char *vc_region_clash (const VcMerging *merging, guint index);

/* word-merge.c */

/* Merges three texts word by word, whatever their white space; NULL if they conflict. Sets *@risk
 * to why the changes may not go together, or to NULL. */
GBytes *vc_words_merge (GBytes *const texts[VC_MERGE_SIDES], const char **risk);

/* The risk when no word that both sides kept lies between two of their changes. */
extern const char vc_words_touch[];
