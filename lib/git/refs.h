/* What a name may stand for on a server. */
#pragma once

#include <glib.h>

/* git abbreviates an id to no fewer digits unless it is told to. */
#define VC_GIT_USUAL_ID 7

/* The full names of the refs that @revision may mean, as new strings, in the order of
 * gitrevisions(7). A NULL follows them. */
GPtrArray *vc_git_ref_meanings (const char *revision);
