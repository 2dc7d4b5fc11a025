/* CMake's policies. They seldom matter, so none is tracked: the calls before the one that asks are
 * searched for the latest setting, then those of the files that lead to it. */
#include "cmake/machine.h"

#include <string.h>

typedef enum
{
  SETTING_NONE,
  SETTING_OLD,
  SETTING_NEW,
  SETTING_IF_KNOWN, /* NEW with a CMake that has the policy, and OLD with an earlier one */
} Setting;

typedef struct
{
  const char *name;
  guint major, minor;
} Policy;

static gboolean
has_policy (const char *version, const Policy *policy)
{
  char *end;
  guint64 major = g_ascii_strtoull (version, &end, 10);
  guint64 minor = *end == '.' ? g_ascii_strtoull (end + 1, NULL, 10) : 0;
  return major != policy->major ? major > policy->major : minor >= policy->minor;
}

/* @range is MIN or MIN...MAX. */
static Setting
setting_of_range (const char *range, const Policy *policy)
{
  const char *dots = strstr (range, "...");
  if (has_policy (range, policy))
    return SETTING_NEW;
  if (strchr (range, '$') != NULL || (dots != NULL && has_policy (dots + 3, policy)))
    return SETTING_IF_KNOWN;
  return SETTING_OLD;
}

static Setting
setting_of_call (const VcCmakeFile *file, const VcCmakeCall *call, const Policy *policy)
{
  if (call->count < 2
      || !g_strv_contains (VC_WORDS ("cmake_minimum_required", "cmake_policy"), call->name))
    return SETTING_NONE;
  g_autofree char *subject = vc_cmake_argument_text (file, &call->arguments[1]);
  if (vc_cmake_is_written (file, call, 0, VC_WORDS ("VERSION")))
    return setting_of_range (subject, policy);
  if (!vc_cmake_is_written (file, call, 0, VC_WORDS ("SET")) || strcmp (subject, policy->name) != 0)
    return SETTING_NONE;
  if (vc_cmake_is_written (file, call, 2, VC_WORDS ("OLD")))
    return SETTING_OLD;
  gboolean guarded = call > file->calls && call[-1].partner != 0;
  return guarded ? SETTING_IF_KNOWN : SETTING_NEW;
}

static Setting
setting_before (VcMachine *m, const VcCmakeFrame *frame, const Policy *policy)
{
  const VcCmakeFile *file = frame->source->file;
  guint popped = 0;
  for (const VcCmakeCall *call = frame->call; call > file->calls && --m->budget >= 0;)
    {
      gboolean is_policy = strcmp ((--call)->name, "cmake_policy") == 0;
      Setting setting = popped == 0 ? setting_of_call (file, call, policy) : SETTING_NONE;
      if (setting != SETTING_NONE)
        return setting;
      if (is_policy && vc_cmake_is_written (file, call, 0, VC_WORDS ("POP")))
        popped++;
      else if (is_policy && popped > 0 && vc_cmake_is_written (file, call, 0, VC_WORDS ("PUSH")))
        popped--;
    }
  return SETTING_NONE;
}

VcWhen
vc_machine_policy (VcMachine *m, const char *policy, guint major, guint minor)
{
  Setting setting = SETTING_NONE;
  for (guint i = m->frames->len; setting == SETTING_NONE && i-- > 0;)
    setting = setting_before (m, &g_array_index (m->frames, VcCmakeFrame, i),
                              &(Policy){ policy, major, minor });
  if (setting == SETTING_IF_KNOWN)
    return vc_when_is (m->logic, policy, "known");
  return setting == SETTING_NEW ? VC_ALWAYS : VC_NEVER;
}
