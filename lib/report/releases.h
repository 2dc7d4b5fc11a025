/* What `outdated`, `update` and `backport` print. */
#pragma once

#include "jobs/backport/backport.h"
#include "jobs/update/update.h"
#include "report/overview.h"

/* The results of these @findings are VcOutdateds. */
void vc_sum_up_outdated (VcFinding *finding);
char *vc_report_outdated (const GPtrArray *findings, gboolean json, gboolean color,
                          gboolean verbose);

extern const char *const vc_update_formats[]; /* ends with NULL */

/* @format is one of those. */
char *vc_report_updates (const VcMoves *updates, const char *format, gboolean color,
                         gboolean verbose);

/* @commits are VcBackporteds. */
char *vc_report_backports (const GPtrArray *commits, gboolean json);

/* A pin's name as a table shows it: a commit is cut short. @current may be NULL. */
char *vc_shown_pin (const char *current);

/* A line for each of @all (VcOutdateds) that is not known; without @verbose, for the first few. */
GStrv vc_unknown_reasons (const GPtrArray *all, gboolean verbose);
