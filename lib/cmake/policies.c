/* Follows policies as CMake does. A file starts with those of the call that leads to it, and a
 * function or macro with those of its definition. */
#include "cmake/machine.h"

#include <string.h>

#define TEXT(index) vc_cmake_list_text (arguments, index)
#define DEFAULT_PREFIX "CMAKE_POLICY_DEFAULT_"

static const struct
{
  const char *name;
  guint major, minor; /* of the first CMake that has it */
  gboolean recent;    /* the user's CMake may be older than that */
} known[VC_POLICY_COUNT] = {
  [VC_POLICY_OPTION_KEEPS_VARIABLE] = { "CMP0077", 3, 13, FALSE },
  [VC_POLICY_EMPTY_SUBMODULES] = { "CMP0097", 3, 16, FALSE },
  [VC_POLICY_CACHE_KEEPS_VARIABLE] = { "CMP0126", 3, 21, FALSE },
  [VC_POLICY_NEW_FILE_TIMES] = { "CMP0135", 3, 24, FALSE },
  [VC_POLICY_CARET_MATCHES_ONCE] = { "CMP0186", 4, 1, TRUE },
};

/* May the argument at @index be @prefix and the name of a known policy? */
static gboolean
names_policy (const VcCmakeFile *file, const VcCmakeCall *call, guint index, const char *prefix)
{
  g_autofree char *word = vc_cmake_argument_text (file, &call->arguments[index]);
  if (!g_str_has_prefix (word, prefix))
    return FALSE;
  for (VcPolicy policy = 0; policy < VC_POLICY_COUNT; policy++)
    if (strcmp (word + strlen (prefix), known[policy].name) == 0)
      return TRUE;
  return strchr (word, '$') != NULL;
}

gboolean
vc_cmake_sets_policy (const VcCmakeSource *source, const VcCmakeCall *call)
{
  const VcCmakeFile *file = source->file;
  if (call->count < 2)
    return FALSE;
  if (strcmp (call->name, "set") == 0)
    return names_policy (file, call, 0, DEFAULT_PREFIX);
  if (strcmp (call->name, "cmake_minimum_required") == 0)
    return !g_str_has_suffix (source->path, "CMakeLists.txt");
  return strcmp (call->name, "cmake_policy") == 0
         && (vc_cmake_is_written (file, call, 0, VC_WORDS ("VERSION"))
             || names_policy (file, call, 1, ""));
}

/* A set that is @inside within @where, and @outside elsewhere. */
static VcWhen
choose (VcMachine *m, VcWhen where, VcWhen inside, VcWhen outside)
{
  if (inside == outside)
    return inside;
  return vc_when_or (m->logic, vc_when_and (m->logic, where, inside),
                     vc_when_without (m->logic, outside, where));
}

static void
set_policy (VcMachine *m, VcPolicy policy, VcWhen where, VcWhen is_new)
{
  VcPolicies *now = &m->place.policies;
  now->is_new[policy] = choose (m, where, is_new, now->is_new[policy]);
  now->changed[policy] = vc_when_or (m->logic, now->changed[policy], where);
}

/* Stands for a setting that cannot be told, so that both are followed. */
static VcWhen
either_way (VcMachine *m, VcPolicy policy)
{
  return vc_when_is (m->logic, known[policy].name, "known");
}

/* Where a policy is NEW that the project asks for only if CMake has it. */
static VcWhen
if_available (VcMachine *m, VcPolicy policy)
{
  return known[policy].recent ? either_way (m, policy) : VC_ALWAYS;
}

static gboolean
has_policy (const char *version, VcPolicy policy)
{
  char *end;
  guint64 major = g_ascii_strtoull (version, &end, 10);
  guint64 minor = *end == '.' ? g_ascii_strtoull (end + 1, NULL, 10) : 0;
  return major != known[policy].major ? major > known[policy].major : minor >= known[policy].minor;
}

/* Where @policy is NEW for the versions @range, which is MIN or MIN...MAX. Narrows @m->when. */
static VcWhen
setting_for_range (VcMachine *m, VcPolicy policy, const char *range)
{
  const char *dots = strstr (range, "...");
  if (has_policy (range, policy))
    return VC_ALWAYS;
  if (dots != NULL && has_policy (dots + strlen ("..."), policy))
    return if_available (m, policy);

  g_autofree char *variable = g_strconcat (DEFAULT_PREFIX, known[policy].name, NULL);
  g_autoptr (VcCmakeValue) usual = vc_machine_get (m, variable);
  if (usual != NULL && strcmp (usual->text, "NEW") == 0)
    return if_available (m, policy);
  return vc_cmake_gap (range) != VC_GAP_NONE ? either_way (m, policy) : VC_NEVER;
}

