/* What `outdated` and `rebase` print. */
#pragma once

#include "vendor/check/outdated.h"
#include "vendor/check/rebase.h"

/* @sources are VcOutdateds. */
char *vc_report_outdated (const GPtrArray *sources, gboolean json);

char *vc_report_rebase (const VcRebase *rebase, gboolean json, gboolean color, gboolean verbose);
