/* The settings with which each tool builds from a mirror. */
#pragma once

#include "store/mirror.h"

/* @location is a folder or a URL. Files that the settings refer to go in the folder @helpers. An
 * error is collected in @unserved for each thing that this location cannot serve. */
typedef char *VcConfigWriter (const VcMirrorIndex *index, const char *location, const char *helpers,
                              GError **unserved, GError **error);

VcConfigWriter vc_config_bazel, vc_config_cmake, vc_config_git, vc_config_pip, vc_config_go;

/* Writes a file in the folder @helpers, and gives its path. */
char *vc_config_write (const char *helpers, const char *name, const char *text, GError **error);

/* The URL of @path in the mirror at @location, which for a folder starts with file://. */
char *vc_config_url (const char *location, const char *path);

/* A bazelrc, git's settings and a text protocol buffer all read this the same way. */
void vc_config_append_quoted (GString *out, const char *text);

/* Adds to a policy of Bazel's that @flag has @values, whatever else is given. */
void vc_config_overrule (GString *policy, const char *flag, const char *const *values);

/* Adds to git's settings that a location which starts with @old starts with @new instead. */
void vc_config_instead_of (GString *settings, const char *new, const char *old);

/* Writes a page of links to the mirror's Python packages, and gives its URL. */
char *vc_config_pip_links (const VcMirrorIndex *index, const char *location, const char *helpers,
                           GError **error);

/* A value for GOPROXY, which ends with @last. */
char *vc_config_go_proxies (const VcMirrorIndex *index, const char *location, const char *last);
