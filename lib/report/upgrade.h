/* What `rebase` prints. */
#pragma once

#include "base/json.h"
#include "jobs/rebase/rebase.h"

char *vc_report_rebase (const VcRebase *rebase, gboolean json, gboolean color, gboolean verbose);

/* The parts that `update` prints too. */

json_t *vc_rebased_steps_json (const VcRebase *rebase);

/* Has a checkout's patch left its declaration, while its file is still there? */
gboolean vc_rebased_step_leaves_file (const VcRebasedStep *step);

/* The lock file that @rebase has left out of date. @rebase may be NULL. */
json_t *vc_stale_locks_json (const VcRebase *rebase);
void vc_append_stale_lock (GString *out, const VcRebase *rebase);
