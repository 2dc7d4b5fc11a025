#include "base/error.h"
#include "call.h"
#include "report/store.h"

#include <stdio.h>
#include <string.h>

typedef struct
{
  const char *suffix;
  double factor;
} Unit;

static const Unit ages[] = { { "s", 1 },    { "m", 60 },        { "h", 3600 }, { "d", 86400 },
                             { "", 86400 }, { "w", 7 * 86400 }, { 0 } };

static const Unit sizes[]
    = { { "", 1 },         { "B", 1 },    { "k", 1e3 },      { "kB", 1e3 },     { "KiB", 0x1p10 },
        { "M", 1e6 },      { "MB", 1e6 }, { "MiB", 0x1p20 }, { "G", 1e9 },      { "GB", 1e9 },
        { "GiB", 0x1p30 }, { "T", 1e12 }, { "TB", 1e12 },    { "TiB", 0x1p40 }, { 0 } };

/* Leaves *@amount alone if the flag was not given. */
static gboolean
read_amount (const VcCall *call, const char *flag, const Unit *unit, const char *example,
             guint64 *amount, GError **error)
{
  const char *text = vc_call_value (call, flag, NULL);
  if (text == NULL)
    return TRUE;
  gsize digits = strspn (text, G_CSET_DIGITS ".");
  g_autofree char *number = g_strndup (text, digits);
  char *end;
  double value = g_ascii_strtod (number, &end);
  const char *suffix = text + digits + strspn (text + digits, " ");
  for (; digits > 0 && *end == '\0' && unit->suffix != NULL; unit++)
    if (g_ascii_strcasecmp (suffix, unit->suffix) == 0)
      {
        *amount = (guint64) MIN (value * unit->factor, 0x1p62);
        return TRUE;
      }
  return vc_fail (error, VC_ERROR_INVALID, "--%s takes an amount such as %s, not \"%s\"", flag,
                  example, text);
}

static gboolean
run (VcCall *call, GError **error)
{
  if (call->operand_count > 0 && strcmp (call->operands[0], "clean") != 0)
    {
      vc_error_set (error, VC_ERROR_INVALID, "`cache` cannot \"%s\"", call->operands[0]);
      vc_error_hint (error, "`vendorctl cache clean` cleans up");
      return FALSE;
    }
  gboolean limited = vc_call_has (call, "older-than") || vc_call_has (call, "max-size");
  gboolean clean = limited || call->operand_count > 0, dry_run = vc_call_has (call, "dry-run");
  VcCacheLimits limits = { limited ? G_MAXUINT64 : 0, G_MAXUINT64 };
  VcCacheUsage usage;
  if (!read_amount (call, "older-than", ages, "12h or 30d", &limits.max_idle_seconds, error)
      || !read_amount (call, "max-size", sizes, "500M or 2.5G", &limits.max_bytes, error)
      || !vc_cache_survey (call->context.cache, clean ? &limits : NULL, dry_run,
                           call->context.progress, &usage, error))
    return FALSE;
  g_autofree char *text
      = vc_report_cache (vc_cache_path (call->context.cache), &usage, clean, dry_run, call->json);
  fputs (text, stdout);
  return TRUE;
}

static const VcFlag flags[] = {
  { "older-than", 0, "AGE", "remove what was not used for this long, such as 30d" },
  { "max-size", 0, "SIZE", "remove what was used longest ago, down to this size, such as 5G" },
  { "dry-run", 'n', NULL, "only say how much would be removed" },
  { 0 },
};

const VcCommand vc_command_cache = {
  .name = "cache",
  .operands = "[clean]",
  .summary = "Show the size of the cache, or clean it up",
  .example = "vendorctl cache clean --older-than 30d",
  .group = VC_GROUP_OFFLINE,
  .uses = VC_USES_CACHE | VC_USES_FORMAT | VC_USES_FOLDER,
  .flags = flags,
  .max_operands = 1,
  .run = run,
};
