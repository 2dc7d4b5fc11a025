/* The results of `mirror` and `cache`. */
#pragma once

#include "jobs/mirror/mirror.h"

char *vc_report_mirror (const VcMirrorReport *report, gboolean json);

/* @cleaned says that a clean-up was asked for. */
char *vc_report_cache (const char *path, const VcCacheUsage *usage, gboolean cleaned,
                       gboolean dry_run, gboolean json);
