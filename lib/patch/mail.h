/* Tells the diffs of a mail from those that its commit message only quotes. */
#pragma once

#include "patch/reader.h"

typedef struct
{
  VcReader body;   /* the first line that may belong to one of its own diffs */
  const char *end; /* where the next mail, or other text, starts */
  gboolean quotes; /* a diff stands before @body */
  /* Set if nothing marks the end of the commit message; else NULL. If two diffs before this place
   * have text between them, the first may only be quoted. */
  const char *unmarked_until;
  gboolean summed;     /* it has a diffstat */
  gboolean unfinished; /* it ends inside its message, so the next mail may be quoted in that */
} VcMail;

/* Is this an envelope: the line that `git format-patch` or `hg export` puts first? */
gboolean vc_reader_at_envelope (const VcReader *reader);

/* The start of a mail with no envelope, of a DEP-3 header, or of what `git show` prints. */
gboolean vc_reader_at_patch_header (const VcReader *reader);

/* " 2 files changed, 3 insertions(+)" */
gboolean vc_reader_at_diffstat_sum (const VcReader *reader);

/* Does this line start a git diff, or a hunk? */
gboolean vc_reader_at_sign_of_diff (const VcReader *reader);

/* Does a mail start on this line? */
gboolean vc_reader_at_mail (const VcReader *reader);

/* Is this the "-- " line before a mail's signature? */
gboolean vc_reader_at_signature (const VcReader *reader);

/* Reads the mail that starts at @reader into *@mail. On entry, that holds the previous mail, or
 * zeros. Fails with VC_ERROR_INVALID if it is not clear which diffs are the mail's own. */
gboolean vc_mail_read (const VcReader *reader, VcMail *mail, GError **error);

/* Refuses the diff at @line, since it is not clear whether it is only quoted. Returns FALSE. */
gboolean vc_mail_refuse (const VcReader *reader, guint line, GError **error);

/* The same for a diff that is followed only by text, at @reader. That is how an empty commit looks
 * if its message quotes a diff. */
gboolean vc_mail_refuse_trailing (const VcReader *reader, guint line, GError **error);
