/* Turns at each host, and the libcurl handles that keep its connections open. For this folder. */
#pragma once

#include "net/libcurl.h"

typedef struct VcHosts VcHosts;

VcHosts *vc_hosts_new (void);
void vc_hosts_free (VcHosts *hosts);

/* Waits until @host may be asked. Gives a handle that knows only which certificates to trust, or
 * NULL if libcurl fails. */
CURL *vc_hosts_enter (VcHosts *hosts, const char *host);

/* If the host was @busy, it gets fewer requests at once from now on. It gets none for
 * @pause_seconds. */
void vc_hosts_leave (VcHosts *hosts, const char *host, CURL *handle, gboolean busy,
                     gint64 pause_seconds);
