/* Work shared among threads. */
#pragma once

#include <glib.h>

typedef gboolean (*VcTask) (gsize index, gpointer data, GError **error);

/* Runs @task for each index below @count on up to @jobs threads, the caller's among them. After a
 * failure no more tasks start, and the error is that of the lowest index that failed. */
gboolean vc_parallel (gsize count, guint jobs, VcTask task, gpointer data, GError **error);
