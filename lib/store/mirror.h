/* A mirror's index, and where things lie in a mirror. vendorctl-mirror(5) has the format.
 *
 *   vendorctl-index.json
 *   sha256/HASH/NAME    a download; further names for the same content are symlinks beside it
 *   git/                see git/mirror.h
 *   registry/SLUG/...   a Bazel registry or a proxy of Go modules, as symlinks to downloads */
#pragma once

#include "base/digest.h"
#include "store/recording.h"

#define VC_MIRROR_INDEX "vendorctl-index.json"
#define VC_MIRROR_FILES "sha256"
#define VC_MIRROR_REGISTRIES "registry"

#define VC_MAX_MIRROR_INDEX_BYTES (256 << 20)

/* The tool that asks for a download. */
typedef enum
{
  VC_FOR_RECIPE,
  VC_FOR_BAZEL,
  VC_FOR_CMAKE,
  VC_FOR_PIP,
  VC_FOR_GO,
  VC_FOR_OTHER,
  VC_MIRROR_USERS,
} VcMirrorUser;

/* One download as it was declared. URLs are as the declaration gives them, less credentials.
 * Paths start at the mirror's root; in a URL they need escaping. */
typedef struct
{
  char *name;
  VcMirrorUser user;
  GStrv urls; /* never empty */
  VcDigest sha256;
  gboolean pinned;      /* its declaration has a hash; if not, @sha256 is what was first seen */
  char *integrity;      /* that hash, if it is no SHA-256 */
  gboolean is_recorded; /* `mirror record` saw a build ask for it */
  guint64 size;
  char *path;     /* ends with the file name of the first URL */
  char *registry; /* the registry that it is a file of, or NULL */
} VcMirrorFile;

typedef struct
{
  GPtrArray *files; /* VcMirrorFiles, in the order that they were added; read only */
  /* the URLs that git can clone from the mirror; the caller may change these */
  GPtrArray *clonable;
  GPtrArray *registries; /* the Bazel registries that projects name, in order */
  GPtrArray *recordings; /* VcRecordings */
  GHashTable *lookup;
} VcMirrorIndex;

VcMirrorIndex *vc_mirror_index_new (void);
void vc_mirror_index_free (VcMirrorIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcMirrorIndex, vc_mirror_index_free)

/* A damaged index gives VC_ERROR_MISMATCH, and one of a later format VC_ERROR_INVALID. */
VcMirrorIndex *vc_mirror_index_parse (GBytes *text, const char *name, GError **error);
GBytes *vc_mirror_index_print (const VcMirrorIndex *index);

/* Copies @file and works out its path. An entry for the same declaration is replaced. */
const VcMirrorFile *vc_mirror_index_add (VcMirrorIndex *index, const VcMirrorFile *file);

/* The entry for the same declaration, or NULL. */
const VcMirrorFile *vc_mirror_index_find (const VcMirrorIndex *index, const VcMirrorFile *file);

/* The VcMirrorFiles that have @text as a URL, an integrity or their SHA-256 in hex; or NULL. */
const GPtrArray *vc_mirror_index_files_with (const VcMirrorIndex *index, const char *text);

/* Adds those of them that were recorded to @set. */
void vc_mirror_index_collect_recorded (const VcMirrorIndex *index, const char *text,
                                       GHashTable *set);

/* The entry to serve when a tool asks for @url with no hash. A recorded entry wins, and else the
 * last one that was added. NULL if there is none. */
const VcMirrorFile *vc_mirror_index_latest (const VcMirrorIndex *index, const char *url);

/* The registries from which the mirror has files for @user, in order; borrowed. Files that a recipe
 * needs count as Bazel's. */
GPtrArray *vc_mirror_index_registries (const VcMirrorIndex *index, VcMirrorUser user);

/* Adds those of @more that @registries lacks, as new strings with no credentials. */
void vc_mirror_merge_registries (GPtrArray *registries, const GPtrArray *more);

/* The recording called @name, or NULL. */
const VcRecording *vc_mirror_index_recording (const VcMirrorIndex *index, const char *name);
/* Adds @recording and takes it over. It replaces any recording of the same name. */
void vc_mirror_index_put_recording (VcMirrorIndex *index, VcRecording *recording);
/* The same with a copy of @recording. */
void vc_mirror_index_copy_recording (VcMirrorIndex *index, const VcRecording *recording);

/* A path in the mirror, and an entry whose content belongs there. */
typedef struct
{
  char *path;
  const VcMirrorFile *file;
} VcMirrorPlace;

/* The VcMirrorPlaces of all entries, each path once. */
GPtrArray *vc_mirror_index_places (const VcMirrorIndex *index);

/* Was a secret removed from the query of its URL? If so, different URLs may be stored as the same
 * text. */
gboolean vc_mirror_file_is_vague (const VcMirrorFile *file);

/* The path that an entry gets. */
char *vc_mirror_content_path (const VcMirrorFile *file);

/* The folder of the registry at @url, and the place of one of its files (NULL for other files). */
char *vc_mirror_registry_path (const char *url);
char *vc_mirror_registry_file_path (const VcMirrorFile *file);

/* Where @path is in the mirror at @location, which is a folder or a URL. */
char *vc_mirror_locate (const char *location, const char *path);
