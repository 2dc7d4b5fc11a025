/* The choices that a vcpkg port can depend on, and what it does for each mix of those that matter.
 */
#pragma once

#include "base/json.h"
#include "jobs/import/port.h"

/* The platform, the processor, the linkage or a feature. */
typedef struct
{
  char *option;              /* its name in the recipe */
  const char *feature;       /* or NULL */
  const char *const *values; /* the first is the default */
  guint count;
} VcPortChoice;

typedef struct
{
  GArray *choices; /* the VcPortChoices that change a source or a patch */
  /* A VcPortReading for each mix of their values, of which the first has all defaults. */
  GPtrArray *readings;
  GPtrArray *skipped; /* the names of the options that matter too, but would make too many mixes */
} VcPortMixes;

/* @manifest is the port's vcpkg.json, and must outlive the result. */
VcPortMixes *vc_port_mixes_read (const char *folder, json_t *manifest, const char *version,
                                 GError **error);
void vc_port_mixes_free (VcPortMixes *mixes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcPortMixes, vc_port_mixes_free)

/* Which value the choice at @index has in the reading at @mix. */
guint vc_port_mix_value (const VcPortMixes *mixes, guint mix, guint index);
