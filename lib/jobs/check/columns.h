/* The packages of a recipe's variants, each as a VcColumn that has no target yet. */
#pragma once

#include "jobs/check/matrix.h"

/* The names of the sources that a TARGET without a name could be for. Those are the sources with
 * steps or dependencies, or the only source. The names are borrowed. */
GPtrArray *vc_changed_sources (const GPtrArray *variants);
/* The one such name; NULL if there are none or several. */
const char *vc_sole_source (const GPtrArray *variants);

/* The @variants that the matrix runs, borrowed. If there are targets, or if a source has a
 * stand-in, only one of that source's `versions` is run: the one that the first variant has. */
GPtrArray *vc_variants_in_play (const VcMatrix *matrix, const GPtrArray *variants);

/* For each of @variants, a list of VcColumns in which each source is followed by its dependencies.
 * Sources with the same pin share their files.
 *
 * The dependencies are the recipe's entries. If `against` has a name that the recipe does not know,
 * that counts as a dependency of the sole source. */
GPtrArray *vc_columns_list (const VcMatrix *matrix, const GPtrArray *variants);

/* The names in one such list, borrowed. */
GPtrArray *vc_columns_names (const GPtrArray *columns);
