/* The results of `check`, in each of its formats. Names and messages stay text in all of them. */
#pragma once

#include "base/json.h"
#include "jobs/check/row.h"
#include "report/overview.h"

typedef struct
{
  const GPtrArray *results; /* VcRows; those of one step follow each other */
  VcVerdicts failing;
  gboolean color;
  gboolean verbose;          /* text and Markdown show long conflicts in full */
  const GPtrArray *findings; /* for several operands, their overview; else NULL */
} VcVerdictReport;

#define VC_VERDICT_FORMATS(ROW)                                                                    \
  ROW (text) ROW (json) ROW (junit) ROW (sarif) ROW (github) ROW (markdown)

#define VC_DECLARE_FORMAT(name)                                                                    \
  void vc_verdicts_as_##name (const VcVerdictReport *report, GString *out);
VC_VERDICT_FORMATS (VC_DECLARE_FORMAT)

extern const char *const vc_verdict_formats[]; /* ends with NULL */

/* @format is one of vc_verdict_formats. */
char *vc_report_verdicts (const VcVerdictReport *report, const char *format);

/* A VcSumUp for VcRows. */
void vc_sum_up_verdicts (VcFinding *finding);

/* The rest is what the formats share. */

/* Lines that a step and upstream changed in different ways, as a report shows them. */
typedef struct
{
  const char *path;
  guint line;                       /* in upstream's file */
  GPtrArray *sides[VC_MERGE_SIDES]; /* the lines, without their ends */
  const VcCommit *cause;            /* the upstream commit that made it a clash, or NULL */
} VcClash;

/* The VcClashes of @result, from which they borrow. */
GArray *vc_clashes (const VcRow *result);

json_t *vc_results_json (const GPtrArray *results);

/* The table of steps by targets for the results from *@next on that have one source and
 * dependency; *@next moves past them. Rows are GStrvs, and the first holds the heads. */
GPtrArray *vc_results_table (const GPtrArray *results, guint *next);

/* Any other table, with these heads; and one more row of it. Both lists end with NULL. */
GPtrArray *vc_grid_new (const char *const *heads);
void vc_grid_add (GPtrArray *rows, const char *const *cells);

void vc_append_text_table (GString *out, const GPtrArray *rows, gboolean color);
/* The same, with each column as wide as its widest cell. */
void vc_append_wide_table (GString *out, const GPtrArray *rows, gboolean color);
void vc_append_markdown_table (GString *out, const GPtrArray *rows);
/* @text, escaped so that it stays text. */
void vc_append_markdown (GString *out, const char *text);

/* Such as "3 clean, 1 conflict". */
char *vc_results_summary (const GPtrArray *results);

/* "source", "dependency" or "source/dependency"; after "operand:" if it has one. */
char *vc_result_owner (const VcRow *result);

/* One line that names the step, the target and the verdict. */
char *vc_result_title (const VcRow *result);

/* The absolute @path, relative to the current folder if it lies below. */
char *vc_shown_path (const char *path);

/* Lines that explain the verdict, with conflicts as diffs; "" if there is nothing to add. */
char *vc_result_details (const VcRow *result, gboolean color, gboolean verbose);

/* For each part of the result that is only proposed, a line with the rule and why. Each starts with
 * @indent. */
char *vc_result_doubts (const VcRow *result, const char *indent);

/* The paragraph for the step that a rebase has stopped at, with all its clashes. */
char *vc_result_stop (const VcRow *result, gboolean color, gboolean verbose);

/* The lines of a patch, indented, below @title. */
char *vc_patch_paragraph (const char *title, GBytes *patch, gboolean color);

/* Its place, title and details, and an empty line; "" if it has no details. */
char *vc_result_paragraph (const VcRow *result, gboolean color, gboolean verbose);

/* vc_text_printable, for formats that must also be UTF-8. */
char *vc_printable (const char *text, const char *keep);
