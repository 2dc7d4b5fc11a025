/* Verdicts for CI systems: JUnit, SARIF and GitHub's workflow commands. */
#include "report/verdicts.h"

#include "base/digest.h"

#include <string.h>

/* The title, then the details or else what the verdict means. */
static char *
describe (const VcRow *result)
{
  g_autofree char *title = vc_result_title (result);
  g_autofree char *details = g_strchomp (vc_result_details (result, FALSE, FALSE));
  if (*details != '\0')
    return g_strconcat (title, "\n", details, NULL);
  return g_strconcat (title, "\nIt ", vc_verdict_meaning (result->outcome->verdict), ".", NULL);
}

/* Passing steps that ask nothing of anyone get no annotation. */
static gboolean
is_notable (const VcVerdictReport *report, const VcRow *result)
{
  return result->outcome->verdict > VC_VERDICT_MOVED
         || vc_verdict_in (result->outcome->verdict, report->failing);
}

/* What a result is grouped under, as a JUnit class. */
static char *
group_of (const VcRow *result)
{
  g_autofree char *owner = vc_result_owner (result);
  g_autofree char *group = g_strconcat (owner, " against ", result->against, NULL);
  return vc_printable (group, "");
}

/* The name of each result's step. CI systems show only one of the results that have the same name,
 * so the second in a group gets " (2)", and so on. */
static GPtrArray *
distinct_names (const GPtrArray *results)
{
  GPtrArray *names = g_ptr_array_new_full (results->len, g_free);
  g_autoptr (GHashTable) uses = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < results->len; i++)
    {
      const VcRow *result = results->pdata[i];
      g_autofree char *group = group_of (result), *step = vc_printable (result->step, "");
      GString *name = g_string_new (step);
      for (;;)
        {
          char *key = g_strconcat (group, "\n", name->str, NULL);
          guint count = GPOINTER_TO_UINT (g_hash_table_lookup (uses, key)) + 1;
          g_hash_table_insert (uses, key, GUINT_TO_POINTER (count));
          if (count == 1)
            break;
          g_string_append_printf (name, " (%u)", count);
        }
      g_ptr_array_add (names, g_string_free (name, FALSE));
    }
  return names;
}

static void G_GNUC_PRINTF (2, 3) append_xml (GString *out, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *text = g_markup_vprintf_escaped (format, arguments);
  va_end (arguments);
  g_string_append (out, text);
}

/* What passed is told in @notes, since Ant's schema gives a test case no place for it. */
static void
append_test_case (const VcVerdictReport *report, const VcRow *result, const char *name,
                  GString *out, GString *notes)
{
  g_autofree char *class = group_of (result), *path = vc_shown_path (result->file);
  g_autofree char *place = vc_printable (path, ""), *text = describe (result);
  const char *verdict = vc_verdict_name (result->outcome->verdict);
  append_xml (out, "    <testcase classname=\"%s\" name=\"%s\" time=\"0\"", class, name);
  if (vc_verdict_in (result->outcome->verdict, report->failing))
    append_xml (
        out, ">\n      <failure type=\"%s\" message=\"%s:%u: %s\">%s</failure>\n    </testcase>\n",
        verdict, place, result->line, verdict, text);
  else
    {
      g_string_append (out, "/>\n");
      append_xml (notes, "%s:%u: %s\n", place, result->line, text);
    }
}

/* It has all that Ant's schema demands, and nothing that Jenkins's forbids. */
void
vc_verdicts_as_junit (const VcVerdictReport *report, GString *out)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_utc ();
  g_autofree char *time = g_date_time_format (now, "%Y-%m-%dT%H:%M:%S");
  g_autoptr (GPtrArray) names = distinct_names (report->results);
  g_autoptr (GString) notes = g_string_new (NULL);
  append_xml (out,
              "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
              "  <testsuite name=\"vendorctl check\" tests=\"%u\" failures=\"%u\" errors=\"0\" "
              "time=\"0\" timestamp=\"%s\" hostname=\"localhost\" package=\"vendorctl\" id=\"0\">\n"
              "    <properties/>\n",
              report->results->len, vc_rows_count (report->results, report->failing), time);
  for (guint i = 0; i < report->results->len; i++)
    append_test_case (report, report->results->pdata[i], names->pdata[i], out, notes);
  if (report->findings != NULL)
    {
      g_autoptr (GString) table = g_string_new (NULL);
      vc_overview_append_text (table, report->findings, FALSE);
      append_xml (notes, "%s", table->str);
    }
  g_string_append_printf (
      out, "    <system-out>%s</system-out>\n    <system-err/>\n  </testsuite>\n</testsuites>\n",
      notes->str);
  /* XML has no way to write these two. */
  g_string_replace (out, "\xef\xbf\xbe", "\xef\xbf\xbd", 0);
  g_string_replace (out, "\xef\xbf\xbf", "\xef\xbf\xbd", 0);
}

