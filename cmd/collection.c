#include "collection.h"

#include "base/error.h"
#include "base/parallel.h"
#include "call-recipe.h"
#include "jobs/import/import.h"
#include "terminal.h"

/* Online, an operand mostly waits for its host. */
#define LEAST_ONLINE_JOBS 8

/* The call as one of several operands sees it: what is said there names that operand. */
typedef struct
{
  VcProgress progress;
  VcProgress *shared;
  const char *operand;
  VcCall call; /* it borrows all that it holds */
} Share;

typedef struct
{
  VcFinding *finding;
  Share *share;     /* NULL if it is the only operand */
  const char *tree; /* NULL for a recipe */
  VcOperand recipe;
  VcImport *import; /* what the recipe was made from, or NULL */
} Member;

typedef struct
{
  VcCall *call;
  const VcCollectionJob *job;
  GArray *members;
} Collection;

static void
member_clear (gpointer data)
{
  Member *member = data;
  vc_operand_clear (&member->recipe);
  g_clear_pointer (&member->import, vc_import_free);
}

static void
say_with_operand (VcProgress *progress, VcSay level, const char *text)
{
  const Share *share = (const Share *) progress;
  vc_say (share->shared, level, "%s: %s", share->operand, text);
}

static void
pass_transfer_on (VcProgress *progress, const char *label, guint64 done, guint64 total,
                  gboolean ended)
{
  vc_transfer (((const Share *) progress)->shared, label, done, total, ended);
}

/* @call keeps the result, since a job's results may point to its context. */
static Share *
share_new (VcCall *call, const char *operand)
{
  Share *share = g_new (Share, 1);
  *share = (Share){ .progress = { say_with_operand, pass_transfer_on },
                    .shared = call->context.progress,
                    .operand = operand };
  call->shares = g_slist_prepend (call->shares, share);
  return share;
}

/* The call to give to a job for @member. */
static const VcCall *
call_for (const VcCall *call, const Member *member)
{
  Share *share = member->share;
  if (share == NULL)
    return call;
  share->call = *call;
  share->call.context.progress = &share->progress;
  return &share->call;
}

/* Converts another system's package to a recipe in memory. The recipe's name shows that line
 * numbers in messages are not those of the package's own file. */
static GPtrArray *
load_package (const VcContext *context, Member *member, GError **error)
{
  const char *operand = member->finding->operand;
  g_autofree char *absolute = g_canonicalize_filename (operand, NULL);
  gboolean is_folder = g_file_test (absolute, G_FILE_TEST_IS_DIR);
  g_autofree char *path = g_strconcat (absolute, is_folder ? "/" : " ", VC_AS_A_RECIPE, NULL);
  member->import = vc_import_read (context, operand, path, error);
  return member->import != NULL
             ? vc_recipe_load_variants_text (path, member->import->text, context->settings, error)
             : NULL;
}

/* The user has named the package, so its steps may copy from its folder. */
static void
admit (VcCall *call, const Member *member)
{
  const VcImport *import = member->import;
  VcProgress *progress = member->share != NULL ? &member->share->progress : call->context.progress;
  if (import != NULL && import->scratch != NULL)
    {
      /* Its files are known to the user by their paths in the package. */
      member->finding->scratch = g_strconcat (import->scratch, "/", NULL);
      vc_terminal_hide (call->context.progress, member->finding->scratch);
    }
  if (import != NULL && import->root != NULL)
    g_ptr_array_add (call->context.readable, g_strdup (import->root));
  for (guint i = 0; import != NULL && i < import->left_out->len; i++)
    vc_say (progress, VC_SAY_NOTICE, "left out: %s", (const char *) import->left_out->pdata[i]);
  member->finding->left_out = import != NULL ? import->left_out->len : 0;
  if (member->recipe.variants != NULL)
    vc_call_admit (call, member->recipe.variants, progress, &member->finding->failure);
}

