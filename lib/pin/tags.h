/* A pin among the tags of its upstream. */
#pragma once

#include "pin/release-line.h"
#include "pin/upstream.h"

/* What @pin is called upstream, without refs/tags/: its ref, or else its commit, or NULL. */
const char *vc_pin_ref_name (const VcPin *pin);

/* The tag among @names that stands for @version of @pin: the one that is named most like the pin's
 * own tag, or like its project. NULL if there is none, or if several fit equally well. */
const char *vc_pin_tag_of_version (const VcPin *pin, char *const *names, const char *version);

/* The commit of the tag @name. The pin's repository must be open, as for the two below. */
gboolean vc_pin_tag_commit (VcPin *pin, const char *name, VcCommitId *commit, GError **error);

/* How @commit stands to @other. Times decide where they are far apart, and ancestry elsewhere. */
VcTagOrder vc_pin_order (VcPin *pin, const VcCommitId *commit, const VcCommitId *other);

/* The line of releases among @names that @tag is in. With @tag NULL, the main one. */
VcReleaseLine vc_pin_release_line (VcPin *pin, char *const *names, const char *tag);
