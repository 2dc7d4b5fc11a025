/* What a proxy does for CONNECT. */
#pragma once

#include <glib.h>

/* Connects to @authority (HOST:PORT), through the user's own proxy if there is one. Tells @client
 * how that went, and then passes bytes both ways until either side hangs up. */
void vc_tunnel (const char *authority, int client);
