/* The hunks of a unified diff, as text. */
#pragma once

#include "tree/tree.h"

/* Appends the hunks that turn @before into @after, with @context lines around each change. A NULL
 * file stands for an empty one. */
void vc_hunks_write (GString *out, const VcFile *before, const VcFile *after, guint context);
