/* A pin says where a tree comes from. Recipes and build files both write pins, and another version
 * that is tried in a pin's place (a target) is a pin too.
 *
 * A pin starts as plain values. vc_pin_open gives a copy that also has a tree, and that can ask
 * its upstream repository for history and releases. */
#pragma once

#include "git/git.h"
#include "pin/context.h"
#include "tree/tree.h"

/* Stamps hash these numbers, so they must not change. */
typedef enum
{
  VC_PIN_ARCHIVE,
  VC_PIN_FILE,
  VC_PIN_GIT,
} VcPinKind;

/* What is not given, or does not apply to its kind, is NULL. */
typedef struct VcPin VcPin;
struct VcPin
{
  VcPinKind kind;
  char *version;

  /* An archive or a file. */
  GStrv urls;      /* URLs and absolute paths, tried in order */
  char *sha256;    /* hex; also set where @integrity is a SHA-256 */
  char *integrity; /* any hashes, as "sha512-<base64>": see base/integrity.h */
  char *file_name; /* where a plain file lands; NULL for the last part of its URL */
  gboolean executable;
  GStrv auth_patterns; /* see VcHttpAccess */

  /* A git commit. */
  char *git, *commit, *ref;
  gboolean submodules;
  VcSubmoduleChoice submodule_choice;

  /* Which of those files make the tree, and where they go in it. Without @strip_prefix, an archive
   * loses its top folder if it has just one. */
  char *strip_prefix;
  GStrv include, exclude;
  char *add_prefix;

  /* Where its history is, and what it is called there. */
  char *upstream_git, *upstream_ref;

  char *stand_in;  /* a local folder or archive that is read in its place, unverified */
  gboolean sparse; /* of a commit: files are fetched only when they are read */

  /* The rest is only set in an open pin. */
  const VcContext *context;
  char *name;         /* of the source or dependency */
  char *label;        /* in reports: "pin", or the target as the user named it */
  VcTree *tree;       /* fetched when it is first used */
  const char *folder; /* see vc_pin_folder */
  gboolean folder_is_checked;
  gboolean has_clone; /* @upstream_git was given with --upstream */
  VcPin *replaces;    /* for a target: the pin in whose place it is tried (see pin/target.h) */
  gboolean by_ref;    /* the user named this target as a ref or a commit of the upstream */
  /* This target is a module's version. Its tree has the registry's patches and added files. */
  gboolean is_from_registry;
  VcGitRepo *repo; /* see vc_pin_repo */
};

/* "archive", "file" or "git". */
const char *vc_pin_kind_name (VcPinKind kind);

/* A copy of the plain values of @pin, and the way to free them. */
VcPin vc_pin_copy (const VcPin *pin);
void vc_pin_clear (VcPin *pin);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcPin, vc_pin_clear)

/* If `upstream_git` or `upstream_ref` is not set, guesses it from the pin's repository or URLs. */
void vc_pin_guess_upstream (VcPin *pin);

/* Sets *@digest, if it has a well-formed SHA-256. */
gboolean vc_pin_digest (const VcPin *pin, VcDigest *digest);

static inline gboolean
vc_pin_has_hash (const VcPin *pin)
{
  return pin->sha256 != NULL || pin->integrity != NULL;
}

/* Which submodules it takes; NULL for none. */
static inline const VcSubmoduleChoice *
vc_pin_submodules (const VcPin *pin)
{
  return pin->submodules ? &pin->submodule_choice : NULL;
}

/* Its commit, or else its ref; NULL if it has neither. */
const char *vc_pin_revision (const VcPin *pin);

/* Do the two pins name the same download, and the same part of it? */
gboolean vc_pin_equal (const VcPin *a, const VcPin *b);

/* The download of an archive or a file, with @label for messages. NULL for a commit, and where
 * there is a stand-in. */
VcDownload *vc_pin_download (const VcPin *pin, const char *label);

/* Nothing is read or fetched yet. --upstream for @name takes the place of its own upstream. */
VcPin *vc_pin_open (const VcContext *context, const char *name, const VcPin *written);
static inline gboolean
vc_pin_is_target (const VcPin *pin)
{
  return pin->replaces != NULL;
}

/* These two are for open pins. */
VcPin *vc_pin_ref (VcPin *pin);
void vc_pin_unref (VcPin *pin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcPin, vc_pin_unref)

/* Makes @pin use the tree of @other. The caller must know that they hold the same files. */
void vc_pin_share_files (VcPin *pin, const VcPin *other);

/* Lets go of what its tree holds in memory. The files are read again if they are needed. */
void vc_pin_forget_files (VcPin *pin);
