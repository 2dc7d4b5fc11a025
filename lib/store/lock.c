/* The lock file is made with O_EXCL and names its holder. A waiter on the same machine asks the
 * kernel whether that process lives; any other watches the file's time, which the holder renews. */
#include "store/lock.h"

#include "base/error.h"
#include "base/file.h"
#include "base/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum
{
  BEAT_SECONDS = VC_LOCK_SILENCE_SECONDS / 10,
  NAMELESS_SECONDS = 3, /* a holder writes its name at once, unless it is killed first */
  LONGEST_PAUSE_MICROSECONDS = 40 * 1000,
  HEART_STACK_BYTES = 256 * 1024,
};

struct VcLock
{
  char *path;
  char *name;
  pthread_t heart;
  pthread_mutex_t mutex;
  pthread_cond_t wake;
  gboolean beating, released;
};

/* One look at a lock file. */
typedef struct
{
  char name[256];
  struct stat status;
} Holder;

/* The name that the process @pid signs a lock with. NULL if it has ended. */
static char *
process_name (const char *machine, gint64 pid)
{
  g_autofree char *start = vc_process_start_time (pid);
  return start != NULL ? g_strdup_printf ("%s%" G_GINT64_FORMAT " %s", machine, pid, start) : NULL;
}

static char *
own_name (void)
{
  g_autofree char *machine = vc_machine_name ();
  char *name = machine != NULL ? process_name (machine, getpid ()) : NULL;
  return name != NULL ? name : g_uuid_string_random ();
}

