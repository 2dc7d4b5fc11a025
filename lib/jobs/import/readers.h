/* One reader for each system. A @path is absolute. */
#pragma once

#include "jobs/import/draft.h"

gboolean vc_easybuild_knows (const char *path);
gboolean vc_easybuild_read (VcDraft *draft, const char *path, GError **error);

gboolean vc_vcpkg_knows (const char *path);
gboolean vc_vcpkg_read (VcDraft *draft, const char *path, GError **error);

gboolean vc_registry_module_knows (const char *path);
gboolean vc_registry_module_read (VcDraft *draft, const char *path, GError **error);

gboolean vc_debian_knows (const char *path);
gboolean vc_debian_read (VcDraft *draft, const char *path, GError **error);

gboolean vc_submodule_knows (const char *path);
gboolean vc_submodule_read (VcDraft *draft, const char *path, GError **error);

gboolean vc_fork_read (VcDraft *draft, const VcImportOptions *options, GError **error);
