/* What `outdated` and `rebase` print. */
#pragma once

#include "jobs/check/outdated.h"
#include "jobs/rebase/rebase.h"

/* @sources are VcOutdateds. */
char *vc_report_outdated (const GPtrArray *sources, gboolean json);

char *vc_report_rebase (const VcRebase *rebase, gboolean json, gboolean color, gboolean verbose);
