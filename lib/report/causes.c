#include "report/causes.h"

#include <string.h>

const VcCauseText vc_causes[] = {
  { "patch-command",
    VC_CAUSE_PATCH,
    "a patch command is not understood",
    "`check`, `pin` and `vendor` stop at these; make the change a patch file that `git apply` or "
    "`patch -p1` applies, or for Bazel one in `patches` with only -p in `patch_args`",
    { NULL } },
  { "stray-patch",
    VC_CAUSE_STRAY_PATCH,
    "no download was seen to get a patch",
    "if one does, name the patch in its `patches` or PATCH_COMMAND, so that `check` sees it",
    { NULL } },
  { "bazelrc",
    VC_CAUSE_OTHER,
    "a flag in .bazelrc is not followed",
    "a build that gets the flag may download other things; --registry can be repeated here",
    { "the flag --", "its flags may" } },
  { "not-fetched",
    VC_CAUSE_FETCH,
    "a download or a registry cannot be read",
    "run it online, or name a copy with --mirror or --registry",
    { "offline", "registry", "cannot be fetched", "could not be fetched", "was not resolved" } },
  { "not-opened",
    VC_CAUSE_RECURSIVE,
    "the code is in a download",
    "--recursive fetches it and reads it",
    { "only with --recursive" } },
  { "lock",
    VC_CAUSE_OTHER,
    "Bazel's lock is missing or stale",
    "`bazel mod deps` brings MODULE.bazel.lock up to date",
    { "MODULE.bazel.lock", "the lock", "not certain" } },
  { "unset",
    VC_CAUSE_UNSET,
    "nothing sets a variable",
    "give it with -DNAME=VALUE, or name a configuration with --preset",
    { NULL } },
  { "cmake-runs",
    VC_CAUSE_CONFIGURE,
    "a value is known only when CMake runs",
    "-DNAME=VALUE or --preset settles one that depends on the platform or on options; for the "
    "result of a program, read the call",
    { NULL } },
  { "unknown-repository",
    VC_CAUSE_OTHER,
    "nothing declares a repository",
    "another download may declare it, which --recursive shows",
    { "it is not known what @" } },
  { "bazel-runs",
    VC_CAUSE_BAZEL_RUN,
    "a value is known only when Bazel runs",
    "`bazel fetch //...` with --repository_cache=DIR shows what this machine downloads",
    { "depending on the environment", "when Bazel runs", "is a part of Bazel" } },
  { "program",
    VC_CAUSE_PROGRAM,
    "a program or an unknown command downloads it",
    "read the call, and add what it fetches to a recipe as a source; --recursive follows a command "
    "that a download defines",
    { NULL } },
  { "code",
    VC_CAUSE_CODE,
    "code cannot be followed",
    "downloads after these places may be missing; for CMake, -DNAME=VALUE or --preset leaves less "
    "to follow",
    { "the limit", "cannot be read" } },
  { "other", VC_CAUSE_OTHER, "other causes", "read the build files at these places", { "" } },
  { 0 },
};

static gboolean
fits (const VcCauseText *text, const VcUnresolved *entry)
{
  if (entry->cause != VC_CAUSE_OTHER)
    return entry->cause == text->cause;
  for (const char *const *phrase = text->phrases; *phrase != NULL; phrase++)
    if (strstr (entry->reason, *phrase) != NULL)
      return TRUE;
  return FALSE;
}

const VcCauseText *
vc_cause_of (const VcUnresolved *entry)
{
  const VcCauseText *text = vc_causes;
  while (text[1].name != NULL && !fits (text, entry))
    text++;
  return text;
}
