#include "base/platform.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum
{
  FIELDS_BEFORE_START_TIME = 19, /* in /proc/PID/stat, counted after the program's name */
};

char *
vc_program_path (void)
{
  return realpath ("/proc/self/exe", NULL);
}

gboolean
vc_swap_files (int folder, const char *name, int other_folder, const char *other_name)
{
  return renameat2 (folder, name, other_folder, other_name, RENAME_EXCHANGE) == 0;
}

gboolean
vc_rename_to_new (int folder, const char *name, int new_folder, const char *new_name)
{
  if (renameat2 (folder, name, new_folder, new_name, RENAME_NOREPLACE) == 0)
    return TRUE;
  /* NFS and some other file systems do not have the flag. */
  return (errno == EINVAL || errno == ENOSYS) && renameat (folder, name, new_folder, new_name) == 0;
}

void
vc_release_pages (const void *data, gsize size)
{
  madvise ((void *) data, size, MADV_DONTNEED);
}

char *
vc_machine_name (void)
{
  struct stat space;
  g_autofree char *boot = NULL;
  g_autofree char *self = g_file_read_link ("/proc/self", NULL);
  if (!g_file_get_contents ("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL)
      || stat ("/proc/self/ns/pid", &space) != 0 || self == NULL
      || g_ascii_strtoll (self, NULL, 10) != getpid ())
    return NULL;
  return g_strdup_printf ("%s:%ju ", g_strchomp (boot), (uintmax_t) space.st_ino);
}

char *
vc_process_start_time (gint64 pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%" G_GINT64_FORMAT "/stat", pid);
  g_autofree char *line = NULL;
  const char *name_end = g_file_get_contents (path, &line, NULL, NULL) ? strrchr (line, ')') : NULL;
  if (name_end == NULL)
    return NULL;
  g_auto (GStrv) fields = g_strsplit (name_end + strlen (") "), " ", -1);
  /* The first field is the state, where Z and X stand for a process that has ended. */
  if (g_strv_length (fields) <= FIELDS_BEFORE_START_TIME || strchr ("ZX", *fields[0]) != NULL)
    return NULL;
  return g_strdup (fields[FIELDS_BEFORE_START_TIME]);
}
