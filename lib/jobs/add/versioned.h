/* Texts that a recipe writes with ${version}, so that the next version is a change to one line. */
#pragma once

#include "recipe/node.h"

/* @text, with ${version} wherever @version stands from @from on. @version may be NULL. */
VcNode *vc_versioned_text (const char *text, const char *from, const char *version);

/* The same for a URL's path, or for the file name of a local path. */
VcNode *vc_versioned_location (const char *location, const char *version);
