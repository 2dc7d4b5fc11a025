/* The table that ends a call with several operands: a line for each, the worst first. */
#pragma once

#include "base/json.h"

/* What a job has found for one operand. */
typedef struct
{
  const char *operand; /* as it was named; NULL for the default one */
  GPtrArray *results;  /* of the job's own type; NULL after a @failure */
  GError *failure;
  gboolean is_checkout;
  guint left_out; /* how many things of another system's package the job has not seen */
  char *scratch; /* the temporary folder that held that package's files, with a last "/"; or NULL */

  /* Its line in the table. */
  guint rank; /* higher is worse */
  const char *word;
  char *details;
} VcFinding;

void vc_finding_free (VcFinding *finding);

/* Fills in the line of a @finding that has results. */
typedef void (*VcSumUp) (VcFinding *finding);

/* Gives each of @findings its line, and sorts them. */
void vc_overview_prepare (GPtrArray *findings, VcSumUp sum_up);

/* The table, for vc_append_text_table and its like. */
GPtrArray *vc_overview_table (const GPtrArray *findings);
/* The table as text, with a line of totals. */
void vc_overview_append_text (GString *out, const GPtrArray *findings, gboolean color);
json_t *vc_overview_json (const GPtrArray *findings);

/* The JSON reports of all @findings as one, with the table. @report_of gives an object of lists,
 * whose items then name their operand. */
char *vc_overview_join_json (const GPtrArray *findings,
                             json_t *(*report_of) (const GPtrArray *results));
