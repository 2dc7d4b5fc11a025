/* Texts that a recipe writes with ${version}, so that the next version is a change to one line. */
#pragma once

#include "recipe/node.h"

/* A node for @text, written with ${version} in place of each @version. @from points into @text, and
 * nothing before it is replaced. @version may be NULL. */
VcNode *vc_versioned_text (const char *text, const char *from, const char *version);

/* The same for a location. Only the path of a URL is changed, or the file name of a local path. */
VcNode *vc_versioned_location (const char *location, const char *version);
