/* What `save --commits` has done. */
#pragma once

#include "jobs/edit/save.h"

char *vc_report_saved_commits (const VcSaved *saved, gboolean json);
