#include "recipe/keys.h"

#include <string.h>

#define KIND (VC_KEY_KIND | VC_KEY_REQUIRED)
#define REQUIRED VC_KEY_REQUIRED
#define HASH VC_KEY_HASH
#define DOWNLOADS                                                                                  \
  (VC_IN_ARCHIVE | VC_IN_FILE | VC_IN_PIN | VC_IN_PATCH | VC_IN_COPY | VC_IN_VERSION)
#define TEXT(form) VC_SHAPE_TEXT, VC_TEXT_##form, 0
#define TEXTS(form) VC_SHAPE_TEXTS, VC_TEXT_##form, 0
#define OF(shape, form, inner) VC_SHAPE_##shape, VC_TEXT_##form, inner

/* clang-format off */
const VcKey vc_keys[] = {
  { "format", VC_IN_RECIPE, 0, TEXT (NUMBER), "The version of the recipe format: 1" },
  { "description", VC_IN_RECIPE, 0, TEXT (NOTE), "One line, shown by `vendorctl list`" },
  { "extends", VC_IN_RECIPE, 0, TEXT (WORD), "The name or path of a recipe to build on" },
  { "patch_dir", VC_IN_RECIPE, 0, TEXT (LOCATION), "The folder of this file's step files" },
  { "options", VC_IN_RECIPE, VC_KEY_MERGES, OF (TEXT_BY_NAME, ANY, 0), "Defaults for --set" },
  { "sources", VC_IN_RECIPE, VC_KEY_MERGES, OF (MAP_BY_NAME, ANY, VC_IN_SOURCE),
    "The pinned sources, by name" },
  { "drop", VC_IN_RECIPE | VC_IN_SOURCE | VC_IN_DEPENDENCY | VC_IN_VERSION, VC_KEY_APPENDS,
    TEXTS (WORD), "Names of inherited steps, or of patches in a series, to leave out" },

  { "version", VC_IN_SOURCE, 0, TEXT (WORD), "The value of ${version}" },
  { "versions", VC_IN_SOURCE, VC_KEY_MERGES, OF (MAP_BY_NAME, ANY, VC_IN_VERSION),
    "The versions that --set can choose, each with its pin" },
  { "archive", VC_IN_ARCHIVE, KIND, TEXTS (LOCATION), "A URL or path, or a list to try in order" },
  { "file", VC_IN_FILE, KIND, TEXTS (LOCATION), "A URL or path, or a list to try in order" },
  { "git", VC_IN_GIT, KIND, TEXT (LOCATION), "The URL or path of a git repository" },
  { "sha256", VC_IN_ARCHIVE | VC_IN_FILE, REQUIRED | HASH, TEXT (SHA256), "The download's hash" },
  { "sha512", DOWNLOADS, HASH, TEXT (SHA512), "A hash in place of `sha256`, or beside it" },
  { "integrity", DOWNLOADS, HASH, TEXT (INTEGRITY), "A hash as Bazel writes it: sha384-<base64>" },
  { "commit", VC_IN_GIT, REQUIRED, TEXT (COMMIT), "The pinned commit" },
  { "ref", VC_IN_GIT | VC_IN_VERSION, 0, TEXT (WORD),
    "The tag or branch that the commit came from" },
  { "submodules", VC_IN_GIT, 0, TEXT (BOOLEAN), "Whether to include submodules" },
  { "strip_prefix", VC_IN_ARCHIVE | VC_IN_GIT | VC_IN_PIN | VC_IN_VERSION, 0, TEXT (FOLDER),
    "The folder that becomes the root; by default an archive's single top folder" },
  { "into", VC_IN_SOURCE | VC_IN_VERSION, 0, TEXT (INSIDE),
    "Where the tree goes; by default the source's name" },
  { "include", VC_IN_SOURCE, 0, TEXTS (WORD), "Patterns of the files to keep" },
  { "exclude", VC_IN_SOURCE, 0, TEXTS (WORD), "Patterns of the files to leave out" },
  { "ignore", VC_IN_SOURCE, 0, TEXTS (WORD), "Patterns of what builds write into the tree" },
  { "license", VC_IN_SOURCE, 0, TEXT (WORD), "An SPDX expression, or a licence's name" },
  { "upstream", VC_IN_SOURCE | VC_IN_DEPENDENCY | VC_IN_VERSION, VC_KEY_MERGES,
    OF (MAP, ANY, VC_IN_UPSTREAM), "The git repository that holds the history" },
  { "steps", VC_IN_SOURCE | VC_IN_DEPENDENCY, VC_KEY_APPENDS, OF (MAPS, ANY, VC_IN_STEP),
    "The changes, in order" },
  { "dependencies", VC_IN_SOURCE | VC_IN_VERSION, VC_KEY_MERGES,
    OF (MAP_BY_NAME, ANY, VC_IN_DEPENDENCY),
    "Changes to what the source's Bazel or CMake files download, by declared name" },

  { "archive", VC_IN_VERSION, 0, TEXTS (LOCATION), "This version's own URL or path, or a list" },
  { "file", VC_IN_VERSION, 0, TEXTS (LOCATION), "This version's own URL or path, or a list" },
  { "git", VC_IN_VERSION, 0, TEXT (LOCATION), "This version's own repository" },
  { "sha256", VC_IN_VERSION, HASH, TEXT (SHA256), "The hash of this version's download" },
  { "commit", VC_IN_VERSION, 0, TEXT (COMMIT), "This version's commit" },

  { "git", VC_IN_UPSTREAM, 0, TEXT (LOCATION), "The URL or path of the repository" },
  { "ref", VC_IN_UPSTREAM, 0, TEXT (WORD), "The tag or commit there that the pin stands for" },

  { "also", VC_IN_DEPENDENCY, 0, TEXTS (WORD), "Other declarations to treat alike" },
  { "pin", VC_IN_DEPENDENCY, 0, OF (MAP, ANY, VC_IN_PIN), "Another version to download" },
  { "drop_patches", VC_IN_DEPENDENCY, 0, TEXTS (WORD), "Carried patches to take out" },
  { "skip", VC_IN_DEPENDENCY, 0, TEXT (BOOLEAN), "Whether mirrors may leave it out" },
  { "vendor", VC_IN_DEPENDENCY, 0, TEXT (INSIDE), "The folder of the tree to unpack it into" },
  { "archive", VC_IN_PIN, 0, TEXTS (LOCATION), "A URL, or a list to try in order" },
  { "sha256", VC_IN_PIN, HASH, TEXT (SHA256), "The archive's hash" },
  { "commit", VC_IN_PIN, 0, TEXT (COMMIT), "The commit to move to" },

  { "patch", VC_IN_PATCH, KIND, TEXT (WORD), "Applies this patch: a file or a URL" },
  { "series", VC_IN_SERIES, KIND, TEXT (WORD), "Applies the patches of this quilt series file" },
  { "backport", VC_IN_BACKPORT, KIND, TEXT (SHORT_COMMIT), "Merges this upstream commit" },
  { "bazel", VC_IN_BAZEL, KIND, TEXT (INSIDE), "Edits this BUILD or .bzl file" },
  { "cmake", VC_IN_CMAKE, KIND, TEXT (INSIDE), "Edits this CMake file" },
  { "copy", VC_IN_COPY, KIND, TEXT (WORD), "Copies this file, folder or URL into the tree" },
  { "delete", VC_IN_DELETE, KIND, TEXTS (WORD), "Deletes the files that match these patterns" },
  { "replace", VC_IN_REPLACE, KIND, TEXT (INSIDE), "Replaces text in this file" },
  { "append", VC_IN_APPEND, KIND, TEXT (INSIDE), "Adds lines to the end of this file" },
  { "name", VC_IN_STEP, 0, TEXT (WORD), "The step's name in reports and for `drop`" },
  { "why", VC_IN_STEP, 0, TEXT (NOTE), "The reason for the change" },
  { "when", VC_IN_STEP, 0, OF (TEXTS_BY_NAME, ANY, 0),
    "The option values, and the ranges of `version`, that the step is for" },
  { "replaces", VC_IN_STEP, 0, TEXT (WORD), "The name of an earlier step whose place it takes" },
  { "fixed_by", VC_IN_STEP, 0, OF (TEXT_OR_MAP, SHORT_COMMIT, VC_IN_FIXED_BY),
    "The upstream commit that makes the step needless" },
  { "in", VC_IN_FIXED_BY, 0, TEXT (WORD), "The source whose upstream has the commit" },
  { "commit", VC_IN_FIXED_BY, REQUIRED, TEXT (SHORT_COMMIT), "The commit" },
  { "sha256", VC_IN_PATCH | VC_IN_COPY, HASH, TEXT (SHA256), "The file's hash; a URL needs one" },
  { "strip", VC_IN_PATCH | VC_IN_SERIES, 0, TEXT (NUMBER),
    "Leading folders to take off the patch's paths; by default 1" },
  { "fuzz", VC_IN_PATCH | VC_IN_SERIES, 0, TEXT (NUMBER),
    "Context lines that may differ; by default 0" },
  { "dir", VC_IN_PATCH | VC_IN_SERIES, 0, TEXT (FOLDER), "The folder of the tree to apply it in" },
  { "paths", VC_IN_PATCH | VC_IN_SERIES, 0, TEXTS (WORD),
    "Patterns of the files to take from the patch" },
  { "from", VC_IN_BACKPORT, 0, TEXT (LOCATION), "The fork that has the commit" },
  { "paths", VC_IN_BACKPORT, 0, TEXTS (WORD), "Patterns of the files to take from the commit" },
  { "target", VC_IN_BAZEL, 0, TEXT (WORD), "The name of the call to edit" },
  { "variable", VC_IN_BAZEL, 0, TEXT (WORD), "The variable to edit" },
  { "branch", VC_IN_BAZEL, 0, TEXT (WORD), "The condition of the select() branch to edit" },
  { "add", VC_IN_BAZEL, 0, OF (FREE, ANY, 0), "Items to add, by attribute" },
  { "remove", VC_IN_BAZEL, 0, OF (FREE, ANY, 0), "Items to remove, by attribute" },
  { "set", VC_IN_BAZEL, 0, OF (FREE, ANY, 0), "New values, by attribute" },
  { "call", VC_IN_CMAKE, REQUIRED, TEXTS (ANY), "The command and its leading arguments" },
  { "add", VC_IN_CMAKE, 0, OF (FREE, ANY, 0), "Arguments to add" },
  { "remove", VC_IN_CMAKE, 0, OF (FREE, ANY, 0), "Arguments to remove" },
  { "set", VC_IN_CMAKE, 0, OF (FREE, ANY, 0), "New values, by keyword" },
  { "to", VC_IN_COPY, REQUIRED, TEXT (FOLDER), "Its path in the tree; for a folder, also `.`" },
  { "old", VC_IN_REPLACE, REQUIRED, TEXT (ANY), "The text to find" },
  { "new", VC_IN_REPLACE, REQUIRED, TEXT (ANY), "The text to put in its place" },
  { "count", VC_IN_REPLACE, 0, TEXT (COUNT), "How often it occurs, or `all`; by default 1" },
  { "text", VC_IN_APPEND, REQUIRED, TEXT (ANY), "The lines to add" },
  { 0 },
};
/* clang-format on */

const VcKey *
vc_key_find (VcKeyPlace places, const char *name)
{
  for (const VcKey *key = vc_keys; key->name != NULL; key++)
    if ((key->places & places) != 0 && strcmp (key->name, name) == 0)
      return key;
  return NULL;
}

const VcKey *
vc_key_kind (VcKeyPlace places, const VcNode *map)
{
  for (guint i = 0; map->kind == VC_NODE_MAP && i < map->keys->len; i++)
    {
      const VcKey *key = vc_key_find (places, vc_node_key (map, i)->text);
      if (key != NULL && (key->flags & VC_KEY_KIND) != 0
          && !vc_node_is_null (vc_node_item (map, i)))
        return key;
    }
  return NULL;
}
