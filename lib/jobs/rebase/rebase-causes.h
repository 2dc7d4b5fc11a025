/* Which upstream commit has caused a clash. */
#pragma once

#include "jobs/check/row.h"
#include "package/series.h"

/* Adds a cause to @row for each clash of its outcome that history explains. It never fails: what
 * cannot be had or shown is left out. @ref is what upstream may call a target that is an archive,
 * or NULL. */
void vc_rebase_find_causes (const VcSeries *series, const char *ref, VcRow *row);
