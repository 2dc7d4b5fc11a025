/* A loaded recipe: `extends` merged, `${...}` filled in, `when` decided, series files expanded,
 * local paths absolute, and everything validated. Lists that may be absent are NULL. */
#pragma once

#include "base/digest.h"

typedef enum
{
  VC_NODE_TEXT,
  VC_NODE_LIST,
  VC_NODE_MAP,
} VcNodeKind;

/* A YAML value. */
typedef struct
{
  VcNodeKind kind;
  char *text;
  gboolean plain;   /* the text was written without quotes */
  GPtrArray *keys;  /* of a map: a text VcNode for each item */
  GPtrArray *items; /* VcNodes of a list or map */
  const char *file;
  guint line;
} VcNode;

/* The value under @key, or NULL. @map may be NULL. */
const VcNode *vc_node_get (const VcNode *map, const char *key);
/* The text under @key, or NULL. */
const char *vc_node_text (const VcNode *map, const char *key);
/* A text, or a list of them, as a new list. NULL for NULL. */
GStrv vc_node_texts (const VcNode *node);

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

typedef struct
{
  VcStepKind kind;
  char *name;         /* in reports */
  const VcNode *node; /* the step's keys; its file and line are the step's place */
  /* The value of the kind's own key. patch and copy: an absolute path or a URL; backport: the
   * commit; delete: NULL (see the node); the others: a clean path in the tree. */
  char *subject;
  gboolean pinned; /* a remote file has a hash */
  VcDigest sha256;

  guint strip, fuzz; /* patch */
  char *dir;         /* patch: a clean path, or "" */
  char *series;      /* patch: the series file that lists it, or NULL */
  guint series_line;
  char *from; /* backport: a fork's location, or NULL */

  char *fixed_by;    /* a commit, or NULL */
  char *fixed_by_in; /* the source whose upstream has it; NULL for the step's own */
} VcStep;

/* One entry under `dependencies:`. */
typedef struct
{
  char *name;
  const VcNode *node;
  GStrv also;
  GPtrArray *steps; /* VcSteps; never NULL */
  GStrv pin_urls;
  gboolean pin_hashed;
  VcDigest pin_sha256;
  char *pin_commit;
  char *pin_strip_prefix;
  GStrv drop_patches;
  char *vendor;
  char *upstream; /* a git location, or NULL to guess it */
  gboolean skip;
} VcDependency;

typedef enum
{
  VC_SOURCE_ARCHIVE,
  VC_SOURCE_FILE,
  VC_SOURCE_GIT,
} VcSourceKind;

typedef struct
{
  char *name;
  const VcNode *node;
  VcSourceKind kind;
  char *version;
  GStrv urls;         /* URLs and absolute paths; a git source has one */
  VcDigest sha256;    /* archive and file */
  char *commit, *ref; /* git */
  gboolean submodules;
  char *strip_prefix; /* NULL for the single top folder */
  char *into;         /* a clean path, never "", and not inside another source's */
  GStrv include, exclude, ignore;
  char *license;
  char *upstream_git, *upstream_ref; /* as written or guessed; NULL if unknown */
  GPtrArray *steps;                  /* VcSteps; never NULL */
  GPtrArray *dependencies;           /* VcDependencies; never NULL */
  GHashTable *options;               /* name to value, of the options that this source uses */
} VcSource;

typedef struct
{
  char *name; /* the file's name without its ending */
  char *path; /* of the outermost file */
  gboolean shipped;
  char *description;
  char *patch_dir;    /* of the outermost file */
  GPtrArray *sources; /* VcSources, in order */
} VcRecipe;

/* The path of the recipe that @name stands for: a path, a name to look up, or NULL for
 * ./vendor.yaml. */
char *vc_recipe_find (const char *name, GError **error);

/* @settings maps option names, `os` and `arch` to values, and may be NULL. */
VcRecipe *vc_recipe_load (const char *path, GHashTable *settings, GError **error);

/* A VcRecipe for each mix of the values that a `when` names, for the options that @settings leaves
 * open. The first is what vc_recipe_load gives. */
GPtrArray *vc_recipe_load_variants (const char *path, GHashTable *settings, GError **error);

void vc_recipe_free (VcRecipe *recipe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcRecipe, vc_recipe_free)

/* The source called @name. The error names the nearest. */
VcSource *vc_recipe_source (const VcRecipe *recipe, const char *name, GError **error);

/* Keeps only the sources in @names; NULL keeps all. */
gboolean vc_recipe_narrow (VcRecipe *recipe, char *const *names, GError **error);
