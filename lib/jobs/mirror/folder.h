/* A mirror on disk, locked for changes. Each file arrives by a rename, and before the index that
 * lists it, so a kill or a full disk leaves a sound mirror. */
#pragma once

#include "git/mirror.h"
#include "jobs/mirror/mirror.h"
#include "net/mirrors.h"

#include <pthread.h>

typedef struct
{
  char *path;
  VcMirrorIndex *index; /* free to change or replace; see vc_mirror_folder_save */

  VcLock *lock;
  GBytes *saved;
  pthread_mutex_t turns[16];
} VcMirrorFolder;

/* vc_mirror_resolve, for a job that cannot use a URL. */
char *vc_mirror_resolve_folder (VcFetcher *fetcher, const char *mirror, GError **error);

/* The mirrors of @settings, after @mirror unless that is NULL. */
GStrv vc_mirror_put_first (const char *mirror, const VcFetchSettings *settings);

/* Waits until no other run changes the mirror in the folder at @path. */
VcLock *vc_mirror_lock (const char *path, VcProgress *progress, GError **error);

/* With @create, a folder or index that is not there is made, and a damaged index set aside. */
VcMirrorFolder *vc_mirror_folder_open (VcFetcher *fetcher, const char *mirror, gboolean create,
                                       GError **error);
void vc_mirror_folder_close (VcMirrorFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcMirrorFolder, vc_mirror_folder_close)

/* Puts the content of @file at its paths, from the verified file at @source. Sets *@changed if it
 * was not there and sound. Any thread may call. */
gboolean vc_mirror_folder_put (VcMirrorFolder *folder, const VcMirrorFile *file, const char *source,
                               gboolean *changed, GError **error);

/* Copies the URLs that real git can clone into the index. */
gboolean vc_mirror_folder_list_clonable (VcMirrorFolder *folder, GError **error);

/* Writes the index, if it changed. */
gboolean vc_mirror_folder_save (VcMirrorFolder *folder, GError **error);

/* Adds the paths, from @root, of all files and symlinks below its @folder to @paths. */
void vc_mirror_list (const char *root, const char *folder, GPtrArray *paths);

/* recordings.c */

/* Reports each gap as unresolved, unless its name matches one of the globs @skip. */
void vc_recording_report_gaps (const VcRecording *recording, char *const *skip,
                               VcMirrorReport *report);

/* Adds the entries that @recording needs to the set @used and to @tally, and reports those that the
 * mirror lacks. */
void vc_recording_find (VcFetcher *fetcher, const char *mirror, const VcMirrorIndex *index,
                        const VcRecording *recording, GHashTable *used, VcGitTally *tally,
                        VcMirrorReport *report);

/* Fails unless @index has a recording for each of @names, which may be NULL. */
gboolean vc_recordings_check (const VcMirrorIndex *index, char *const *names, GError **error);
