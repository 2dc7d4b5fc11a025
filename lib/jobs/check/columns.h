/* The packages of a recipe's variants, each as a VcColumn that has no target yet. */
#pragma once

#include "jobs/check/matrix.h"

/* The names (borrowed) of the sources that a TARGET without a name may be for: the only source, or
 * else those that change anything. */
GPtrArray *vc_changed_sources (const GPtrArray *variants);
/* The one such name; NULL if there are none or several. */
const char *vc_sole_source (const GPtrArray *variants);

/* Those of @variants that the matrix runs, borrowed. A source that has a stand-in, or a matrix that
 * has targets, starts from just one of the `versions`: that of the first variant. */
GPtrArray *vc_variants_in_play (const VcMatrix *matrix, const GPtrArray *variants);

/* For each of @variants, a list of VcColumns: each source, followed by its dependencies. Those are
 * the recipe's entries, and the names in `against` that may be other dependencies of the sole
 * source. Sources with the same pin share their files. */
GPtrArray *vc_columns_list (const VcMatrix *matrix, const GPtrArray *variants);

/* The names in one such list, borrowed. */
GPtrArray *vc_columns_names (const GPtrArray *columns);
