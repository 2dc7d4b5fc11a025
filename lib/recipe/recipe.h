/* A loaded recipe: `extends` merged, `${...}` filled in, `when` decided, series files expanded,
 * local paths absolute, and everything validated. Lists that may be absent are NULL. */
#pragma once

#include "base/digest.h"
#include "pin/pin.h"
#include "recipe/node.h"

#define VC_DEFAULT_RECIPE "vendor.yaml"
#define VC_MAX_RECIPE_EXTENDS 32
#define VC_MAX_RECIPE_VARIANTS 1024

typedef struct VcRecipe VcRecipe;

/* Stamps hash these numbers, so they must not change. */
typedef enum
{
  VC_STEP_PATCH, /* also each patch of a series */
  VC_STEP_BACKPORT,
  VC_STEP_BAZEL,
  VC_STEP_CMAKE,
  VC_STEP_COPY,
  VC_STEP_DELETE,
  VC_STEP_REPLACE,
  VC_STEP_APPEND,
} VcStepKind;

/* A step as the recipe writes it. package/steps/step.h loads it. */
typedef struct VcRecipeStep
{
  VcStepKind kind;
  char *name;         /* in reports */
  guint order;        /* its position, counting the steps that `when` or `drop` leave out */
  const VcNode *node; /* the step's keys; its file and line are the step's place */
  /* The value of the kind's own key. patch and copy: an absolute path or a URL; backport: the
   * commit; delete: NULL (see the node); the others: a clean path in the tree. */
  char *subject;
  gboolean pinned;          /* its file has a hash, as a remote one must */
  char *sha256, *integrity; /* as in a VcPin; either may be NULL */

  guint strip, fuzz; /* patch */
  char *dir;         /* patch: a clean path, or "" */
  char *series;      /* patch: the series file that lists it, or NULL */
  guint series_line;
  gboolean leads_series; /* it is the first step of its series */
  gboolean reverse;      /* patch: its series says -R */
  char *from;            /* backport: a fork's location, or NULL */
  char *to;              /* copy: a clean path in the tree */
  guint count;           /* replace: how many; 0 for all */

  char *fixed_by;    /* a commit, or NULL */
  char *fixed_by_in; /* the source or dependency whose upstream has it; NULL for the step's own */

  /* copy: the patches of its list that `drop` or `replaces` have taken out by their own names, as
   * VcRecipeSteps. The folder that it copies may hold their files. */
  GPtrArray *taken_out;
  const struct VcRecipeStep *successor; /* of such a patch: the step that runs instead, or NULL */
} VcRecipeStep;

/* The path in the tree to which the step @copy puts the absolute @file; or NULL if it does not, or
 * is of another kind. */
char *vc_recipe_step_copy_of (const VcRecipeStep *copy, const char *file);

/* Does what @step does depend on `${@name}`, which is an option or `version`? */
gboolean vc_recipe_step_uses (const VcRecipeStep *step, const char *name);

/* The length of the ending of @name that says it is compressed, such as ".gz"; else 0. */
gsize vc_compressed_ending (const char *name);

/* Is @step all of a local patch file whose name allows plain text? Only such a file can be written
 * again from what the step does. */
gboolean vc_recipe_step_is_whole_file (const VcRecipeStep *step);

/* One entry under `dependencies:`. */
typedef struct
{
  char *name;
  const VcNode *node;
  GStrv also;
  GPtrArray *steps; /* VcRecipeSteps; never NULL */
  /* Only what `pin` and `upstream` say: URLs with their hash, or a commit. The rest comes from the
   * declaration. */
  VcPin pin;
  GStrv drop_patches;
  char *vendor;
  gboolean skip;
} VcDependency;

/* Has it a `pin`? */
gboolean vc_dependency_moves_pin (const VcDependency *entry);

/* Has it a `pin` or `drop_patches`, which change what the build's own patches are applied to? */
gboolean vc_dependency_repins (const VcDependency *entry);

/* Does it change the source's tree? `skip` alone concerns only mirrors. */
gboolean vc_dependency_changes_tree (const VcDependency *entry);

typedef struct
{
  char *name;
  const VcNode *node;
  VcPin pin;             /* its upstream is as written, or guessed */
  char *into;            /* a clean path, never "" */
  const char *outermost; /* the `into` of the outermost source that holds this one, or its own */
  GPtrArray *inner;      /* the VcSources that lie inside it; never NULL */
  GStrv ignore;          /* as written, and the folders of @inner */
  char *license;
  GPtrArray *steps;        /* VcRecipeSteps; never NULL */
  GPtrArray *dependencies; /* VcDependencies; never NULL */
  /* the options that it uses, with their values; may include `os` and `arch` */
  GHashTable *options;
  GHashTable *chosen; /* the same, of those that the call has set */
  const VcRecipe *recipe;

  /* For a source with `versions`; else NULL and zeros. */
  char *version_option; /* "version", or "NAME.version" if several sources have them */
  guint version_index;  /* the position of its current version under `versions` */
  gboolean has_default_version;
} VcSource;

