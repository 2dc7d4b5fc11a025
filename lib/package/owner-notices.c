#include "package/owner-notices.h"

#include "deps/edit.h"

enum
{
  HEAD_BYTES = 400, /* in which a file says that it is generated */
};

void
vc_notice_if_generated (VcProgress *progress, const VcChange *change)
{
  gsize size = 0;
  const char *text = change->before != NULL ? vc_text_of (change->before->data, &size) : "";
  g_autofree char *head = g_strndup (text, MIN (size, HEAD_BYTES));
  if (g_regex_match_simple ("^#.*(DO NOT EDIT|@generated)", head,
                            G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS, 0))
    vc_say (progress, VC_SAY_NOTICE,
            "%s says that it is generated; make the change in what it is made from too",
            change->path);
}

void
vc_notice_cached_version (VcProgress *progress, const VcDeclaration *moved)
{
  g_autofree char *variable = vc_cmake_cached_variable (moved);
  if (variable != NULL)
    vc_say (progress, VC_SAY_NOTICE,
            "%s is a cache variable, so a build folder that exists keeps the old %s; "
            "configure it with `-U %s`",
            variable, moved->name, variable);
}
