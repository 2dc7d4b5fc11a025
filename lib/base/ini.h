/* Settings in the files of tools that are written in Python, such as pip's and AWS's. GKeyFile
 * refuses their comments with `;` and their values of several lines. */
#pragma once

#include <glib.h>

/* The last value of @key under [@section] in the file at @path; NULL if there is none, or no such
 * file. An indented line continues the value above it. `-` and `_` in a key count as the same. */
char *vc_ini_get (const char *path, const char *section, const char *key);