static gboolean
look_at (const char *path, Holder *holder)
{
  VC_AUTO_FD int fd = open (path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  gssize size = fd >= 0 ? vc_read_some (fd, holder->name, sizeof holder->name - 1) : -1;
  holder->name[MAX (size, 0)] = '\0';
  g_strchomp (holder->name);
  return size >= 0 && fstat (fd, &holder->status) == 0;
}

static gboolean
is_unchanged (const Holder *a, const Holder *b)
{
  return strcmp (a->name, b->name) == 0 && a->status.st_ino == b->status.st_ino
         && a->status.st_mtime == b->status.st_mtime;
}

static gboolean
is_dead (const Holder *holder, gint64 silent_seconds)
{
  g_autofree char *machine = vc_machine_name ();
  /* The system may hide other users' processes. */
  if (machine == NULL || !g_str_has_prefix (holder->name, machine)
      || holder->status.st_uid != geteuid ())
    return silent_seconds >= (*holder->name == '\0' ? NAMELESS_SECONDS : VC_LOCK_SILENCE_SECONDS);
  g_autofree char *name
      = process_name (machine, g_ascii_strtoll (holder->name + strlen (machine), NULL, 10));
  return g_strcmp0 (name, holder->name) != 0;
}

static gboolean
sign (int fd, const char *path, const char *name, GError **error)
{
  /* Other users who wait for it have to read it, whatever the umask. */
  (void) fchmod (fd, 0644);
  gboolean written = vc_write_all (fd, name, strlen (name));
  if (close (fd) == 0 && written)
    return TRUE;
  vc_error_set_errno (error, "cannot write the lock %s", path);
  unlink (path);
  return FALSE;
}

static gboolean acquire (const char *path, const char *name, VcProgress *progress, GError **error);

/* Several waiters may see the same dead holder. A second lock lets one of them look again, and
 * that lock's file then takes the place of the dead one. */
static gboolean
take_over (const char *path, const char *name, const Holder *dead, gboolean *taken, GError **error)
{
  g_autofree char *guard = g_strconcat (path, "~", NULL);
  if (!acquire (guard, name, NULL, error))
    return FALSE;
  Holder now;
  gboolean ours = look_at (path, &now) && is_unchanged (&now, dead);
  *taken = ours && rename (guard, path) == 0;
  if (ours && !*taken)
    vc_error_set_errno (error, "cannot take over the lock %s", path);
  if (!*taken)
    unlink (guard);
  return *taken || !ours;
}

static gboolean
acquire (const char *path, const char *name, VcProgress *progress, GError **error)
{
  Holder last = { 0 }, now;
  gint64 start = g_get_monotonic_time (), last_change = start;
  gboolean taken = FALSE;
  for (gulong pause = 500; !taken; pause = MIN (2 * pause, LONGEST_PAUSE_MICROSECONDS))
    {
      int fd = open (path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      if (fd >= 0)
        return sign (fd, path, name, error);
      gboolean exists = errno == EEXIST;
      if (!exists || !look_at (path, &now))
        {
          if (exists && (errno == ENOENT || errno == ESTALE))
            continue;
          return vc_fail_errno (error, "cannot take the lock %s", path);
        }

      /* Silence is timed here, since the clocks of two machines may differ. */
      gint64 time = g_get_monotonic_time ();
      if (!is_unchanged (&now, &last))
        last_change = time;
      last = now;
      if (!is_dead (&now, (time - last_change) / G_USEC_PER_SEC))
        g_usleep (pause);
      else if (!take_over (path, name, &now, &taken, error))
        return FALSE;
      if (!taken && time - start > G_USEC_PER_SEC)
        vc_say (g_steal_pointer (&progress), VC_SAY_STATUS, "Waiting for the run that holds %s",
                path);
    }
  return TRUE;
}

static void *
beat (void *data)
{
  VcLock *lock = data;
  pthread_mutex_lock (&lock->mutex);
  while (!lock->released)
    {
      const struct timespec next = { g_get_real_time () / G_USEC_PER_SEC + BEAT_SECONDS, 0 };
      if (pthread_cond_timedwait (&lock->wake, &lock->mutex, &next) == ETIMEDOUT)
        utimensat (AT_FDCWD, lock->path, NULL, 0);
    }
  pthread_mutex_unlock (&lock->mutex);
  return NULL;
}

VcLock *
vc_lock_take (const char *path, VcProgress *progress, GError **error)
{
  g_autofree char *name = own_name ();
  if (!acquire (path, name, progress, error))
    return NULL;

  VcLock *lock = g_new0 (VcLock, 1);
  lock->path = g_strdup (path);
  lock->name = g_steal_pointer (&name);
  pthread_mutex_init (&lock->mutex, NULL);
  pthread_cond_init (&lock->wake, NULL);
  pthread_attr_t small;
  pthread_attr_init (&small);
  pthread_attr_setstacksize (&small, HEART_STACK_BYTES);
  lock->beating = pthread_create (&lock->heart, &small, beat, lock) == 0;
  pthread_attr_destroy (&small);
  return lock;
}

void
vc_lock_release (VcLock *lock)
{
  pthread_mutex_lock (&lock->mutex);
  lock->released = TRUE;
  pthread_cond_signal (&lock->wake);
  pthread_mutex_unlock (&lock->mutex);
  if (lock->beating)
    pthread_join (lock->heart, NULL);

  /* If this process was stopped for long, the lock may be another's by now. */
  Holder holder;
  if (look_at (lock->path, &holder) && strcmp (holder.name, lock->name) == 0)
    unlink (lock->path);
  pthread_cond_destroy (&lock->wake);
  pthread_mutex_destroy (&lock->mutex);
  g_free (lock->name);
  g_free (lock->path);
  g_free (lock);
}

/* At one look, so it relies on the clocks. */
static gboolean
is_abandoned (const Holder *holder)
{
  return is_dead (holder, g_get_real_time () / G_USEC_PER_SEC - holder->status.st_mtime);
}

gboolean
vc_lock_is_held (const char *path)
{
  Holder holder;
  return look_at (path, &holder) && !is_abandoned (&holder);
}

void
vc_lock_clear (const char *path)
{
  Holder holder;
  gboolean taken = FALSE;
  g_autofree char *name = own_name ();
  if (look_at (path, &holder) && is_abandoned (&holder)
      && take_over (path, name, &holder, &taken, NULL) && taken)
    unlink (path);
}
