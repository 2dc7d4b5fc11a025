/* The stamp says what a tree was made from. man/vendorctl-stamp.5 has the format. */
#pragma once

#include "package/steps/step.h"
#include "tree/manifest.h"

/* In a path, what is not one of these, a letter or a digit is written as %XX, so that any name is
 * valid in a JSON string. */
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
  char *recipe, *into; /* whose tree it is; NULL in format 1, and @into also for a checkout */
  VcMadeFrom from;
  VcDigest pin;        /* of the source's keys */
  VcDigest stand_in;   /* of the archive or folder that was used in the pin's place, if one was */
  char *stand_in_path; /* what --source gave, from the tree's root; or NULL */
  VcDigest steps;      /* of the steps and dependencies, with their files */
  GHashTable *options;
  GStrv chosen; /* the names of the options that --set gave, sorted; NULL in format 1 */
  GStrv ignore;
  gboolean unverified; /* something was taken by its hash alone, and its URL has yet to be asked */
  GStrv folders;       /* the empty ones that the pin has */
  VcDigest tree;       /* of the files that @ignore does not match */

  /* The lists, which are long. In a stamp that was read, vc_stamp_read_lists sets them. */
  VcManifest *files;
  VcManifest *origin;   /* the files before the steps; NULL if they are the pin's */
  GHashTable *contents; /* for --in-place: hex digest to the GBytes that an undo needs; or NULL */
  GBytes *unread;

  /* Set while the tree is being changed: its files before, and those that are on their way. */
  VcManifest *leaving, *coming;
} VcStamp;

/* A stamp of the current format that says nothing yet. */
VcStamp *vc_stamp_new (void);

/* The stamp that @source gives, but for the tree's digest. */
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

/* Are @files those that the tree's digest in @stamp is of? */
gboolean vc_stamp_describes (const VcStamp *stamp, const VcManifest *files);

/* For vc_stamp_format: appends the lists, as further members of a JSON object. */
void vc_stamp_write_lists (const VcStamp *stamp, GString *out);

/* A table for a stamp's contents, and the ways to fill and read it. */
GHashTable *vc_contents_new (void);
void vc_contents_add (GHashTable *contents, GBytes *data);
GBytes *vc_contents_find (GHashTable *contents, const VcDigest *digest);

void vc_stamp_free (VcStamp *stamp);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcStamp, vc_stamp_free)

/* One digest of all that decides the files before any step. */
VcDigest vc_stamp_origin (const VcStamp *stamp);

gboolean vc_stamp_same_origin (const VcStamp *a, const VcStamp *b);
/* The same origin and steps, and so the same files? */
gboolean vc_stamp_same_inputs (const VcStamp *a, const VcStamp *b);
/* Does @stamp, which a tree has, say all that @wanted does? If so, it is not written again. So a
 * later format, or another name of the recipe, is no reason to touch a tree. */
gboolean vc_stamp_will_do (const VcStamp *stamp, const VcStamp *wanted);