/* Lets a viewer know the result again after its line has moved. */
static VcHex
fingerprint (const VcRow *result, const char *name)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  const char *const parts[] = { result->source, result->dependency, name, result->against };
  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    vc_hasher_add_text (hasher, parts[i]);
  if (result->operand != NULL)
    vc_hasher_add_text (hasher, result->operand);
  VcDigest digest = vc_hasher_finish (hasher);
  return vc_digest_hex (&digest);
}

static json_t *
sarif_result (const VcVerdictReport *report, const VcRow *result, const char *name)
{
  g_autofree char *path = vc_shown_path (result->file), *plain = describe (result);
  g_autofree char *escaped = g_uri_escape_string (path, "/", FALSE);
  g_autofree char *uri = g_strconcat (g_path_is_absolute (path) ? "file://" : "", escaped, NULL);
  /* In SARIF's plain text, "[text](target)" is a link. */
  g_autoptr (GString) text = g_string_new (plain);
  g_string_replace (text, "](", "] (", 0);
  return json_pack ("{ss si ss s{ss} s[{s{s{ss} s{si}}}] s{ss}}", "ruleId",
                    vc_verdict_name (result->outcome->verdict), "ruleIndex",
                    result->outcome->verdict, "level",
                    vc_verdict_in (result->outcome->verdict, report->failing) ? "error" : "note",
                    "message", "text", text->str, "locations", "physicalLocation",
                    "artifactLocation", "uri", uri, "region", "startLine", MAX (result->line, 1),
                    "partialFingerprints", "step/v1", fingerprint (result, name).text);
}

void
vc_verdicts_as_sarif (const VcVerdictReport *report, GString *out)
{
  g_autoptr (GPtrArray) names = distinct_names (report->results);
  json_t *rules = json_array (), *results = json_array ();
  for (guint verdict = 0; verdict < VC_VERDICT_COUNT; verdict++)
    json_array_append_new (rules, json_pack ("{ss s{ss++}}", "id", vc_verdict_name (verdict),
                                             "shortDescription", "text", "The step ",
                                             vc_verdict_meaning (verdict), "."));
  for (guint i = 0; i < report->results->len; i++)
    if (is_notable (report, report->results->pdata[i]))
      json_array_append_new (results,
                             sarif_result (report, report->results->pdata[i], names->pdata[i]));
  g_autoptr (json_t) log = json_pack (
      "{ss ss s[{s{s{ss ss so}} so}]}", "$schema",
      "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
      "version", "2.1.0", "runs", "tool", "driver", "name", "vendorctl", "version", VC_VERSION,
      "rules", rules, "results", results);
  if (report->findings != NULL)
    json_object_set_new (json_array_get (json_object_get (log, "runs"), 0), "properties",
                         json_pack ("{so}", "packages", vc_overview_json (report->findings)));
  g_autofree char *text = vc_json_dump (log);
  g_string_append (out, text);
}

static void
append_percent_encoded (GString *out, const char *text, const char *special)
{
  for (; *text != '\0'; text++)
    if (strchr (special, *text) != NULL)
      g_string_append_printf (out, "%%%02X", *text);
    else
      g_string_append_c (out, *text);
}

void
vc_verdicts_as_github (const VcVerdictReport *report, GString *out)
{
  for (guint i = 0; i < report->results->len; i++)
    {
      const VcRow *result = report->results->pdata[i];
      if (!is_notable (report, result))
        continue;
      g_autofree char *path = vc_shown_path (result->file), *file = vc_printable (path, "\r\n");
      g_autofree char *title = vc_result_title (result), *text = describe (result);
      g_string_append_printf (out, "::%s file=",
                              vc_verdict_in (result->outcome->verdict, report->failing) ? "error"
                                                                                        : "notice");
      append_percent_encoded (out, file, "%\r\n:,");
      g_string_append_printf (out, ",line=%u,title=", MAX (result->line, 1));
      append_percent_encoded (out, title, "%:,");
      g_string_append (out, "::");
      append_percent_encoded (out, text, "%\n");
      g_string_append_c (out, '\n');
    }
  if (report->findings != NULL)
    {
      /* The runner takes "::" at the start of a line, and "##[" anywhere, for a command. */
      g_autoptr (GString) table = g_string_new (NULL);
      vc_overview_append_text (table, report->findings, FALSE);
      g_string_replace (table, "::", ": :", 0);
      g_string_replace (table, "##[", "## [", 0);
      g_string_append (out, table->str);
      return;
    }
  g_autofree char *summary = vc_results_summary (report->results);
  g_string_append_printf (out, "%s\n", summary);
}
