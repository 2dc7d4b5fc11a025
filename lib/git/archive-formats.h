/* The two formats of git/archive.h. */
#pragma once

#include "git/archive.h"
#include "git/object.h"

typedef struct
{
  const VcHttpSink *sink;
  guint64 written;
  const VcGitNode *commit;
  const VcGitArchiveForm *form;
  GString *directory; /* of a zip */
  guint count;
} VcPacker;

typedef struct
{
  const char *path; /* that of a folder ends with a slash */
  const VcGitEntry *entry;
  const char *data; /* "" for a folder */
  gsize size;
  gboolean is_text;
} VcMember;

gboolean vc_tar_begin (VcPacker *packer, GError **error);
gboolean vc_tar_add (VcPacker *packer, const VcMember *member, GError **error);
gboolean vc_tar_end (VcPacker *packer, GError **error);

gboolean vc_zip_add (VcPacker *packer, const VcMember *member, GError **error);
gboolean vc_zip_end (VcPacker *packer, GError **error);

/* @text with each `$Format:...$` filled in from the commit whose stored form is @commit. */
GString *vc_git_fill_in_formats (const GString *text, const char *commit, const git_oid *id,
                                 VcGitArchiveForm *form);