/* Would @step still run if @source moved to @version, which may be NULL? It would unless its range
 * excludes that version. A range that names the source's current version moves with it. */
gboolean vc_recipe_step_suits (const VcSource *source, const VcRecipeStep *step,
                               const char *version);

/* A step that @version would have by its range, and that the current version of @source lacks; or
 * NULL. */
const VcNode *vc_source_step_gained (const VcSource *source, const char *version);

/* Its own VcRecipeSteps and those of its dependencies, borrowed. */
GPtrArray *vc_source_all_steps (const VcSource *source);

/* The entry under `dependencies:` that is called @name, or lists it under `also`; or NULL. */
const VcDependency *vc_source_dependency (const VcSource *source, const char *name);

struct VcRecipe
{
  char *name;    /* the file's name without its ending */
  char *path;    /* of the outermost file */
  char *project; /* the folder of the project that holds it: see base/project.h */
  char *place;   /* its path in the project, or its name if it is shipped */
  GBytes *text;  /* of that file */
  gboolean shipped;
  char *description;
  char *patch_dir;             /* of the outermost file */
  VcNode *drop;                /* the list at the top, or NULL */
  GPtrArray *sources;          /* VcSources, in order */
  GPtrArray *all_sources;      /* the same before vc_recipe_narrow */
  GHashTable *options;         /* name to value, of every option, `os` and `arch` */
  GHashTable *chosen;          /* the same, of those that the call has set */
  GHashTable *heeded;          /* the options whose value has an effect, or is the default */
  gboolean has_version_option; /* `version` is a plain option here, so `when` takes no ranges */
  GPtrArray *files; /* the paths that it was read from: recipes, outermost first, then series */
  GPtrArray *empty_series; /* those of the series files that list no patch; borrowed */
};

/* The path of the recipe that @name stands for: a path, a name to look up, or NULL for
 * ./vendor.yaml. */
char *vc_recipe_find (const char *name, GError **error);

/* The absolute form of @path, with the symlinks of its folder resolved. */
char *vc_recipe_absolute (const char *path);
/* A URL as it is; a path made absolute from @folder (NULL for the current one). */
char *vc_recipe_locate (const char *location, const char *folder);

/* The name of the recipe at @path. */
char *vc_recipe_name (const char *path);

/* The paths of all recipes that can be found by name, in order of their names. */
GPtrArray *vc_recipe_list (void);

/* @settings maps option names, `os` and `arch` to values, and may be NULL. Names that the recipe
 * does not have are passed over. */
VcRecipe *vc_recipe_load (const char *path, GHashTable *settings, GError **error);

/* The same, as if the file at @path held @text. */
VcRecipe *vc_recipe_load_text (const char *path, GBytes *text, GHashTable *settings,
                               GError **error);

/* The recipe of @source again, with @version wherever that source has ${version}. Nothing else
 * changes: its hashes stay, and its `when`s are still decided by its old version. */
VcRecipe *vc_recipe_load_moved (const VcSource *source, const char *version, GError **error);

/* Loads a VcRecipe for each variant: each mix of the `versions` and of the values that a `when`
 * names. Options in @settings keep their one value. The first variant is what vc_recipe_load
 * gives. */
GPtrArray *vc_recipe_load_variants (const char *path, GHashTable *settings, GError **error);
/* The same, as if the file at @path held @text. */
GPtrArray *vc_recipe_load_variants_text (const char *path, GBytes *text, GHashTable *settings,
                                         GError **error);

void vc_recipe_free (VcRecipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcRecipe, vc_recipe_free)

/* Adds to @folders those that @recipe may read without --allow-read: its project, the folder of the
 * shipped recipes, and those in VENDORCTL_RECIPES. */
void vc_recipe_add_own_folders (const VcRecipe *recipe, GPtrArray *folders);

/* Fails if a `copy` or a `file` of @recipe takes a local file from outside @folders. */
gboolean vc_recipe_check_reads (const VcRecipe *recipe, const GPtrArray *folders, GError **error);

/* The source called @name, even if it was narrowed away. The error names the nearest. */
VcSource *vc_recipe_source (const VcRecipe *recipe, const char *name, GError **error);

/* The set of the names (borrowed) of all sources and, if asked, of their `dependencies`. */
GHashTable *vc_recipe_names (const VcRecipe *recipe, gboolean dependencies);

/* Keeps only the sources in @names; NULL keeps all. */
void vc_recipe_narrow (VcRecipe *recipe, char *const *names);
