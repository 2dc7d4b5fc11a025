#include "patch/appliers.h"

#define UNKNOWN_TO_BAZEL                                                                           \
  (VC_FORM_CONTEXT | VC_FORM_BINARY | VC_FORM_SYMLINK | VC_FORM_COPY | VC_FORM_QUOTED              \
   | VC_FORM_SPACED_TIME | VC_FORM_JOINED | VC_FORM_SLOPPY | VC_FORM_GAP | VC_FORM_INNER_MARK      \
   | VC_FORM_ODD_NAMES | VC_FORM_AFTER_QUOTE)
#define UNKNOWN_TO_GIT                                                                             \
  (VC_FORM_CONTEXT | VC_FORM_SLOPPY | VC_FORM_GAP | VC_FORM_ODD_NAMES | VC_FORM_AFTER_QUOTE)

const VcApplierRules *
vc_applier_rules (VcApplier applier)
{
  static const VcApplierRules rules[] = {
    [VC_APPLIER_OWN]
    = { "vendorctl", VC_ANCHOR_UNEVEN, .careful = TRUE, .fuzzy = TRUE, .loose = TRUE },
    [VC_APPLIER_GNU] = { "GNU patch", VC_ANCHOR_UNEVEN, .fuzzy = TRUE, .usual_fuzz = 2,
                         .unknown_forms = VC_FORM_BINARY | VC_FORM_AFTER_QUOTE },
    [VC_APPLIER_GIT] = { "git apply", VC_ANCHOR_BARE, .unknown_forms = UNKNOWN_TO_GIT },
    [VC_APPLIER_PLAIN_GIT] = { "git apply", VC_ANCHOR_BARE, .unknown_forms = UNKNOWN_TO_GIT },
    [VC_APPLIER_BAZEL] = { "Bazel", VC_ANCHOR_NONE, .loose = TRUE, .normalises = TRUE,
                           .unknown_forms = UNKNOWN_TO_BAZEL },
    [VC_APPLIER_FUZZY_BAZEL]
    = { "Bazel", VC_ANCHOR_NONE, .fuzzy = TRUE, .loose = TRUE, .normalises = TRUE, .usual_fuzz = 2,
        .unknown_forms = UNKNOWN_TO_BAZEL },
  };
  return &rules[applier];
}

const char *
vc_applier_unknown_form (const VcApplierRules *rules, guint forms)
{
  static const struct
  {
    VcForm form;
    const char *text;
  } descriptions[] = {
    { VC_FORM_CONTEXT, "a context diff" },
    { VC_FORM_BINARY, "a change to a binary file" },
    { VC_FORM_SYMLINK, "a change to a symlink" },
    { VC_FORM_COPY, "a copy" },
    { VC_FORM_QUOTED, "a name that needs quotes" },
    { VC_FORM_SPACED_TIME, "a time that follows the name without a tab" },
    { VC_FORM_JOINED, "a diff that follows another with no line between" },
    { VC_FORM_SLOPPY, "context that was trimmed or has lost its space" },
    { VC_FORM_ODD_NAMES, "a header that is not a `---` line and a `+++` line" },
    { VC_FORM_GAP, "a hunk with stray lines before it" },
    { VC_FORM_INNER_MARK, "a change to a last line that has no newline" },
    { VC_FORM_AFTER_QUOTE, "a diff in its commit message, which would be applied too" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (descriptions); i++)
    if ((forms & rules->unknown_forms & descriptions[i].form) != 0)
      return descriptions[i].text;
  return NULL;
}
