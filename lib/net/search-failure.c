/* Saying why a download was not found. */
#include "net/search-parts.h"

#include "base/error.h"
#include "base/integrity.h"

char *
vc_describe_hashes (const VcDigest *sha256, const char *integrity)
{
  GString *text = g_string_new (NULL);
  if (sha256 != NULL)
    g_string_printf (text, "SHA-256 %s", vc_digest_hex (sha256).text);
  if (integrity != NULL)
    {
      const char *kind;
      g_autofree char *hex = vc_integrity_to_hex (integrity, &kind);
      g_string_append_printf (text, "%s%s (%s %s)", sha256 != NULL ? " and " : "", integrity, kind,
                              hex);
    }
  return g_string_free (text, FALSE);
}

static const char *
advise (const VcSearch *search)
{
  if (!search->mismatch)
    return "replace the mirror's copy, as `vendorctl mirror add` does";
  if (search->wrong_archive != NULL)
    return "if the URL was changed on purpose, change its hash too";
  if (search->wrong_patch != NULL)
    return "a code host generates a patch anew each time, and its headers can change; read it, "
           "then "
           "pin it with ?full_index=1 in the URL, keep a copy, or use a `backport` step";
  return "check the URL, and whether it needs a login or a proxy";
}

void
vc_search_give_up (VcSearch *search)
{
  VcDownload *download = search->download;
  GError **error = &download->error;
  if (search->mismatch || (search->damaged && search->settings->offline))
    {
      const VcExplainer *explainer = &search->settings->explainer;
      g_autofree char *comparison
          = search->mismatch && search->wrong_archive != NULL
                ? explainer->compare (download, search->wrong_archive, explainer->data)
                : NULL;
      if (comparison != NULL)
        g_string_append_printf (search->notes, "\n  %s", comparison);
      const VcDigest *sha256 = download->pinned ? &download->sha256 : search->first_seen;
      g_autofree char *wanted = vc_describe_hashes (sha256, download->integrity);
      vc_error_set (error, VC_ERROR_MISMATCH, "%s: hash mismatch: expected %s%s%s", download->label,
                    wanted, vc_download_has_hash (download) ? "" : ", as the mirror first saw it",
                    search->notes->str);
      vc_error_hint (error, "%s", advise (search));
    }
  else if (search->settings->offline)
    {
      g_autofree char *places = vc_fetcher_describe_stores (search->fetcher);
      vc_error_set (error, VC_ERROR_MISSING, "%s is missing, and this run is offline%s\n  %s",
                    download->label, search->notes->str, places);
      if (!vc_download_has_hash (download) && search->settings->mirrors != NULL
          && *search->settings->mirrors != NULL)
        vc_error_hint (error, "it has no hash yet, so a file of its name proves nothing; to use "
                              "one, give --rewrite URL=FILE");
    }
  else
    vc_error_set (error, VC_ERROR_MISSING, "%s cannot be fetched%s", download->label,
                  search->notes->str);
  if (search->stale)
    vc_error_hint (error,
                   "if the version was changed, change the hash too; if it is the same file, "
                   "give --mirror a folder that has it under its new name");
}
