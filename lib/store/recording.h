/* What one build was seen to download, as a mirror's index remembers it. */
#pragma once

#include "base/json.h"

/* Its keys and values are strings that it owns, with no credentials in them. */
typedef struct
{
  char *name;
  GHashTable *files;  /* maps a URL to its SHA-256 in hex, or to "" for a listing that changes */
  GHashTable *clones; /* maps a repository's location to the set of its revisions */
  /* Maps each thing that could not be recorded to the reason. A recording with gaps is
   * incomplete. */
  GHashTable *gaps;
} VcRecording;

VcRecording *vc_recording_new (const char *name);
void vc_recording_free (VcRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcRecording, vc_recording_free)

/* The set of the revisions of @location, which starts empty. */
GHashTable *vc_recording_revisions (VcRecording *recording, const char *location);

/* Adds the files and revisions of @more that @recording lacks. */
void vc_recording_add_all (VcRecording *recording, const VcRecording *more);

/* The keys of one of its tables, in order. Borrowed. */
GPtrArray *vc_recording_keys (GHashTable *table);

/* NULL if @json is not a recording. */
VcRecording *vc_recording_parse (json_t *json);
json_t *vc_recording_print (const VcRecording *recording);
