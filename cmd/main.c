#include "base/error.h"
#include "call.h"
#include "terminal.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#define ENOUGH_FILES ((rlim_t) 1 << 18)

typedef enum
{
  VC_EXIT_OK,
  VC_EXIT_NO,
  VC_EXIT_USAGE,
  VC_EXIT_ENVIRONMENT,
} VcExit;

static VcExit
exit_for (const GError *error)
{
  if (error == NULL)
    return VC_EXIT_NO;
  if (error->domain != VC_ERROR || error->code == VC_ERROR_MISSING
      || error->code == VC_ERROR_SYSTEM)
    return VC_EXIT_ENVIRONMENT;
  return error->code == VC_ERROR_INVALID ? VC_EXIT_USAGE : VC_EXIT_NO;
}

static gboolean
run (VcCall *call, GError **error)
{
  if (vc_call_has (call, "version"))
    puts ("vendorctl " VC_VERSION);
  else if (vc_call_has (call, "help"))
    vc_command_help (call->command);
  else if (call->command == NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "no command was given");
      vc_error_hint (error, "`vendorctl --help` lists the commands");
      return FALSE;
    }
  else
    return vc_call_prepare (call, error) && call->command->run (call, error);
  return TRUE;
}

int
main (int argc, char **argv)
{
  /* Past a file size limit, a write then fails and is cleaned up like any other. */
  signal (SIGXFSZ, SIG_IGN);
  g_auto (GStrv) environment = g_get_environ ();
  /* No result has a local time. Unset, the zone is looked up again for each entry of a zip. */
  g_setenv ("TZ", "UTC0", TRUE);
  /* GLib makes its C locale on first use. A thread that has to wait for that is left with an errno,
   * and then takes a good number for a bad one. */
  g_ascii_strtoull ("0", NULL, 10);
  /* These store their values on first use, in ways that TSan takes for a race. */
  vc_error_quark ();
  g_get_home_dir ();
  g_get_tmp_dir ();
  /* Each source that is being changed holds a few descriptors. Programs that we start inherit the
   * limit, and some take very long if it is huge. */
  struct rlimit files;
  if (getrlimit (RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < ENOUGH_FILES)
    setrlimit (RLIMIT_NOFILE,
               &(struct rlimit){ MIN (files.rlim_max, ENOUGH_FILES), files.rlim_max });

  g_autoptr (GError) error = NULL;
  g_autoptr (VcCall) call = vc_call_parse (argc, argv, &error);
  if (call != NULL)
    call->environment = environment;
  gboolean fine = call != NULL && run (call, &error);
  if ((fflush (stdout) != 0 || ferror (stdout)) && error == NULL)
    fine = vc_fail_errno (&error, "cannot write the results");
  if (error != NULL)
    vc_terminal_error (call != NULL ? call->context.progress : NULL, error);
  if (error == NULL && call != NULL && call->told != NULL)
    return (int) exit_for (call->told);
  return (int) (fine ? VC_EXIT_OK : exit_for (error));
}
