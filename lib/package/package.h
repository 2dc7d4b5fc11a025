/* A package is a pin with the steps that change it. It is a source of a recipe, or a dependency
 * that a tree's build files declare. A source's dependencies are its children.
 *
 * Making a package reads nothing. A series runs its steps: see package/series.h. */
#pragma once

#include "package/steps/step.h"

typedef struct VcBase VcBase;
typedef struct VcPackage VcPackage;

/* The two trees that can be a package's base. */
typedef enum
{
  VC_BASE_PINNED, /* the pin's own tree */
  VC_BASE_COMMIT, /* the pin's commit in its upstream */
  VC_BASE_KINDS,
} VcBaseKind;

struct VcPackage
{
  const VcContext *context;
  char *name;
  VcPin *pin;

  /* Where a recipe has it. For a dependency, @source is its parent's. Each may be NULL. */
  const VcSource *source;
  const VcDependency *entry;
  const GPtrArray *written; /* the VcRecipeSteps there; never NULL */

  /* Where build files have it. A source has no declarations, and the rest is NULL. */
  GPtrArray *declarations; /* VcDeclarations: one, or all that share one `vendor` folder */
  VcTree *declarer;        /* the tree that holds those build files */
  VcPackage *parent;       /* NULL without a recipe; it must outlive this package */
  gboolean parent_moved;   /* @declarer is another version of the parent than the pinned one */
  gboolean is_owned; /* they are the user's own, so a job may change the patches that they carry */

  /* Set by vc_package_load. */
  GPtrArray *steps; /* VcSteps: the patches that its declarations carry, then @written */
  guint carried_count;

  /* What package/base.c and package/dependencies.c have worked out so far. */
  VcBase *bases[VC_BASE_KINDS];
  GHashTable *children;  /* a name to its VcPackages */
  GPtrArray *child_pins; /* whose trees a child with the same pin shares */
};

/* --source takes the place of the pin's files. */
VcPackage *vc_package_of_source (const VcContext *context, const VcSource *source);

/* A VcPackage for each of @sources (VcSources). */
GPtrArray *vc_packages_of_sources (const VcContext *context, const GPtrArray *sources);

/* For a @declaration in the build files of @declarer, with no recipe. It takes over @pin, which
 * is from vc_declared_open. */
VcPackage *vc_package_of_declaration (const VcDeclaration *declaration, VcTree *declarer,
                                      VcPin *pin);

VcPackage *vc_package_ref (VcPackage *package);
void vc_package_unref (VcPackage *package);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcPackage, vc_package_unref)

static inline gboolean
vc_package_is_source (const VcPackage *package)
{
  return package->declarer == NULL;
}

/* Is it a dependency whose entry in the recipe has a `pin` or `drop_patches`? */
static inline gboolean
vc_package_is_repinned (const VcPackage *package)
{
  return package->entry != NULL && vc_dependency_repins (package->entry);
}

/* The declaration that gives a dependency its pin; NULL for a source. */
const VcDeclaration *vc_package_declaration (const VcPackage *package);

/* Reads and fetches its steps, unless that is done. The failure of each step is collected in
 * @error. */
gboolean vc_package_load (VcPackage *package, GError **error);

/* Tells @tree which files a series of the loaded @package will read. */
void vc_package_want (const VcPackage *package, VcTree *tree);

/* Fails if the pin's tree, which has @file_count files, is empty because of `include`. */
gboolean vc_package_check_include (const VcPackage *package, guint file_count, GError **error);

/* Fails if @tree, which is a source's after its steps, has a file where another source is to lie.
 */
gboolean vc_package_check_room (const VcPackage *package, VcTree *tree, GError **error);

/* For a dependency: fails if its build could not apply a patch that makes @changes. */
gboolean vc_package_check_patchable (const VcPackage *package, const GPtrArray *changes,
                                     GError **error);

/* Puts the files that the build adds to a dependency into @overlay: those that come before the
 * patches (@early), or those that come after. */
gboolean vc_package_add_files (const VcPackage *package, gboolean early, VcOverlay *overlay,
                               GError **error);

/* The finished tree: the pin with all steps, and with a source's `dependencies:` or the files that
 * the build adds to a dependency. */
VcTree *vc_package_build (VcPackage *package, GError **error);
