#include "store/mirror.h"
#include "base/error.h"
#include "base/json.h"
#include "call-recipe.h"
#include "operand.h"
#include "report/store.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const VcFlag flags[] = {
  { "skip", 0, "GLOB", "leave out the downloads whose name matches; repeatable" },
  { "dry-run", 'n', NULL, "add, prune, push: only list what would be done" },
  { "force", 0, NULL,
    "record: download again; prune: even if needs are unknown; push: replace the index" },
  { "name", 0, "NAME", "record: what to call the recording; verify: which one to check" },
  { "forget", 0, "NAME", "prune: drop this recording too; repeatable" },
  { "listen", 0, "ADDRESS", "serve: HOST or HOST:PORT (default: 127.0.0.1, and any free port)" },
  { "yes", 'y', NULL, "prune: do not ask, even on a terminal" },
  { "for", 0, "TOOL", "config: bazel, cmake, git, pip or go" },
  { "to", 0, "DIR", "config: where to put files that the settings name (default: the cache)" },
  VC_FLAG_DEFINE,
  VC_FLAG_PRESET,
  { 0 },
};

static void
print (const VcCall *call, const VcMirrorReport *report)
{
  g_autofree char *text = vc_report_mirror (report, call->json);
  fputs (text, stdout);
  fflush (stdout);
}

static gboolean
conclude (const VcCall *call, const VcMirrorReport *report)
{
  print (call, report);
  return vc_call_has (call, "dry-run") || vc_mirror_report_is_fine (report);
}

static gboolean
add (const VcCall *call, const VcMirrorInputs *inputs, VcMirrorReport *report, GError **error)
{
  const char *mirror = call->operands[1];
  return (vc_call_has (call, "dry-run")
              ? vc_mirror_plan (&call->context, mirror, inputs, report, error)
              : vc_mirror_add (&call->context, mirror, inputs, call->operand_count == 2, report,
                               error))
         && conclude (call, report);
}

static gboolean
verify (const VcCall *call, const VcMirrorInputs *inputs, VcMirrorReport *report, GError **error)
{
  if (!vc_mirror_verify (&call->context, call->operands[1], inputs, report, error))
    return FALSE;
  if (conclude (call, report))
    return TRUE;
  vc_say (call->context.progress, VC_SAY_STATUS,
          "hint: `vendorctl mirror add` repairs and fills a mirror, and --skip leaves a name out");
  return FALSE;
}

static gboolean
show_and_ask (const VcMirrorReport *report, gpointer data)
{
  const VcCall *call = data;
  print (call, report);
  if (vc_call_has (call, "dry-run"))
    return FALSE;
  if (vc_call_has (call, "yes") || !isatty (STDIN_FILENO) || !isatty (STDERR_FILENO)
      || report->items[VC_ITEM_UNNEEDED]->len == 0)
    return TRUE;
  fputs ("Drop these? [y/N] ", stderr);
  return g_ascii_tolower ((char) getchar ()) == 'y';
}

static gboolean
prune (const VcCall *call, const VcMirrorInputs *inputs, G_GNUC_UNUSED VcMirrorReport *report,
       GError **error)
{
  if (vc_call_has (call, "only"))
    {
      vc_error_set (error, VC_ERROR_INVALID,
                    "with --only, `mirror prune` would drop what the other sources need");
      vc_error_hint (error, "--skip names what should go");
      return FALSE;
    }
  return vc_mirror_prune (&call->context, call->operands[1], inputs, vc_call_has (call, "force"),
                          show_and_ask, (gpointer) call, error);
}

static gboolean
config (const VcCall *call, G_GNUC_UNUSED const VcMirrorInputs *inputs,
        G_GNUC_UNUSED VcMirrorReport *report, GError **error)
{
  g_autoptr (GError) unserved = NULL;
  g_autofree char *text
      = vc_mirror_config (&call->context, call->operands[1], vc_call_value (call, "for", ""),
                          vc_call_value (call, "to", NULL), &unserved, error);
  if (text == NULL)
    return FALSE;
  json_t *reasons = json_array ();
  for (guint i = 0; unserved != NULL && vc_error_failure (unserved, i) != NULL; i++)
    json_array_append_new (reasons, vc_json_text (vc_error_text (vc_error_failure (unserved, i))));
  g_autoptr (json_t) json
      = json_pack ("{so so}", "config", vc_json_text (text), "unserved", reasons);
  g_autofree char *dump = vc_json_dump (json);
  fputs (call->json ? dump : text, stdout);
  if (unserved == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&unserved));
  return FALSE;
}