static void
set_version (VcMachine *m, const char *range)
{
  VcWhen is_new[VC_POLICY_COUNT];
  for (VcPolicy policy = 0; policy < VC_POLICY_COUNT; policy++)
    is_new[policy] = setting_for_range (m, policy, range);
  for (VcPolicy policy = 0; policy < VC_POLICY_COUNT; policy++)
    set_policy (m, policy, m->when, is_new[policy]);
}

/* Where @policy is NEW after the current call, which sets it to @setting. */
static VcWhen
setting_by_name (VcMachine *m, VcPolicy policy, const char *setting)
{
  if (strcmp (setting, "OLD") == 0)
    return VC_NEVER;
  if (strcmp (setting, "NEW") != 0)
    return either_way (m, policy);
  const VcCmakeFrame *frame = &g_array_index (m->frames, VcCmakeFrame, m->frames->len - 1);
  gboolean guarded = frame->call > frame->source->file->calls && frame->call[-1].partner != 0;
  return guarded ? if_available (m, policy) : VC_ALWAYS;
}

/* Copies @from to @to, in the configurations that reach the current call. */
static void
copy_here (VcMachine *m, VcPolicies *to, const VcPolicies *from)
{
  for (VcPolicy policy = 0; policy < VC_POLICY_COUNT; policy++)
    {
      to->is_new[policy] = choose (m, m->when, from->is_new[policy], to->is_new[policy]);
      to->changed[policy] = choose (m, m->when, from->changed[policy], to->changed[policy]);
    }
}

void
vc_machine_push_policies (VcMachine *m)
{
  VcPolicies *pushed = m->place.pushed;
  for (guint i = VC_MAX_POLICY_PUSHES - 1; i > 0; i--)
    copy_here (m, &pushed[i], &pushed[i - 1]);
  copy_here (m, &pushed[0], &m->place.policies);
}

void
vc_machine_pop_policies (VcMachine *m)
{
  VcPolicies *pushed = m->place.pushed;
  copy_here (m, &m->place.policies, &pushed[0]);
  for (guint i = 1; i < VC_MAX_POLICY_PUSHES; i++)
    copy_here (m, &pushed[i - 1], &pushed[i]);
}

void
vc_machine_reset_policies (VcMachine *m)
{
  m->place.policies = (VcPolicies){ 0 };
  /* The project that would have chosen is not known. */
  if (m->adrift && m->frames->len == 0)
    {
      VcWhen *is_new = m->place.policies.is_new;
      is_new[VC_POLICY_OPTION_KEEPS_VARIABLE] = either_way (m, VC_POLICY_OPTION_KEEPS_VARIABLE);
      is_new[VC_POLICY_CACHE_KEEPS_VARIABLE] = either_way (m, VC_POLICY_CACHE_KEEPS_VARIABLE);
    }
}

void
vc_machine_start_policies (VcMachine *m, const VcPolicies *from)
{
  for (VcPolicy policy = 0; policy < VC_POLICY_COUNT; policy++)
    {
      m->place.policies.is_new[policy] = from->is_new[policy];
      m->place.policies.changed[policy] = VC_NEVER;
    }
}

void
vc_machine_keep_policies (VcMachine *m, const VcPolicies *inner)
{
  for (VcPolicy policy = 0; policy < VC_POLICY_COUNT; policy++)
    if (inner->changed[policy] != VC_NEVER)
      set_policy (m, policy, inner->changed[policy], inner->is_new[policy]);
}

VcWhen
vc_machine_policy (VcMachine *m, VcPolicy policy)
{
  return vc_when_and (m->logic, m->when, m->place.policies.is_new[policy]);
}

static void
run_minimum_required (VcMachine *m, GPtrArray *arguments)
{
  if (strcmp (TEXT (0), "VERSION") == 0)
    set_version (m, TEXT (1));
}

static void
run_policy (VcMachine *m, GPtrArray *arguments)
{
  if (strcmp (TEXT (0), "VERSION") == 0)
    set_version (m, TEXT (1));
  else if (strcmp (TEXT (0), "PUSH") == 0)
    vc_machine_push_policies (m);
  else if (strcmp (TEXT (0), "POP") == 0)
    vc_machine_pop_policies (m);
  else if (strcmp (TEXT (0), "SET") == 0)
    for (VcPolicy policy = 0; policy < VC_POLICY_COUNT; policy++)
      if (strcmp (TEXT (1), known[policy].name) == 0)
        set_policy (m, policy, m->when, setting_by_name (m, policy, TEXT (2)));
}

const VcCommandRow vc_cmake_policy_commands[] = {
  { "cmake_minimum_required", run_minimum_required, 2 },
  { "cmake_policy", run_policy, 1 },
  { 0 },
};
