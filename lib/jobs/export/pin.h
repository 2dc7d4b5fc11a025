/* A source's pin as another tool must be told it. */
#pragma once

#include "package/steps/step.h"

typedef struct
{
  GStrv urls;       /* with no credentials, and local paths as file:// URLs */
  char *prefix;     /* of an archive: the folder that becomes the root, or "" */
  char *top;        /* of an archive: its single top folder, or ""; NULL if unseen */
  const char *type; /* of an archive, by its content: "zip", "tar", "tar.gz"...; NULL if unseen */
} VcExportPin;

/* Gives a notice for what other machines will lack: local files, credentials and --source. */
VcExportPin *vc_export_pin (const VcContext *context, const VcSource *source, GError **error);
void vc_export_pin_free (VcExportPin *pin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcExportPin, vc_export_pin_free)