static gboolean
push (const VcCall *call, G_GNUC_UNUSED const VcMirrorInputs *inputs, VcMirrorReport *report,
      GError **error)
{
  VcPushFlags how = (vc_call_has (call, "dry-run") ? VC_PUSH_DRY_RUN : 0)
                    | (vc_call_has (call, "force") ? VC_PUSH_FORCE : 0);
  return vc_mirror_push (&call->context, call->operands[1], call->operands[2], how, report, error)
         && conclude (call, report);
}

static VcBuild
build_of (const VcCall *call)
{
  return (VcBuild){ .command = call->operands + 2,
                    .environment = call->environment,
                    .spares_stdout = call->json,
                    .name = vc_call_value (call, "name", NULL),
                    .skip = vc_call_values (call, "skip"),
                    .force = vc_call_has (call, "force") };
}

static gboolean
record (const VcCall *call, G_GNUC_UNUSED const VcMirrorInputs *inputs, VcMirrorReport *report,
        GError **error)
{
  const VcBuild build = build_of (call);
  return vc_mirror_record (&call->context, call->operands[1], &build, report, error)
         && conclude (call, report);
}

static void
announce (const char *url, gpointer data)
{
  const VcCall *call = data;
  g_autoptr (json_t) json = json_pack ("{ss}", "url", url);
  g_autofree char *text = call->json ? vc_json_dump (json) : g_strconcat (url, "\n", NULL);
  fputs (text, stdout);
  fflush (stdout);
  vc_say (call->context.progress, VC_SAY_STATUS,
          "Serving %s until Ctrl-C. Give that URL to --mirror, or to `vendorctl mirror config`.",
          call->operands[1]);
}

static gboolean
serve (const VcCall *call, G_GNUC_UNUSED const VcMirrorInputs *inputs,
       G_GNUC_UNUSED VcMirrorReport *report, GError **error)
{
  if (call->operand_count == 2)
    return vc_mirror_serve (&call->context, call->operands[1],
                            vc_call_value (call, "listen", "127.0.0.1"), announce, (gpointer) call,
                            error);
  if (vc_call_has (call, "listen"))
    return vc_fail (error, VC_ERROR_INVALID, "with a command, `mirror serve` takes no --listen");
  const VcBuild build = build_of (call);
  return vc_mirror_replay (&call->context, call->operands[1], &build, error);
}

typedef struct
{
  const char *name;
  const char *usage; /* it names each of the flags above that the job takes */
  guint min_operands, max_operands;
  gboolean (*run) (const VcCall *call, const VcMirrorInputs *inputs, VcMirrorReport *report,
                   GError **error);
} Job;

static const Job jobs[] = {
  { "add",
    "[--skip GLOB] [--define NAME=VALUE] [--preset NAME] [--dry-run] MIRROR [RECIPE|TREE...]", 2,
    VC_ANY_OPERANDS, add },
  { "record", "[--name NAME] [--skip GLOB] [--force] MIRROR -- COMMAND...", 3, VC_ANY_OPERANDS,
    record },
  { "verify",
    "[--name NAME] [--skip GLOB] [--define NAME=VALUE] [--preset NAME] MIRROR [RECIPE|TREE...]", 2,
    VC_ANY_OPERANDS, verify },
  { "prune", "[--forget NAME] [--skip GLOB] [--dry-run] [--force] [--yes] MIRROR [RECIPE|TREE...]",
    2, VC_ANY_OPERANDS, prune },
  { "serve", "[--listen ADDRESS] MIRROR [-- COMMAND...]", 2, VC_ANY_OPERANDS, serve },
  { "config", "MIRROR --for bazel|cmake|git|pip|go [--to DIR]", 2, 2, config },
  { "push", "[--dry-run] [--force] MIRROR s3://BUCKET/PREFIX", 3, 3, push },
};

