/* The user's ~/.netrc. libcurl reads it too, but only for logins with a name, and does not tell
 * what it has found. */
#pragma once

#include <glib.h>

/* Finds the first entry for @host in @text, or else the default one. With *@user set, only an entry
 * for that name counts; else it is set, if the entry has one. Gives the password, or NULL. */
char *vc_netrc_find (const char *text, const char *host, char **user);
