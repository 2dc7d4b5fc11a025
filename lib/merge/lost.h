/* The names that a text had in the base, and has lost in upstream. Only files in merge/ include
 * this. */
#pragma once

#include "patch/lines.h"

/* A table whose keys are names, and whose values are their new names or NULL. All are new strings.
 */
GHashTable *vc_names_new (void);

/* Takes the names that @file has, which may be NULL, out of @names. */
void vc_names_remove_in (GHashTable *names, const VcFile *file);

/* Takes out those that a line in @range defines. */
void vc_names_remove_defined (GHashTable *names, const char *path, const VcLines *lines,
                              VcLineRange range);

/* Takes out all others. */
void vc_names_keep_defined (GHashTable *names, const char *path, const VcLines *lines,
                            VcLineRange range);

/* A function or a file in both versions. */
typedef struct
{
  const char *path;
  VcFile *base, *upstream;
} VcScope;

/* A name that is gone may still come from a library. This is what it takes to count as lost. */
typedef enum
{
  VC_IF_DEFINED, /* in the base's text */
  VC_IF_DEFINED_OR_REPLACED,
  VC_IF_NOT_GIVEN, /* by the language or its tools */
} VcEvidence;

/* Upstream's version of @scope has none of @names. Adds those that it has lost to @lost. */
void vc_names_add_lost (const VcScope *scope, GHashTable *names, VcEvidence evidence,
                        GHashTable *lost);
