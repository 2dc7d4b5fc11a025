#include "base/process.h"

#include "base/error.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum
{
  AFTER_SIGNAL = 128,
};

static void
release_signals (G_GNUC_UNUSED gpointer data)
{
  sigset_t none;
  sigemptyset (&none);
  sigprocmask (SIG_SETMASK, &none, NULL);
  signal (SIGXFSZ, SIG_DFL);
}

static int
stream_of (int given)
{
  return given > 0 ? given : -1;
}

gboolean
vc_process_start (const VcProgram *program, GPid *process, GError **error)
{
  GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH;
  if (program->environment != NULL)
    flags |= G_SPAWN_SEARCH_PATH_FROM_ENVP;
  if (program->in == 0)
    flags |= G_SPAWN_CHILD_INHERITS_STDIN;
  g_autoptr (GError) failure = NULL;
  return g_spawn_async_with_fds (program->folder, (char **) program->words,
                                 (char **) program->environment, flags, release_signals, NULL,
                                 process, stream_of (program->in), stream_of (program->out),
                                 stream_of (program->err), &failure)
         || vc_fail (error, VC_ERROR_MISSING, "cannot start %s: %s", program->words[0],
                     failure->code == G_SPAWN_ERROR_NOENT ? "there is no such program"
                                                          : failure->message);
}

static int
exit_status (int status)
{
  return WIFEXITED (status) ? WEXITSTATUS (status) : AFTER_SIGNAL + WTERMSIG (status);
}

int
vc_process_wait (GPid process)
{
  int status = 0;
  while (waitpid (process, &status, 0) < 0 && errno == EINTR)
    continue;
  return exit_status (status);
}

GBytes *
vc_process_ask (const VcProgram *program, const char *input)
{
  int to[2] = { -1, -1 }, from[2] = { -1, -1 };
  gboolean ready = pipe2 (to, O_CLOEXEC) == 0 && pipe2 (from, O_CLOEXEC) == 0
                   && vc_write_all (to[1], input, strlen (input));
  VC_AUTO_FD int answer = from[0];
  vc_close (&to[1]);
  VcProgram piped = *program;
  piped.in = to[0];
  piped.out = from[1];
  GPid process;
  gboolean started = ready && vc_process_start (&piped, &process, NULL);
  vc_close (&to[0]);
  vc_close (&from[1]);
  if (!started)
    return NULL;
  g_autoptr (GBytes) output = vc_read_fd (answer, program->words[0], NULL);
  vc_close (&answer);
  return vc_process_wait (process) == 0 ? g_steal_pointer (&output) : NULL;
}

static sigset_t
held_signals (void)
{
  static const int held[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD };
  sigset_t set;
  sigemptyset (&set);
  for (gsize i = 0; i < G_N_ELEMENTS (held); i++)
    sigaddset (&set, held[i]);
  return set;
}

void
vc_process_hold_signals (void)
{
  sigset_t set = held_signals ();
  pthread_sigmask (SIG_BLOCK, &set, NULL);
}

int
vc_process_attend (GPid process)
{
  sigset_t set = held_signals ();
  int status = 0;
  while (process == 0 || waitpid (process, &status, WNOHANG) == 0)
    {
      siginfo_t got;
      if (sigwaitinfo (&set, &got) < 0 || got.si_signo == SIGCHLD)
        continue;
      if (process == 0)
        return 0;
      /* What the terminal sends has reached the other process too. */
      if (got.si_code == SI_USER)
        kill (process, got.si_signo);
    }
  return exit_status (status);
}
