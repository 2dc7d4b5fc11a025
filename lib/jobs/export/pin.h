/* A source's pin as another tool must be told it. */
#pragma once

#include "pin/pin.h"

/* What an archive's content shows. Both are NULL if it was not looked at. */
typedef struct
{
  char *top;           /* its single top folder, or "" */
  const char *type;    /* "zip", "tar", "tar.gz" and so on */
  gboolean has_litter; /* see vc_archive_tree_has_litter */
} VcArchiveFacts;

void vc_archive_facts_clear (VcArchiveFacts *facts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcArchiveFacts, vc_archive_facts_clear)

/* Sets *@shared to the values of @pin, with no credentials, local paths as file:// URLs, and an
 * archive's `strip_prefix` spelt out. Gives a notice for what other machines will lack: local
 * files, credentials and --source. */
gboolean vc_export_pin (const VcPin *pin, VcPin *shared, VcArchiveFacts *facts, GError **error);
