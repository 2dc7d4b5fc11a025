/* The results of `apply` and `status`. */
#pragma once

#include <glib.h>

/* @applied holds VcApplieds, and @inputs paths. */
char *vc_report_applied (const GPtrArray *applied, const GPtrArray *inputs, gboolean dry_run,
                         gboolean json);

/* @statuses holds VcTreeStatuses. */
char *vc_report_statuses (const GPtrArray *statuses, gboolean json);
