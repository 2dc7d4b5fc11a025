/* The versions that `check` and `rebase` compare: a pin, and the targets to try in its place. */
#pragma once

#include "package/declared.h"
#include "package/steps/backport.h"

/* A source or a dependency, as it is pinned. What it is made from must outlive it. */
typedef struct
{
  VcStepScope scope;
  const VcSource *source; /* one of these two is NULL */
  const VcDeclaration *declaration;
  VcTree *tree;
  char *folder;     /* of the upstream repository, that is the root of @tree */
  gboolean at_hand; /* reading @tree needs no download */
  VcGitRepo *repo;  /* see vc_pin_repo */
} VcPin;

VcPin *vc_pin_of_source (const VcContext *context, const VcSource *source);
VcPin *vc_pin_of_declaration (const VcStepScope *scope, const VcDeclaration *declaration,
                              VcTree *origin);
/* As vc_declared_origin, but a download that is not to be had only fails when it is read. Most
 * verdicts on a target do without it. */
VcTree *vc_pin_origin (const VcContext *context, const VcDeclaration *declaration, VcTree *declarer,
                       GError **error);
void vc_pin_free (VcPin *pin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcPin, vc_pin_free)

gboolean vc_pin_has_upstream (const VcPin *pin);
/* Its upstream, opened when first asked for. Borrowed. */
VcGitRepo *vc_pin_repo (VcPin *pin, GError **error);
/* The pin's commit there: its ref, or else the one tag with its version. Fails with
 * VC_ERROR_INVALID if that is not known. */
gboolean vc_pin_commit (VcPin *pin, VcCommitId *commit, GError **error);
/* The upstream's release tags, oldest first, as new strings. */
GPtrArray *vc_pin_releases (VcPin *pin, GError **error);
/* The archive or folder at @path, cut down as the pin is. */
VcTree *vc_pin_open_path (const VcPin *pin, const char *path, GError **error);

typedef enum
{
  VC_TARGET_PIN,     /* the pin itself, or the one that another version of its parent declares */
  VC_TARGET_REF,     /* a commit of the upstream */
  VC_TARGET_ARCHIVE, /* for a `file` source, a file */
  VC_TARGET_FOLDER,
} VcTargetKind;

typedef struct
{
  VcPin *pin; /* borrowed */
  VcTargetKind kind;
  char *label;
  char *location; /* of an archive or a folder: a URL or an absolute path */
  char *ref;      /* what it is called upstream; NULL if that is not known */
  VcTree *tree;
  gboolean is_commit; /* @tree is read from the upstream repository */
} VcTarget;

#define VC_PIN_LABEL "pin"
#define VC_TAG_PREFIX "refs/tags/"

/* @text is a ref, a commit, `latest`, an archive or a folder. */
VcTarget *vc_target_open (VcPin *pin, const char *text, GError **error);
/* The same for a @ref that is no path, whatever the disk holds. */
VcTarget *vc_target_open_ref (VcPin *pin, const char *ref, GError **error);
/* @label NULL stands for the commit's id. */
VcTarget *vc_target_at (VcPin *pin, const VcCommitId *commit, const char *label, GError **error);
/* @pin's stand-in @other, which may be @pin itself. */
VcTarget *vc_target_of_pin (VcPin *pin, const VcPin *other, const char *label);
void vc_target_free (VcTarget *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcTarget, vc_target_free)

/* Resolves its `ref`, which must be set. */
gboolean vc_target_commit (const VcTarget *target, VcCommitId *commit, GError **error);

/* Is the TARGET @text an archive or a folder, and not a ref? */
gboolean vc_target_is_location (const char *text);

/* Splits "[NAME=]TARGET". *@name is NULL if there is none. Gives the TARGET, within @text. */
const char *vc_target_split (const char *text, char **name);
