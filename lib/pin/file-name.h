/* What the name of a download, or of its top folder, says about its content. */
#pragma once

#include <glib.h>

/* For a GRegex that ignores letter case. */
#define VC_ARCHIVE_ENDING "(\\.orig)?\\.(tar(\\.\\w+)?|t[gblx]z2?|tzst|zip|7z)$"

/* The project in a @label such as engine-2.4.1.tar.gz or tcl8.6; NULL if it has none, as v2.4.1. */
char *vc_file_name_project (const char *label);

/* The version in it, or NULL. */
char *vc_file_name_version (const char *label);
