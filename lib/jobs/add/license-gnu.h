/* The text of a GNU licence does not say whether later versions of it apply. The notices in a
 * project's files do. An SPDX identifier with neither "-only" nor "-or-later" is called open here.
 */
#pragma once

#include <glib.h>

/* Is @id open, as "GPL-2.0" is? */
gboolean vc_gnu_is_open (const char *id);

/* Adds to @ids, as new strings, the licence that each GNU notice or SPDX tag in @text grants, such
 * as "GPL-2.0-or-later". It stops where the full text of a licence starts.
 * Gives FALSE, and adds none, if @text has an exception or a second licence. */
gboolean vc_gnu_read_notices (const char *text, GPtrArray *ids);

/* Adds "-only" or "-or-later" to the open @id, if all @notices agree on which. NULL if they
 * disagree or do not say. */
char *vc_gnu_settle (const char *id, const GPtrArray *notices);
