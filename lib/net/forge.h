/* What the URL of a download from a code host says about the repository behind it. */
#pragma once

#include <glib.h>

typedef struct
{
  char *git;        /* the repository's URL, ending in .git */
  char *host;       /* such as github.com */
  char *project;    /* such as owner/name */
  char *ref;        /* a tag, a branch or a commit */
  gboolean release; /* an uploaded file, which need not hold the repository's files */
} VcForgeUrl;

/* NULL if @url is no archive or release URL of a forge. It may follow a mirror's prefix, as in
 * https://mirror.example/github.com/owner/name/archive/v1.tar.gz. */
VcForgeUrl *vc_forge_parse (const char *url);
/* The same for the first of @urls (which may be NULL) that is one. */
VcForgeUrl *vc_forge_parse_any (char *const *urls);
void vc_forge_url_free (VcForgeUrl *forge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcForgeUrl, vc_forge_url_free)

/* Is it a file that was uploaded to a tag with no version, such as `downloads`? Such a tag is only
 * a shelf, and says nothing about the file. */
gboolean vc_forge_is_shelf (const VcForgeUrl *forge);

/* The URL of the same download at @ref; NULL if @url is no forge's, or is a release's and @ref is a
 * commit. The name of an uploaded file gets the new version, spelled as it has the old one. */
char *vc_forge_url_at (const char *url, const char *ref);

/* The version in a tag: "2.4.1" for "v2.4.1" and "engine-2.4.1". NULL for a commit id, and for a
 * name with no number. Points into @ref. */
const char *vc_forge_version (const char *ref);
