/* The three-way merge of one file's lines. It gives regions: the places where a side has changed
 * the base, each with what a rule made of it. With the safe rules, the result is git's. */
#pragma once

#include "patch/lines.h"

/* Indexes the three versions of a file. */
typedef enum
{
  VC_MERGE_BASE,     /* the one that the step was written for */
  VC_MERGE_UPSTREAM, /* the one that is to take the step */
  VC_MERGE_STEP,     /* the base after the step */
  VC_MERGE_SIDES,
} VcMergeSide;

/* Which rows of the table of rules a merge may use. Each takes in those before it. */
typedef enum
{
  VC_RULES_SAFE,     /* git's */
  VC_RULES_ADJACENT, /* changes may touch, if they share no line */
  VC_RULES_ALL,      /* also those that only make a proposal */
} VcMergeRules;

typedef struct
{
  VcLineRange lines[VC_MERGE_SIDES];
  gboolean by_upstream, by_step; /* who has changed it */
  /* The name of the rule that settled it, and the lines that it gave. NULL for a conflict. */
  const char *rule;
  GBytes *text;
  const char *doubt; /* why a person should look at those lines; NULL if the rule is sure */
} VcRegion;

/* Groups the VcLineChanges that two sides have made to one base into VcRegions with no text.
 * Changes that overlap share one, and so do lines that are added at one place. With @touching, so
 * do changes with nothing between them. */
GArray *vc_regions_group (const GArray *upstream, const GArray *step, gboolean touching);

/* Is there nothing of the base between the two? */
gboolean vc_regions_touch (const VcRegion *above, const VcRegion *below);

/* One region, with no text, for all the lines from those of @first to those of @last. */
VcRegion vc_regions_span (const VcRegion *first, const VcRegion *last);

/* The VcRegions, in order, each settled by merge/rules.c if a rule can. The base may be NULL. */
GArray *vc_regions_find (VcFile *const versions[VC_MERGE_SIDES], VcMergeRules rules);

/* The first conflict among @regions, or NULL. */
const VcRegion *vc_regions_conflict (const GArray *regions);

/* The lines that start and end a conflict in a file that a person resolves. */
#define VC_MARKER_UPSTREAM "<<<<<<< upstream"
#define VC_MARKER_BASE "||||||| base"
#define VC_MARKER_STEP ">>>>>>> our change"

/* The merged text. Each conflict shows its three versions between markers. */
GBytes *vc_regions_join (VcFile *const versions[VC_MERGE_SIDES], const GArray *regions);

/* The same with upstream's lines at each conflict. */
GBytes *vc_regions_join_settled (VcFile *const versions[VC_MERGE_SIDES], const GArray *regions);
