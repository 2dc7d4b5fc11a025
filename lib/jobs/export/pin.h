/* A source's pin, in the form that Bazel or CMake needs. */
#pragma once

#include "pin/pin.h"

/* Facts about an archive. @top and @type are NULL if it was not read. */
typedef struct
{
  char *top;           /* its single top folder, or "" */
  const char *type;    /* "zip", "tar", "tar.gz" and so on */
  gboolean has_litter; /* see vc_archive_tree_has_litter */
} VcArchiveFacts;

void vc_archive_facts_clear (VcArchiveFacts *facts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcArchiveFacts, vc_archive_facts_clear)

/* Sets *@shared to a copy of @pin that can be published. It has no credentials, local paths are
 * file:// URLs, and an archive's `strip_prefix` is spelt out. Gives a notice of each thing that
 * other machines will lack: local files, credentials and --source. */
gboolean vc_export_pin (const VcPin *pin, VcPin *shared, VcArchiveFacts *facts, GError **error);
