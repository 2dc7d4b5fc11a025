/* The stamp says what a tree was made from. man/vendorctl-stamp.5 has the format. */
#pragma once

#include "package/steps/step.h"
#include "tree/manifest.h"

/* In a path, any byte other than these, a letter or a digit is written as %XX. That makes every
 * file name a valid JSON string. */
#define VC_STAMP_PLAIN " !#$&'()*+,/:;<=>?@[]^`{|}"

typedef enum
{
  VC_MADE_FROM_PIN,
  VC_MADE_FROM_OVERRIDE, /* --source */
  VC_MADE_IN_PLACE,
} VcMadeFrom;

typedef struct
{
  guint format;
  char *recipe, *into; /* whose tree it is; NULL in format 1, and a checkout has no @into */
  VcMadeFrom from;
  VcDigest pin;        /* of the source's keys */
  VcDigest stand_in;   /* of the archive or folder that was used in the pin's place, if one was */
  char *stand_in_path; /* what --source gave, from the tree's root; or NULL */
  VcDigest steps;      /* of the steps and dependencies, with their files */
  GHashTable *options;
  GStrv chosen; /* the names of the options that --set gave, sorted; NULL in format 1 */
  GStrv ignore;
  gboolean unverified; /* a download was found by its hash, and its URL was never tried */
  GStrv folders;       /* the pin's empty folders */
  VcDigest tree;       /* of the files that @ignore does not match */

  /* These lists are long, so a stamp is read without them. vc_stamp_read_lists then parses them
   * from @unread. */
  VcManifest *files;
  VcManifest *origin; /* the files before the steps; NULL if they are the pin's */
  /* For --in-place: the GBytes that are needed to undo the steps, by hex digest; or NULL. */
  GHashTable *contents;
  GBytes *unread;

  /* Only set while the tree is being changed: the files that it had before, and those that are
   * being put in. */
  VcManifest *leaving, *coming;
} VcStamp;

/* A stamp of the current format that says nothing yet. */
VcStamp *vc_stamp_new (void);

/* The stamp that a tree of @source should have. The digest of the tree itself is not yet set. */
VcStamp *vc_stamp_for (const VcContext *context, const VcSource *source, GError **error);

/* What such a stamp has as its `pin`: a digest of all that decides the files of @pin. */
VcDigest vc_stamp_digest_of_pin (const VcPin *pin);

/* Fails with VC_ERROR_REFUSED if it is damaged, and VC_ERROR_INVALID if it is of a later format. */
VcStamp *vc_stamp_parse (GBytes *bytes, GError **error);
GBytes *vc_stamp_format (const VcStamp *stamp);

/* Sets *@stamp to that of the folder @root, or to NULL if it has none or a damaged one. */
gboolean vc_stamp_read (const char *root, VcStamp **stamp, GError **error);

/* The lists stay NULL in format 1, and if they are damaged. */
void vc_stamp_read_lists (VcStamp *stamp);

/* Do @files have the digest that @stamp gives for the tree? */
gboolean vc_stamp_describes (const VcStamp *stamp, const VcManifest *files);

/* For vc_stamp_format: appends the lists, as further members of a JSON object. */
void vc_stamp_write_lists (const VcStamp *stamp, GString *out);

/* A table for a stamp's contents, and the ways to fill and read it. */
GHashTable *vc_contents_new (void);
void vc_contents_add (GHashTable *contents, GBytes *data);
GBytes *vc_contents_find (GHashTable *contents, const VcDigest *digest);

void vc_stamp_free (VcStamp *stamp);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcStamp, vc_stamp_free)

/* A digest of all that decides the tree's origin: its files before any step. */
VcDigest vc_stamp_origin (const VcStamp *stamp);

gboolean vc_stamp_same_origin (const VcStamp *a, const VcStamp *b);
/* The same origin and steps, and so the same files? */
gboolean vc_stamp_same_inputs (const VcStamp *a, const VcStamp *b);
/* Does a tree's @stamp record the same inputs and result as @wanted? If so, it need not be written
 * again. An older format or another name of the recipe does not count as a difference. */
gboolean vc_stamp_will_do (const VcStamp *stamp, const VcStamp *wanted);
