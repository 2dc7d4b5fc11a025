/* A mirror on disk, locked for changes. Each file arrives by a rename, and before the index that
 * lists it, so a kill or a full disk leaves a sound mirror. */
#pragma once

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
