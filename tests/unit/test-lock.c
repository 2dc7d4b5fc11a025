#include "store/lock.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum
{
  WORKERS = 8,
  TURNS = 20,
};

/* Every other turn ends in a kill, so that the waiters race to take the lock over. */
static void
take_one_turn (const char *path, const char *inside, gboolean die)
{
  VcLock *lock = vc_lock_take (path, NULL, NULL);
  if (lock == NULL || symlink ("here", inside) != 0)
    _exit (1);
  g_usleep (500);
  unlink (inside);
  if (die)
    raise (SIGKILL);
  vc_lock_release (lock);
  _exit (0);
}

static void
test_one_holder_at_a_time (void)
{
  g_autofree char *folder = g_dir_make_tmp (NULL, NULL);
  g_autofree char *path = g_build_filename (folder, "lock", NULL);
  g_autofree char *inside = g_build_filename (folder, "inside", NULL);
  for (guint turn = 0; turn < TURNS; turn++)
    {
      for (guint i = 0; i < WORKERS; i++)
        if (fork () == 0)
          take_one_turn (path, inside, i % 2 == 0);
      for (int status; wait (&status) > 0;)
        g_assert_true (WIFSIGNALED (status) ? WTERMSIG (status) == SIGKILL : status == 0);
    }

  g_assert_false (vc_lock_is_held (path));
  VcLock *last = vc_lock_take (path, NULL, NULL);
  g_assert_true (vc_lock_is_held (path));
  vc_lock_release (last);
  g_assert_cmpint (rmdir (folder), ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/lock/one-holder-at-a-time", test_one_holder_at_a_time);
  return g_test_run ();
}