static const Job *
choose_job (const VcCall *call, GError **error)
{
  const Job *job = jobs;
  while (job < jobs + G_N_ELEMENTS (jobs) && strcmp (job->name, call->operands[0]) != 0)
    job++;
  if (job == jobs + G_N_ELEMENTS (jobs))
    {
      vc_error_set (error, VC_ERROR_INVALID, "`mirror` cannot \"%s\"", call->operands[0]);
      vc_error_hint (error, "it can add, record, verify, prune, serve, config and push");
      return NULL;
    }
  gboolean fine
      = call->operand_count >= job->min_operands && call->operand_count <= job->max_operands;
  for (const VcFlag *flag = flags; flag->name != NULL; flag++)
    {
      g_autofree char *bare = g_strconcat ("--", flag->name, flag->value != NULL ? " " : "]", NULL);
      fine &= !vc_call_has (call, flag->name) || strstr (job->usage, bare) != NULL;
    }
  return fine ? job
              : vc_fail_null (error, VC_ERROR_INVALID, "usage: vendorctl mirror %s %s", job->name,
                              job->usage);
}

/* `add` with no operand takes vendor.yaml, or else the checkout. But with no vendor.yaml, it only
 * repairs a mirror that is there. */
static void
choose_default (const VcCall *call, GPtrArray *names, GPtrArray *trees)
{
  const char *mirror = call->operands[1];
  const char *tree = vc_operand_tree (NULL);
  g_autofree char *index = g_build_filename (mirror, VC_MIRROR_INDEX, NULL);
  if (tree != NULL && access (index, F_OK) == 0)
    vc_say (call->context.progress, VC_SAY_NOTICE,
            "this only repairs %s; `vendorctl mirror add %s .` adds what this checkout needs",
            mirror, mirror);
  else if (tree != NULL)
    g_ptr_array_add (trees, (char *) tree);
  else if (access (VC_DEFAULT_RECIPE, F_OK) == 0 || access (mirror, F_OK) != 0)
    g_ptr_array_add (names, VC_DEFAULT_RECIPE);
}

static gboolean
run (VcCall *call, GError **error)
{
  const Job *job = choose_job (call, error);
  if (job == NULL)
    return FALSE;
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autoptr (GPtrArray) trees = g_ptr_array_new ();
  for (guint i = 2; strstr (job->usage, "RECIPE") != NULL && i < call->operand_count; i++)
    g_ptr_array_add (vc_operand_is_tree (call->operands[i]) ? trees : names, call->operands[i]);
  if (job->run == add && call->operand_count == 2)
    choose_default (call, names, trees);
  if (names->len == 0 && trees->len > 0)
    vc_call_notice_recipe_flags (call, trees->pdata[0]);

  g_autoptr (GPtrArray) recipes
      = names->len > 0 ? vc_call_recipes (call, (char **) names->pdata, error) : g_ptr_array_new ();
  g_autoptr (VcMirrorReport) report = vc_mirror_report_new ();
  const VcMirrorInputs inputs = { recipes, trees, vc_call_values (call, "skip"),
                                  vc_call_values (call, job->run == prune ? "forget" : "name") };
  return recipes != NULL && job->run (call, &inputs, report, error);
}

const VcCommand vc_command_mirror = {
  .name = "mirror",
  .operands = "add|record|verify|prune|serve|config|push MIRROR [RECIPE|TREE...|-- COMMAND...]",
  .summary = "Store a build's downloads in a folder, and build from it",
  .example = "vendorctl mirror record mirror -- bazel build //...\n"
             "vendorctl mirror serve mirror -- bazel build //...",
  .group = VC_GROUP_OFFLINE,
  .uses = VC_USES_PACKAGES,
  .flags = flags,
  .min_operands = 1,
  .max_operands = VC_ANY_OPERANDS,
  .run = run,
};
