/* What `git archive` writes, byte for byte. Code hosts make their archives with it. libarchive
 * writes other bytes for the same files. */
#pragma once

#include "git/git.h"

/* What the bytes depend on besides the commit. */
typedef struct
{
  const char *top; /* the folder that holds all files */
  GTimeZone *zone; /* of the times in a zip; NULL for a tar */
  /* For files with the attribute `export-subst`. */
  const char *tag;        /* that names the commit, or NULL */
  guint id_digits;        /* of a short id */
  gboolean uses_short_id; /* set by vc_git_archive */
} VcGitArchiveForm;

/* Fetches the files of @commit, and writes their archive to @sink. */
gboolean vc_git_archive (VcGitRepo *repo, const VcCommitId *commit, VcGitArchiveForm *form,
                         const VcHttpSink *sink, GError **error);
