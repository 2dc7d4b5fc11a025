/* What the parts of the loader and the editor share. Nothing outside recipe/ includes this. */
#pragma once

#include "recipe/document.h"
#include "recipe/keys.h"
#include "recipe/recipe.h"

/* One file of an `extends` chain. */
typedef struct
{
  const char *path;
  char *folder;
  char *patch_dir;
  gboolean is_private; /* it is outside the project and may not be a recipe at all */
} VcLayer;

typedef struct
{
  GArray *layers; /* VcLayers, outermost first */
  char *project;  /* the folder of the outermost's project */
  GBytes *text;   /* of the outermost */
  VcNode *root;   /* all layers merged; the sources are not yet checked */
} VcChain;

/* @text, unless NULL, stands in for the file at @path. */
VcChain *vc_chain_read (const char *path, GBytes *text, GError **error);
void vc_chain_free (VcChain *chain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcChain, vc_chain_free)

/* If *@error could quote text from a private layer, replaces it with an error that does not. */
void vc_chain_hide_private (const VcChain *chain, GError **error);

/* The file that @node was written in. Layers lie in one array, so a file that is extended has a
 * higher address than the one that extends it. */
const VcLayer *vc_chain_layer (const VcChain *chain, const VcNode *node);

/* Merges the map @outer into the map @source, as `extends` does. Takes over @outer. */
void vc_chain_merge_source (VcNode *source, VcNode *outer);

/* The recipe that `extends: @name` means in the file at @from. */
char *vc_recipe_find_parent (const char *name, const char *from, GError **error);
gboolean vc_recipe_is_shipped (const char *path);
/* Changes the relative paths in @document, a copy of @recipe's outermost file, for its new place.
 */
gboolean vc_recipe_relocate (const VcRecipe *recipe, VcDocument *document, GError **error);

/* Turning a chain into one recipe. */
typedef struct
{
  const VcChain *chain;
  VcRecipe *recipe;
  VcSource *source;       /* the one in hand */
  GHashTable *dropped;    /* the names (VcNodes) under `drop` that matched a step */
  GHashTable *step_names; /* all that were met, for hints */
  gsize filled_bytes, series_patches;
  const char *moved, *new_version; /* a source's name, and what its ${version} is to be; or NULL */
} VcLoader;

/* Gives @recipe its options. */
void vc_options_settle (VcRecipe *recipe, const VcChain *chain, GHashTable *settings);
/* The value of an option, noted as used by the source in hand; NULL if there is no such option. */
const char *vc_options_use (VcLoader *loader, const char *name);
/* Fills in `${...}` below @node, the source in hand. */
gboolean vc_options_fill (VcLoader *loader, VcNode *node, GError **error);
/* Escapes each `${...}` in @text that @recipe would fill in. @recipe is NULL for a new one. */
char *vc_options_escape (const VcRecipe *recipe, const char *text);
/* Does the `when` of @step hold? */
gboolean vc_options_decide (VcLoader *loader, const VcNode *step, gboolean *holds, GError **error);
/* A table of settings for each variant. The first is @settings, and the others add each mix of the
 * values that a `when` names. */
GPtrArray *vc_options_mixes (const VcRecipe *recipe, GHashTable *settings, GError **error);

/* The option that chooses among the `versions` of @source, one of @sources; NULL if it has none. */
char *vc_versions_option (const VcNode *sources, const char *source);
/* What the `when` of @step, one of @source's, has under `version`; or NULL. */
const VcNode *vc_step_ranges (const VcSource *source, const VcNode *step);
/* Has @map, a source or an entry of its `versions`, a hash or a commit? */
gboolean vc_gives_pin (const VcNode *map);
/* Gives @node, the source in hand, the keys of its chosen version. */
gboolean vc_versions_choose (VcLoader *loader, VcNode *node, GError **error);
/* @outer is a source that extends @inner. If it names one version or has its own pin, this removes
 * the other `versions` from @inner. */
void vc_versions_inherit (VcNode *inner, const VcNode *outer);

/* The VcRecipeSteps of @owner, a source or a dependency. */
GPtrArray *vc_steps_load (VcLoader *loader, const VcNode *owner, GError **error);
/* Fails if a name under @owner's `drop` has matched no step. */
gboolean vc_steps_check_drops (const VcLoader *loader, const VcNode *owner, GError **error);

/* The text under @key, as a location (see vc_recipe_locate), as a clean path, or as a commit in
 * lower case. NULL if there is no such key. */
char *vc_loader_location (const VcLoader *loader, const VcNode *map, const char *key);
char *vc_loader_path (const VcNode *map, const char *key);
char *vc_loader_commit (const VcNode *map, const char *key);

/* Adds the source called @name to the recipe. */
gboolean vc_source_load (VcLoader *loader, const VcNode *name, const VcNode *node, GError **error);
/* Does another step have the same name as @step? It looks among the steps of @dependency, or of
 * @source itself if that is NULL. */
gboolean vc_source_has_namesake (const VcSource *source, const char *dependency,
                                 const VcRecipeStep *step);
void vc_source_free (VcSource *source);
