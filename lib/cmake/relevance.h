/* Which calls can have a bearing on the watched ones. Most of a project is about targets and flags,
 * and following that through every configuration would take far longer than all the rest. */
#pragma once

#include "cmake/trace.h"

typedef struct VcRelevance VcRelevance;

/* Sets `needed` in each of @sources. @built_in has the names of the commands whose definitions are
 * never run. With @hooked, project() may include files. */
VcRelevance *vc_relevance_new (const GPtrArray *sources, const VcCmakeWatcher *watcher,
                               GHashTable *built_in, gboolean hooked);
void vc_relevance_free (VcRelevance *relevance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcRelevance, vc_relevance_free)

/* Is the variable @name set by calls that are skipped? Its value is unknown then. That happens
 * where a name is put together, and is remembered. */
gboolean vc_relevance_misses (VcRelevance *relevance, const char *name);

/* Remembers that code outside the sources defines the command @name, whose calls are skipped. */
void vc_relevance_add_command (VcRelevance *relevance, const char *name);

/* Makes the calls needed that set what was missed, and those of such commands. Gives FALSE if there
 * are none. */
gboolean vc_relevance_widen (VcRelevance *relevance);
