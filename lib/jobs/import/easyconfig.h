/* The values of an EasyBuild easyconfig, and its templates such as %(version)s. */
#pragma once

#include "jobs/import/draft.h"
#include "starlark/eval.h"

typedef struct
{
  VcEval eval;
  VcDraft *draft;
  const char *path;
  VcScript script;
  json_t *checksums;   /* the checksums.json beside it, or NULL */
  const char *arch;    /* the value of ARCH and %(arch)s */
  GStringChunk *texts; /* holds all texts that are given out */
} VcEasyconfig;

/* What has sources and patches: the easyconfig itself, an extension or a component. */
typedef struct
{
  VcEasyconfig *file;
  const char *name, *version;
  const VcTable *own, *defaults; /* its parameters; either may be NULL */
  gboolean is_extension;
} VcEasyPart;

/* @draft and @path must outlive it. */
VcEasyconfig *vc_easyconfig_read (VcDraft *draft, const char *path, GError **error);
void vc_easyconfig_free (VcEasyconfig *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcEasyconfig, vc_easyconfig_free)

/* A parameter of @part, or the item @key of a dict. NULL if there is none, or it is None. */
VcValue *vc_easy_get (const VcEasyPart *part, const char *key);
VcValue *vc_easy_item (const VcValue *dict, const char *key);

/* The line on which @value was made, or 0. */
guint vc_easy_line (const VcValue *value);

/* Sets the error that @value is not the @wanted thing, or needs Python to run. Gives FALSE. */
gboolean vc_easy_fail (const VcEasyconfig *file, const VcValue *value, const char *wanted,
                       GError **error);

/* The string @value with the templates of @part filled in. @wanted says what it is, for errors. */
const char *vc_easy_text (const VcEasyPart *part, VcValue *value, const char *wanted,
                          GError **error);

/* The SHA-256 that @part gives for the file @name, which is at @index among its sources and
 * patches; or NULL. */
const char *vc_easy_sha256 (const VcEasyPart *part, const char *name, gsize index);
