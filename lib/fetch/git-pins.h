/* The index of a mirror's git half. vendorctl-mirror(5) has the format. */
#pragma once

#include "fetch/git-pack.h"

/* One commit as it was asked for. */
typedef struct
{
  char *location; /* with no credentials */
  char *revision;
  char *ref; /* the full name of the ref that @revision named, or "" */
  VcCommitId commit;
  VcGitDepth depth;
  VcGitPack pack;
  GStrv shallow;    /* commits of a clone whose parents it lacks; NULL if none */
  GStrv submodules; /* "COMMIT LOCATION" for each, nested ones too; NULL if not looked for */
} VcGitPin;

void vc_git_pin_free (VcGitPin *pin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcGitPin, vc_git_pin_free)

/* What its pack is sure to hold, which for a shallow clone is less than was asked for. */
VcGitDepth vc_git_pin_depth (const VcGitPin *pin);

/* Can its pack give @commit to @depth? */
gboolean vc_git_pin_holds (const VcGitPin *pin, const VcCommitId *commit, VcGitDepth depth);

/* Was it added from @location, however that is spelt? */
gboolean vc_git_pin_is_from (const VcGitPin *pin, const char *location);

/* Is its revision the start of its commit's id? That means the same in any repository. */
gboolean vc_git_pin_is_short_id (const VcGitPin *pin);

/* Where its pack lies in @mirror, which is a folder or a URL. */
char *vc_git_pin_folder (const VcGitPin *pin, const char *mirror);

/* Hashes its pack in the mirror at @folder. */
gboolean vc_git_pin_verify (const VcGitPin *pin, const char *folder, GError **error);

/* Names a pin, or the need for one, in messages. */
char *vc_git_describe (const char *location, const char *revision, VcGitDepth depth);

typedef struct
{
  char *mirror;    /* a folder or a URL */
  GPtrArray *list; /* VcGitPins, in the order in which they were added */
} VcGitPins;

VcGitPins *vc_git_pins_new (const char *mirror);
void vc_git_pins_free (VcGitPins *pins);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcGitPins, vc_git_pins_free)

/* Adds the pins in @text. A damaged index gives VC_ERROR_MISMATCH, a later format VC_ERROR_INVALID.
 */
gboolean vc_git_pins_parse (VcGitPins *pins, GBytes *text, GError **error);
char *vc_git_pins_print (const VcGitPins *pins);

/* Reads a small file of the mirror. Sets *@text to NULL if there is none at @path. */
gboolean vc_git_pins_get (const VcGitPins *pins, VcFetcher *fetcher, const char *path,
                          GBytes **text, GError **error);

/* A mirror with no index has no pins. @fetcher may be NULL for a folder. */
VcGitPins *vc_git_pins_read (VcFetcher *fetcher, const char *mirror, GError **error);

/* The same for a --mirror, read once in a run. A failure is said, and gives no pins. Borrowed. */
const VcGitPins *vc_git_pins_of (VcFetcher *fetcher, const char *mirror);

/* A pin that says what @revision of @location is, or NULL. */
const VcGitPin *vc_git_pins_resolve (const VcGitPins *pins, const char *location,
                                     const char *revision);