static gboolean
load_member (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Collection *collection = data;
  Member *member = &g_array_index (collection->members, Member, index);
  VcFinding *finding = member->finding;
  if (collection->job->takes_packages && finding->operand != NULL
      && vc_import_knows (finding->operand))
    {
      member->recipe.variants
          = load_package (&call_for (collection->call, member)->context, member, &finding->failure);
      return TRUE;
    }
  if (collection->job->of_tree != NULL)
    member->tree = vc_operand_tree (finding->operand);
  finding->is_checkout = member->tree != NULL;
  if (member->tree == NULL)
    member->recipe.variants
        = vc_load_recipe_values (finding->operand, collection->job->values,
                                 collection->call->context.settings, &finding->failure);
  return TRUE;
}

/* A name in a flag must be in one of the recipes. This is not checked if an operand has failed to
 * load, since the name may be in that one; the call then fails anyway. */
static gboolean
check_flags (const Collection *collection, GError **error)
{
  g_autoptr (GPtrArray) recipes = g_ptr_array_new ();
  guint loaded = 0, trees = 0, packages = 0;
  for (guint i = 0; i < collection->members->len; i++)
    {
      const Member *member = &g_array_index (collection->members, Member, i);
      packages += member->import != NULL;
      trees += member->tree != NULL;
      loaded += member->recipe.variants != NULL;
      if (member->recipe.variants != NULL)
        g_ptr_array_extend (recipes, member->recipe.variants, NULL, NULL);
    }
  if (trees == collection->members->len)
    return vc_call_check_tree_flags (collection->call,
                                     g_array_index (collection->members, Member, 0).tree, error);
  return loaded + trees < collection->members->len
         || vc_call_check_names (collection->call, recipes,
                                 (VcOtherOperands){ trees > 0, packages > 0 }, error);
}

static gboolean
run_member (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Collection *collection = data;
  const VcCollectionJob *job = collection->job;
  Member *member = &g_array_index (collection->members, Member, index);
  VcFinding *finding = member->finding;
  const VcCall *call = call_for (collection->call, member);
  if (finding->failure == NULL)
    finding->results = member->tree != NULL
                           ? job->of_tree (call, member->tree, &finding->failure)
                           : job->of_recipe (call, &member->recipe, &finding->failure);
  return TRUE;
}

GPtrArray *
vc_call_collection (VcCall *call, const VcCollectionJob *job, GError **error)
{
  g_autoptr (GPtrArray) findings
      = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_finding_free);
  g_autoptr (GArray) members = g_array_new (FALSE, FALSE, sizeof (Member));
  g_array_set_clear_func (members, member_clear);
  for (guint i = 0; i < MAX (call->operand_count, 1); i++)
    {
      Member member = { .finding = g_new0 (VcFinding, 1) };
      member.finding->operand = call->operands[i];
      if (call->operand_count > 1)
        member.share = share_new (call, call->operands[i]);
      g_ptr_array_add (findings, member.finding);
      g_array_append_val (members, member);
    }

  const VcContext *context = &call->context;
  Collection collection = { call, job, members };
  vc_parallel (members->len, context->jobs, load_member, &collection, NULL);
  if (!check_flags (&collection, error))
    return NULL;
  for (guint i = 0; i < members->len; i++)
    admit (call, &g_array_index (members, Member, i));
  gboolean waits = !vc_fetcher_settings (context->fetcher)->offline && !vc_call_has (call, "jobs");
  vc_parallel (members->len, waits ? MAX (context->jobs, LEAST_ONLINE_JOBS) : context->jobs,
               run_member, &collection, NULL);

  VcFinding *first = findings->pdata[0];
  if (findings->len == 1 && first->results == NULL)
    {
      vc_error_collect (error, g_steal_pointer (&first->failure));
      return NULL;
    }
  for (guint i = 0; i < findings->len; i++)
    {
      const VcFinding *finding = findings->pdata[i];
      if (finding->failure != NULL)
        vc_call_tell (call, finding->operand, finding->failure);
    }
  vc_overview_prepare (findings, job->sum_up);
  return g_steal_pointer (&findings);
}
