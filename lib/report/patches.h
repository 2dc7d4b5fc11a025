/* The results of the commands that apply and write patches. */
#pragma once

#include "jobs/apply/patch.h"
#include "jobs/edit/save.h"

char *vc_report_patched (const VcPatched *patched, gboolean dry_run, gboolean json);

/* @files are the VcChanges that were written to the folder @to. */
char *vc_report_export (const GPtrArray *files, const char *to, gboolean json);

/* @edited are VcEditeds. In text, each one's patch; where there are several, under its folder. */
char *vc_report_diff (const GPtrArray *edited, gboolean json, gboolean color, GError **error);

char *vc_report_saved (const VcSaved *saved, gboolean json);
char *vc_report_checkout (const char *dependency, const char *folder, gboolean json);
