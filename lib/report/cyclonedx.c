#include "report/cyclonedx.h"

#include "base/integrity.h"
#include "base/json.h"
#include "base/url.h"
#include "jobs/add/license.h"
#include "net/forge.h"
#include "pin/file-name.h"

#include <string.h>

/* Appends @item to the list under @key, which it makes if need be. */
static void
push (json_t *object, const char *key, json_t *item)
{
  if (json_object_get (object, key) == NULL)
    json_object_set_new (object, key, json_array ());
  json_array_append_new (json_object_get (object, key), item);
}

static void
set_text (json_t *object, const char *key, const char *text)
{
  if (text != NULL)
    json_object_set_new (object, key, vc_json_text (text));
}

static void
add_property (json_t *object, const char *name, const char *value)
{
  if (value != NULL)
    push (object, "properties",
          json_pack ("{ss+ so}", "name", "vendorctl:", name, "value", vc_json_text (value)));
}

/* @location as a valid URL that may be published; NULL for one on this machine. */
static char *
public_url (const char *location)
{
  g_autofree char *path = location != NULL ? vc_url_local_path (location) : NULL;
  if (location == NULL || path != NULL)
    return NULL;
  g_autofree char *url = vc_url_redact (location);
  if (vc_url_has_scheme (url))
    return g_uri_escape_string (url, ":/?#@!$&'()*+,;=%[]", FALSE);
  *strchr (url, ':') = '/';
  g_autofree char *ssh = g_strconcat ("ssh://", url, NULL);
  return public_url (ssh);
}

static void
add_reference (json_t *component, const char *type, const char *location)
{
  g_autofree char *url = public_url (location);
  if (url != NULL)
    push (component, "externalReferences", json_pack ("{ss ss}", "type", type, "url", url));
}

static void
append_part (GString *purl, const char *before, const char *text, const char *allowed)
{
  if (text != NULL)
    g_string_append_uri_escaped (g_string_append (purl, before), text, allowed, FALSE);
}

static char *
package_url (const char *name, const VcPin *pin, const VcForgeUrl *forge)
{
  g_autofree char *git = public_url (forge != NULL ? forge->git : pin->git);
  g_autofree char *project = NULL;
  const char *revision = vc_pin_revision (pin);
  if (git != NULL && g_str_has_prefix (git, "https://github.com/"))
    project = g_ascii_strdown (git + strlen ("https://github.com/"), -1);
  GString *purl = g_string_new (NULL);
  if (project != NULL)
    {
      project[strlen (project) - (g_str_has_suffix (project, ".git") ? 4 : 0)] = '\0';
      append_part (purl, "pkg:github/", project, "/");
      append_part (purl, "@", forge != NULL ? forge->ref : revision, NULL);
      return g_string_free (purl, FALSE);
    }
  g_autofree char *url = public_url (pin->urls != NULL ? pin->urls[0] : NULL);
  append_part (purl, "pkg:generic/", name, NULL);
  append_part (purl, "@", pin->version, NULL);
  append_part (purl, "?checksum=sha256:", pin->sha256, NULL);
  append_part (purl, pin->sha256 != NULL ? "&download_url=" : "?download_url=", url, ":/");
  if (pin->git != NULL && git != NULL)
    {
      append_part (purl, "?vcs_url=git%2B", git, ":/");
      append_part (purl, "%40", revision, NULL);
    }
  return g_string_free (purl, FALSE);
}

