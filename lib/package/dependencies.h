/* `dependencies:` in a recipe: patching, repinning and vendoring what a source's build downloads.
 * The results are written into that source's build files. */
#pragma once

#include "deps/rewire.h"
#include "package/series.h"

/* Runs the series of one dependency. `package` is set, and it may set the target and handler first.
 * The result is written into the build files only if it ran on the dependency's own pin and no step
 * failed. */
typedef gboolean (*VcSeriesRunner) (VcSeries *series, gpointer data, GError **error);

/* The dependencies of one source, while their entries are carried out. */
typedef struct VcDependencies
{
  const VcSeries *parent; /* the source's, which has run */
  VcRewiring *rewiring;

  /* The entry at hand. */
  const char *name;
  const VcDependency *entry; /* NULL if the recipe has none for @name */

  GPtrArray *changed; /* lines to show once all has worked; NULL to say nothing */

  /* The name of each entry that is known to work, to its VcPackages; or NULL. */
  GHashTable *proven;
  gboolean rehearses; /* entries are only tried, and those that work are added to @proven */
} VcDependencies;

/* Reads the declarations in @overlay, which holds the result of @parent and takes the changes. */
VcDependencies *vc_dependencies_new (const VcSeries *parent, VcOverlay *overlay, GError **error);
/* The same with no new reading, for an @overlay with the files that @dependencies has now. */
VcDependencies *vc_dependencies_branch (const VcDependencies *dependencies, VcOverlay *overlay);
void vc_dependencies_free (VcDependencies *dependencies);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcDependencies, vc_dependencies_free)

/* Carries out the entry for @name, which the recipe need not have. With @run NULL, it does just
 * what `apply` does. After a failure other than VC_ERROR_MISSING, the overlay is of no further use.
 */
gboolean vc_dependencies_change (VcDependencies *dependencies, const char *name, VcSeriesRunner run,
                                 gpointer data, GError **error);

/* Carries out just the `pin` and `drop_patches` of that entry. Gives a VcPackage for each of its
 * declarations, or one for them all if it has `vendor`. */
GPtrArray *vc_dependencies_locate (VcDependencies *dependencies, const char *name, GError **error);

/* Carries out all entries in @overlay, which holds the result of @parent. */
gboolean vc_dependencies_apply (const VcSeries *parent, VcOverlay *overlay, GError **error);

/* Tries all entries out of sight, as vc_dependencies_apply would, which is far quicker than one by
 * one if there are many. If all work, vc_dependencies_change only runs their series from then on,
 * and leaves the overlay as it is. */
void vc_dependencies_rehearse (VcDependencies *dependencies);

/* Fails if a patch that no download was seen to get may be one for the dependency @package. */
gboolean vc_package_check_strays (const VcPackage *package, const VcRewiring *rewiring,
                                  GError **error);

/* Says in @error which entry it is about. */
void vc_dependency_blame (const VcDependency *entry, GError **error);

/* The VcPackages that vc_dependencies_locate gives on the base of @source. Borrowed. */
const GPtrArray *vc_package_children (VcPackage *source, const char *name, GError **error);
