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

  /* Where a recipe has the package; each may be NULL. For a dependency, @source is its parent. */
  const VcSource *source;
  const VcDependency *entry;
  const GPtrArray *written; /* the VcRecipeSteps that the recipe has for it; never NULL */

  /* Where build files declare the package. For a source, the list is empty and the rest is NULL. */
  GPtrArray *declarations; /* VcDeclarations: one, or all that share one `vendor` folder */
  VcTree *declarer;        /* the tree that holds those build files */
  VcPackage *parent;       /* NULL without a recipe; it must outlive this package */
  /* the parent is not at its pin, so @declarer may declare another version */
  gboolean parent_moved;
  gboolean is_owned; /* the build files are the user's own, so a job may change their patches */
  /* If @is_owned: the VcDeclarations that a new patch goes to, its own among them; or NULL. */
  GPtrArray *namesakes;

  /* Set by vc_package_load. */
  GPtrArray *steps; /* VcSteps: the patches that its declarations carry, then @written */
  guint carried_count;

  /* What base.c and children.c have worked out so far. */
  VcBase *bases[VC_BASE_KINDS];
  struct VcDependencies *declared; /* as its base has them; only branches of it are edited */
  GHashTable *children;            /* a name to its VcPackages */
  GPtrArray *child_pins;           /* the pins of its children so far; equal pins share one tree */
};

/* The package for a recipe's @source. If --source names it, those files are read in place of the
 * pin's. */
VcPackage *vc_package_of_source (const VcContext *context, const VcSource *source);

/* A VcPackage for each of @sources (VcSources). */
GPtrArray *vc_packages_of_sources (const VcContext *context, const GPtrArray *sources);

/* The package for a @declaration in the build files of @declarer, outside any recipe. Takes over
 * @pin, which comes from vc_declared_open. */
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

/* Reads and fetches the package's steps, unless that is done already. If several steps fail, @error
 * has all of their failures. */
gboolean vc_package_load (VcPackage *package, GError **error);

/* Tells @tree which files a series of the loaded @package will read. */
void vc_package_want (const VcPackage *package, VcTree *tree);

/* Fails if the pin's tree, which has @file_count files, is empty because of `include`. */
gboolean vc_package_check_include (const VcPackage *package, guint file_count, GError **error);

/* Fails if a source has a file in the folder that another source goes `into`. @tree is the first
 * source after its steps. */
gboolean vc_package_check_room (const VcPackage *package, VcTree *tree, GError **error);

/* For a dependency: fails if its build could not apply a patch that makes @changes. */
gboolean vc_package_check_patchable (const VcPackage *package, const GPtrArray *changes,
                                     GError **error);

/* Fails if the build replaces the file at @path after its patches, so that a change to it would be
 * lost. The second does that for each of @changes. */
gboolean vc_package_check_not_replaced (const VcPackage *package, const char *path, GError **error);
gboolean vc_package_check_none_replaced (const VcPackage *package, const GPtrArray *changes,
                                         GError **error);

/* Puts the files that the build adds to a dependency into @overlay. With @early, those that it adds
 * before the patches; otherwise those that it adds after them. */
gboolean vc_package_add_files (const VcPackage *package, gboolean early, VcOverlay *overlay,
                               GError **error);

/* Runs all steps on the pin, and returns the finished tree. For a source, that includes what its
 * `dependencies:` change. For a dependency, it includes the files that the build adds. */
VcTree *vc_package_build (VcPackage *package, GError **error);