static json_t *
component_new (const char *id, const char *name, VcPin pin, const char *upstream)
{
  g_autoptr (VcForgeUrl) forge = vc_forge_parse_any (pin.urls);
  const char *ref = forge != NULL ? forge->ref : pin.ref;
  if (pin.version == NULL && ref != NULL)
    pin.version = (char *) vc_forge_version (ref);
  if (pin.version == NULL)
    pin.version = pin.commit != NULL ? pin.commit : (char *) ref;
  g_autofree char *file = vc_url_file_name (pin.urls != NULL && *pin.urls != NULL ? *pin.urls : "");
  g_autofree char *labelled = pin.version == NULL ? vc_file_name_version (file) : NULL;
  if (labelled != NULL && strchr (labelled, '.') != NULL)
    pin.version = labelled;

  g_autofree char *purl = package_url (name, &pin, forge);
  json_t *component
      = json_pack ("{ss ss so}", "type", "library", "bom-ref", id, "name", vc_json_text (name));
  set_text (component, "version", pin.version);
  set_text (component, "purl", purl);
  if (pin.sha256 != NULL && vc_text_is_hex (pin.sha256, 64))
    push (component, "hashes", json_pack ("{ss ss}", "alg", "SHA-256", "content", pin.sha256));
  for (char *const *url = pin.urls; url != NULL && *url != NULL; url++)
    add_reference (component, "distribution", *url);
  add_reference (component, "vcs",
                 upstream != NULL ? upstream
                 : forge != NULL  ? forge->git
                                  : pin.git);
  add_property (component, "commit", pin.commit);
  return component;
}

/* The schema takes only listed identifiers under "id", and any SPDX expression. */
static json_t *
license_json (const char *license)
{
  if (vc_license_is_known (license))
    return json_pack ("{s{ss}}", "license", "id", license);
  if (g_regex_match_simple ("^[\\w.+()-]+( (AND|OR|WITH) [\\w.+()-]+)+$|^[\\w.]+-[\\w.+-]+$",
                            license, G_REGEX_RAW, 0))
    return json_pack ("{so}", "expression", vc_json_text (license));
  return json_pack ("{s{so}}", "license", "name", vc_json_text (license));
}

/* Gives the new entry's issue. @location is where the patch is published, if it is. */
static json_t *
add_patch (json_t *component, const char *type, const char *name, const char *location)
{
  if (json_object_get (component, "pedigree") == NULL)
    json_object_set_new (component, "pedigree", json_object ());
  g_autofree char *url
      = location != NULL && vc_url_has_scheme (location) ? public_url (location) : NULL;
  g_autofree char *shown = vc_url_redact (name);
  json_t *issue = json_pack ("{ss so}", "type", "enhancement", "name", vc_json_text (shown));
  json_t *patch = json_pack ("{ss s[o]}", "type", type, "resolves", issue);
  if (url != NULL)
    json_object_set_new (patch, "diff", json_pack ("{ss}", "url", url));
  push (json_object_get (component, "pedigree"), "patches", patch);
  return issue;
}

static void
add_steps (json_t *component, const VcBill *bill, const GPtrArray *steps)
{
  for (guint i = 0; i < steps->len; i++)
    {
      const VcRecipeStep *step = steps->pdata[i];
      gboolean backport = step->kind == VC_STEP_BACKPORT;
      json_t *issue = add_patch (component, backport ? "backport" : "unofficial", step->name,
                                 step->kind == VC_STEP_PATCH ? step->subject : NULL);
      set_text (issue, "description", vc_node_text (step->node, "why"));
      if (backport)
        push (json_object_get (component, "pedigree"), "commits",
              json_pack ("{ss}", "uid", step->subject));
      set_text (issue, "id", g_hash_table_lookup (bill->digests, step));
    }
}

/* CycloneDX's names for the kinds of base/integrity.h that it has. */
static void
add_integrity (json_t *component, const char *integrity)
{
  static const char *const names[][2]
      = { { "md5-", "MD5" },          { "sha1-", "SHA-1" },        { "sha384-", "SHA-384" },
          { "sha512-", "SHA-512" },   { "sha3_256-", "SHA3-256" }, { "sha3_384-", "SHA3-384" },
          { "sha3_512-", "SHA3-512" } };
  if (integrity == NULL || !vc_integrity_is_valid (integrity))
    return;
  g_auto (GStrv) each = g_strsplit (integrity, " ", -1);
  for (char **hash = each; *hash != NULL; hash++)
    {
      g_autofree char *hex = vc_integrity_to_hex (*hash, NULL);
      for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
        if (g_str_has_prefix (*hash, names[i][0]))
          push (component, "hashes", json_pack ("{ss ss}", "alg", names[i][1], "content", hex));
    }
}

