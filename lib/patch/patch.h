/* A patch as it was written: unified, context and git diffs, with any text around them. */
#pragma once

#include "base/text.h"
#include "tree/tree.h"

#define VC_MAX_PATCH_BYTES (G_GUINT64_CONSTANT (1) << 30) /* also of a binary change, unpacked */
#define VC_MAX_FUZZ 100

/* The program by whose rules a patch is applied. */
typedef enum
{
  VC_APPLIER_OWN,
  VC_APPLIER_GNU,         /* GNU patch, which has a fuzz of 2 unless told otherwise */
  VC_APPLIER_GIT,         /* git apply */
  VC_APPLIER_BAZEL,       /* the one built into Bazel */
  VC_APPLIER_FUZZY_BAZEL, /* the same from Bazel 9.1 on, with a fuzz of 2 */
  VC_APPLIER_PLAIN_GIT,   /* git apply with no -p, which strips nothing from VC_FORM_TOP_NAMES */
} VcApplier;

static inline gboolean
vc_applier_is_git (VcApplier applier)
{
  return applier == VC_APPLIER_GIT || applier == VC_APPLIER_PLAIN_GIT;
}

/* How a patch relates to a tree, both for applying and for writing one. */
typedef struct
{
  guint strip;     /* leading parts of its names that are not part of the path */
  guint fuzz;      /* context lines that may differ at each end of a hunk */
  const char *dir; /* the clean path that its names start from; NULL or "" for the root */
  gboolean reverse;
  VcApplier applier;
  gboolean plain; /* its applier would skip a diff that has a `diff --git` line */
} VcPatchOptions;

/* An index into the pairs below, such as a diff's old and new name. */
typedef enum
{
  VC_OLD,
  VC_NEW,
} VcSide;

#define VC_OTHER_SIDE(side) ((side) == VC_OLD ? VC_NEW : VC_OLD)

typedef struct
{
  const char *text; /* in the patch's text, without the sign and the "\n" */
  guint size;
  char sign;      /* ' ', '-' or '+' */
  guint8 unended; /* it ends its file, with no newline */
} VcHunkLine;

#define VC_LINE_IS_ON(line, side) ((line)->sign != ((side) == VC_OLD ? '+' : '-'))

typedef struct
{
  guint line;     /* in the patch, from 1 */
  guint start[2]; /* how many lines of the file come before it */
  guint count[2];
  guint padded;       /* blank context lines that its header counts, but that were cut off */
  GArray *lines;      /* VcHunkLines */
  VcHunkLine heading; /* what follows its `@@`: the start of its function's first line, or empty */
} VcHunk;

/* One direction of a git binary patch. */
typedef struct
{
  GBytes *data; /* NULL if the patch lacks it */
  gboolean delta;
} VcBinary;

typedef enum
{
  VC_DIFF_CHANGE,
  VC_DIFF_CREATE,
  VC_DIFF_DELETE,
  VC_DIFF_RENAME,
  VC_DIFF_COPY,
} VcDiffKind;

/* Ways of writing a diff that not every applier understands. */
typedef enum
{
  VC_FORM_GIT = 1 << 0,          /* it has a `diff --git` line */
  VC_FORM_CONTEXT = 1 << 1,      /* diff -c */
  VC_FORM_CRLF = 1 << 2,         /* even its header ends in CRLF; its lines are held without */
  VC_FORM_BINARY = 1 << 3,       /* with or without the data */
  VC_FORM_SYMLINK = 1 << 4,      /* on either side */
  VC_FORM_COPY = 1 << 5,         /* `copy from` */
  VC_FORM_QUOTED = 1 << 6,       /* a name is in quotes */
  VC_FORM_SPACED_TIME = 1 << 7,  /* a time follows each name after a space */
  VC_FORM_JOINED = 1 << 8,       /* its `---` line comes right after a hunk */
  VC_FORM_SLOPPY = 1 << 9,       /* a line of context is missing, or starts with a tab */
  VC_FORM_GAP = 1 << 10,         /* other lines stand before a hunk */
  VC_FORM_INNER_MARK = 1 << 11,  /* "\ No newline" stands inside a hunk */
  VC_FORM_ODD_NAMES = 1 << 12,   /* the `---` or `+++` line is missing, or they are swapped */
  VC_FORM_SVN_MODE = 1 << 13,    /* its modes come from `svn:executable` */
  VC_FORM_AFTER_QUOTE = 1 << 14, /* a commit message before it quotes a diff */
  VC_FORM_TOP_NAMES = 1 << 15,   /* it is, or follows, a plain diff whose names have no folder */
} VcForm;

/* What a patch says about one file. */
typedef struct
{
  guint line;   /* in the patch, from 1 */
  guint commit; /* which mail of the patch holds it */
  VcSpan head;  /* the text of that mail before its first diff */
  VcDiffKind kind;
  guint forms;        /* VcForms */
  char *name[2];      /* not yet stripped; NULL for /dev/null */
  VcMode mode[2];     /* 0 where none is given */
  char *blob[2];      /* git's ids, perhaps shortened; or NULL */
  VcBinary binary[2]; /* the data that makes this side from the other one */
  GPtrArray *hunks;   /* VcHunks */
} VcFileDiff;

typedef struct
{
  char *name; /* in messages */
  GBytes *text;
  VcSpan last_words;  /* the mails with no diff that follow the last diff */
  GPtrArray *files;   /* VcFileDiffs; empty if the text is blank, or has only headers */
  GPtrArray *notices; /* warnings that a part of the patch seems to be missing */
  gboolean looks_cut; /* it has less than its diffstat lists, and no signature at its end */
} VcPatch;

/* Fails with VC_ERROR_INVALID, naming the line, if @text holds a broken diff, or is not blank and
 * holds not even a header. Hunks whose counts are wrong are broken: nothing is dropped or guessed.
 * A diff that a commit message only quotes is no part of the patch. */
VcPatch *vc_patch_parse (GBytes *text, const char *name, GError **error);
void vc_patch_free (VcPatch *patch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcPatch, vc_patch_free)

/* Has one of its diffs a `diff --git` line? */
gboolean vc_patch_has_git_diff (const VcPatch *patch);

/* The path in a tree that one side of @file names. NULL for /dev/null and for a name with too few
 * parts to strip; also, with @error set, for one that is unsafe. */
char *vc_file_diff_path (const VcFileDiff *file, VcSide side, const VcPatchOptions *options,
                         GError **error);

/* Adds each path that applying @patch may read or write to @paths, as new strings. */
void vc_patch_paths (const VcPatch *patch, const VcPatchOptions *options, GPtrArray *paths);
