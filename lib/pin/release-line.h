/* A line of releases: the tags that follow each other, also where a project changes how it names
 * them. Names decide where they can. Commits are asked about only where names cannot. */
#pragma once

#include "pin/release.h"

/* How the commit of one tag stands to that of another. */
typedef enum
{
  VC_TAG_EARLIER,
  VC_TAG_SAME,
  VC_TAG_LATER,
  VC_TAG_BESIDE, /* on another branch, and not much older */
  VC_TAG_NOT_KNOWN,
} VcTagOrder;

typedef struct
{
  char *const *names;  /* all the tags of a repository */
  char *const *owners; /* what the project is called: see vc_tag_owner */
  VcTagOrder (*order) (const char *tag, const char *other, gpointer data);
  gpointer data;
} VcTagList;

typedef struct
{
  GPtrArray *releases; /* their names, oldest first, with one for each version */
  guint first_newer;   /* the index of the first that is newer than the pin */
  char *doubt;         /* if none is newer: a tag outside the line that may be, or NULL */
  gboolean is_early;   /* the pin is a pre-release */
} VcReleaseLine;

/* The line that the tag @pin is in. If @pin is NULL or has no version, the project's main line. */
VcReleaseLine vc_release_line (const VcTagList *list, const char *pin);
void vc_release_line_clear (VcReleaseLine *line);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcReleaseLine, vc_release_line_clear)