static json_t *
declared_component (const char *id, const VcBill *bill, const VcDeclaration *declared)
{
  const VcDependency *entry = g_hash_table_lookup (bill->entries, declared);
  const VcPin *opened = g_hash_table_lookup (bill->pins, declared);
  json_t *component = component_new (id, declared->name, opened != NULL ? *opened : declared->pin,
                                     entry != NULL ? entry->pin.upstream_git : NULL);
  add_integrity (component, declared->pin.integrity);
  g_autofree char *place = g_strdup_printf ("%s:%u", declared->file, declared->line);
  add_property (component, "declared-at", place);
  add_property (component, "declared-by", declared->via);
  for (guint i = 0; i < declared->patches->len; i++)
    {
      const VcCarriedPatch *patch = declared->patches->pdata[i];
      set_text (add_patch (component, "unofficial", patch->label, patch->label), "id",
                g_hash_table_lookup (bill->digests, patch));
    }
  if (entry != NULL)
    {
      add_steps (component, bill, entry->steps);
      add_property (component, "vendored-at", entry->vendor);
      set_text (component, "scope", entry->skip ? "excluded" : NULL);
    }
  return component;
}

/* Gives the ids of the components that it adds. */
static json_t *
add_declared (json_t *bom, const char *source_id, const VcBill *bill, const VcBillSource *part)
{
  json_t *ids = json_array ();
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < part->deps->declarations->len; i++)
    {
      const VcDeclaration *declared = part->deps->declarations->pdata[i];
      g_autoptr (GString) id = g_string_new (source_id);
      append_part (id, "/", declared->name, NULL);
      if (!g_hash_table_add (seen, declared->name))
        g_string_append_printf (id, "#%u", i);
      push (bom, "components", declared_component (id->str, bill, declared));
      json_array_append_new (ids, json_string (id->str));
    }
  return ids;
}

static void
mark_if_incomplete (json_t *bom, const char *id, const VcBillSource *part)
{
  if (part->deps == NULL || part->deps->unresolved->len > 0)
    push (bom, "compositions",
          json_pack ("{ss s[s]}", "aggregate", part->deps != NULL ? "incomplete" : "unknown",
                     "dependencies", id));
}

static void
add_source (json_t *bom, const char *id, const VcBill *bill, const VcBillSource *part)
{
  const VcSource *source = part->source;
  json_t *component = component_new (id, source->name, source->pin, source->pin.upstream_git);
  add_integrity (component, source->pin.integrity);
  if (source->license != NULL)
    push (component, "licenses", license_json (source->license));
  add_property (component, "into", source->into);
  add_steps (component, bill, source->steps);
  push (bom, "components", component);

  if (part->deps != NULL)
    push (bom, "dependencies",
          json_pack ("{ss so}", "ref", id, "dependsOn", add_declared (bom, id, bill, part)));
  mark_if_incomplete (bom, id, part);
}

char *
vc_report_cyclonedx (const VcBill *bill)
{
  const VcBillSource *parts = (const VcBillSource *) (gpointer) bill->sources->data;
  const char *root = bill->sources->len > 0 && parts->source == NULL ? "project" : "recipe";
  json_t *subject = json_pack ("{ss ss so}", "type", "application", "bom-ref", root, "name",
                               vc_json_text (bill->name));
  set_text (subject, "description", bill->description);
  json_t *ids = json_array ();
  g_autoptr (json_t) bom
      = json_pack ("{ss ss si s{s{s[{ss ss ss}]} so} s[] s[{ss so}]}", "bomFormat", "CycloneDX",
                   "specVersion", "1.6", "version", 1, "metadata", "tools", "components", "type",
                   "application", "name", "vendorctl", "version", VC_VERSION, "component", subject,
                   "components", "dependencies", "ref", root, "dependsOn", ids);
  for (guint i = 0; i < bill->sources->len; i++)
    {
      const VcBillSource *part = &parts[i];
      if (part->source == NULL)
        {
          g_autoptr (json_t) declared = add_declared (bom, root, bill, part);
          json_array_extend (ids, declared);
          mark_if_incomplete (bom, root, part);
          continue;
        }
      g_autoptr (GString) id = g_string_new (NULL);
      append_part (id, "source:", part->source->name, NULL);
      json_array_append_new (ids, json_string (id->str));
      add_source (bom, id->str, bill, part);
    }
  return vc_json_dump (bom);
}
