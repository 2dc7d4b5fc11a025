/* The results of `apply` and `status`. */
#pragma once

#include "report/overview.h"

/* @applied holds VcApplieds, and @inputs paths. */
char *vc_report_applied (const GPtrArray *applied, const GPtrArray *inputs, gboolean dry_run,
                         gboolean json);

/* The results of these @findings are VcTreeStatuses. */
void vc_sum_up_statuses (VcFinding *finding);
char *vc_report_statuses (const GPtrArray *findings, gboolean json, gboolean color);
