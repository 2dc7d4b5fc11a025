/* Every key of the recipe format, in one table. It drives validation, `extends`, the moving of
 * relative paths and the JSON Schema. */
#pragma once

#include "recipe/node.h"

/* The kinds of map that hold keys, as bits. */
typedef enum
{
  VC_IN_RECIPE = 1 << 0,
  VC_IN_UPSTREAM = 1 << 1,
  VC_IN_DEPENDENCY = 1 << 2,
  VC_IN_PIN = 1 << 3,
  VC_IN_FIXED_BY = 1 << 4,

  VC_IN_ARCHIVE = 1 << 5,
  VC_IN_FILE = 1 << 6,
  VC_IN_GIT = 1 << 7,
  VC_IN_SOURCE = VC_IN_ARCHIVE | VC_IN_FILE | VC_IN_GIT,

  VC_IN_PATCH = 1 << 8,
  VC_IN_BACKPORT = 1 << 9,
  VC_IN_BAZEL = 1 << 10,
  VC_IN_CMAKE = 1 << 11,
  VC_IN_COPY = 1 << 12,
  VC_IN_DELETE = 1 << 13,
  VC_IN_REPLACE = 1 << 14,
  VC_IN_APPEND = 1 << 15,
  VC_IN_SERIES = 1 << 16,
  VC_IN_STEP = (VC_IN_SERIES << 1) - VC_IN_PATCH,

  VC_IN_VERSION = 1 << 17,
} VcKeyPlace;

/* What a text must look like. */
typedef enum
{
  VC_TEXT_ANY,      /* even empty, or `null` */
  VC_TEXT_NOTE,     /* even empty */
  VC_TEXT_WORD,     /* not empty */
  VC_TEXT_LOCATION, /* a URL, or a path from the recipe's folder */
  VC_TEXT_INSIDE,   /* a path that stays inside a tree */
  VC_TEXT_FOLDER,   /* the same, or the tree's root */
  VC_TEXT_SHA256,
  VC_TEXT_SHA512,
  VC_TEXT_INTEGRITY,
  VC_TEXT_COMMIT,
  VC_TEXT_SHORT_COMMIT,
  VC_TEXT_NUMBER,
  VC_TEXT_COUNT,
  VC_TEXT_BOOLEAN,
  VC_TEXT_FORMS,
} VcTextForm;

typedef struct
{
  const char *name, *pattern; /* for the schema; NULL for any */
  const char *what;           /* for messages */
  gboolean (*accepts) (const char *text);
} VcTextRule;

extern const VcTextRule vc_text_rules[VC_TEXT_FORMS];

typedef enum
{
  VC_SHAPE_TEXT,
  VC_SHAPE_TEXTS,        /* a text, or a list of them */
  VC_SHAPE_TEXT_BY_NAME, /* a map from any name to a text */
  VC_SHAPE_TEXTS_BY_NAME,
  VC_SHAPE_MAP, /* with the keys of @inner */
  VC_SHAPE_TEXT_OR_MAP,
  VC_SHAPE_MAPS, /* a list of them */
  VC_SHAPE_MAP_BY_NAME,
  VC_SHAPE_FREE, /* the step's own code checks it */
} VcShape;

typedef enum
{
  VC_KEY_KIND = 1 << 0, /* it says which kind of source or step this is */
  VC_KEY_REQUIRED = 1 << 1,
  VC_KEY_APPENDS = 1 << 2, /* to an inherited list */
  VC_KEY_MERGES = 1 << 3,  /* with an inherited map */
  VC_KEY_HASH = 1 << 4,    /* one of those in recipe/hashes.h; any will do for a required one */
} VcKeyFlags;

typedef struct
{
  const char *name;
  VcKeyPlace places;
  VcKeyFlags flags;
  VcShape shape;
  VcTextForm form;
  VcKeyPlace inner;
  const char *help;
} VcKey;

extern const VcKey vc_keys[]; /* ends with an empty row */

/* The row for @name in any of @places, or NULL. */
const VcKey *vc_key_find (VcKeyPlace places, const char *name);

/* The key that says which of @places @map is; NULL if it has none. */
const VcKey *vc_key_kind (VcKeyPlace places, const VcNode *map);

/* Checks the keys of @map, which is one of the kinds in @places, and removes those that have no
 * value. The recipe's sources are skipped here, and are checked once their `${...}` are filled
 * in. */
gboolean vc_keys_check (VcKeyPlace places, VcNode *map, GError **error);

/* The value of a VC_TEXT_BOOLEAN; FALSE for NULL. */
gboolean vc_text_is_true (const char *text);
