/* The results of the commands that apply and write patches. */
#pragma once

#include "vendor/patch.h"

char *vc_report_patched (const VcPatched *patched, gboolean dry_run, gboolean json);
