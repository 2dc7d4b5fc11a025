#include "patch/verdict.h"

#include "base/error.h"

static const char *const names[VC_VERDICT_COUNT + 1] = { "clean",
                                                         "moved",
                                                         "merges",
                                                         "upstreamed",
                                                         "probably-upstreamed",
                                                         "review",
                                                         "partly-upstreamed",
                                                         "blocked",
                                                         "conflict",
                                                         "error" };

static const char *const meanings[VC_VERDICT_COUNT] = {
  "applies where it says",
  "applies at other lines, or with the fuzz that it allows",
  "needs a three-way merge or follows a rename, which `vendorctl rebase` does alone",
  "is no longer needed",
  "seems to be no longer needed, as upstream has made its change in its own way",
  "has a proposed result, which a person should look at",
  "is partly there already",
  "needs the lines of an earlier step that failed",
  "does not apply, and needs a person",
  "could not be checked",
};

const char *
vc_verdict_name (VcVerdict verdict)
{
  return names[verdict];
}

const char *
vc_verdict_meaning (VcVerdict verdict)
{
  return meanings[verdict];
}

gboolean
vc_verdict_in (VcVerdict verdict, VcVerdicts verdicts)
{
  return (verdicts >> verdict & 1) != 0;
}

gboolean
vc_verdict_applies (VcVerdict verdict)
{
  return verdict <= VC_VERDICT_MERGES;
}

gboolean
vc_verdict_proposes (VcVerdict verdict)
{
  return vc_verdict_in (verdict, VC_VERDICTS_PROPOSING);
}

gboolean
vc_verdict_fails (VcVerdict verdict)
{
  return vc_verdict_in (verdict, VC_VERDICTS_FAILING);
}

static gboolean
add_verdict (const char *word, VcVerdicts *verdicts, GError **error)
{
  for (guint i = 0; i < VC_VERDICT_COUNT; i++)
    if (g_ascii_strcasecmp (word, names[i]) == 0)
      {
        *verdicts |= 1U << i;
        return TRUE;
      }
  if (g_ascii_strcasecmp (word, "none") == 0)
    return TRUE;
  g_autofree char *all = g_strjoinv (", ", (char **) names);
  vc_error_set (error, VC_ERROR_INVALID, "\"%s\" is no verdict", word);
  vc_error_hint (error, "choose from %s, or none", all);
  return FALSE;
}

gboolean
vc_verdicts_parse (char *const *lists, VcVerdicts *verdicts, GError **error)
{
  g_autofree char *joined = g_strjoinv (",", (char **) lists);
  g_auto (GStrv) words = g_strsplit (joined, ",", -1);
  *verdicts = 0;
  if (*words == NULL)
    return add_verdict ("", verdicts, error);
  for (char **word = words; *word != NULL; word++)
    if (!add_verdict (g_strstrip (*word), verdicts, error))
      return FALSE;
  return TRUE;
}
