/* What the name of a tag says: its version, whether that is a release, and whose it is. */
#pragma once

#include "net/version.h"

/* Compares versions by their numbers, so that 2.9 < 2.10 = 2.10.0 < 2.10a, and 2.10rc1 < 2.10. */
int vc_version_compare (const char *a, const char *b);

/* Do the first @numbers numbers of the version in @tag equal those of @version? With 1, v2.9 is
 * within 2.4.1; with 2 it is not. Either may be a tag or a bare version; FALSE if one has none. */
gboolean vc_release_is_within (const char *version, const char *tag, guint numbers);

/* What follows the numbers. Tags with the same numbers are in this order. */
typedef enum
{
  VC_SUFFIX_PRERELEASE, /* -rc1, .dev3, -init */
  VC_SUFFIX_VARIANT,    /* any word that is not known, such as -kernel */
  VC_SUFFIX_NONE,       /* also -stable and +build5 */
  VC_SUFFIX_NUMBER,     /* -3: a pre-release in some projects, and on every release in others */
  VC_SUFFIX_LETTER,     /* 1.1.1w is a fix, but in some projects 2.0a is an alpha */
  VC_SUFFIX_FIX,        /* p1, .post1, _U3 */
} VcSuffix;

typedef struct
{
  const char *name; /* borrowed */
  VcVersion version;
  VcSuffix suffix;
  char *prefix;  /* all that is before the version */
  char *variant; /* the suffix of a variant, with # for each number; else "" */
  char *owner;   /* the prefix as vc_tag_owner gives it */
} VcTag;

/* NULL if @name has no version. */
VcTag *vc_tag_new (const char *name);
void vc_tag_free (VcTag *tag);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcTag, vc_tag_free)

/* By their versions. */
int vc_tag_compare (const VcTag *a, const VcTag *b);

/* Are the two written alike, apart from their versions? */
gboolean vc_tag_is_spelled_like (const VcTag *a, const VcTag *b);

/* What a tag's prefix or a project's name comes down to, for comparing them: "cares" for c-ares-
 * and for libcares_v. It is "" for words that name nobody, such as v and release-. */
char *vc_tag_owner (const char *prefix);

/* Is @tag one of the whole project, which goes by @owners? */
gboolean vc_tag_is_projects (const VcTag *tag, char *const *owners);

/* The tags among @names that have @version in any spelling, such as curl-8_12_0 for 8.12.0, or else
 * those that add a date or a build to it. The strings are borrowed. */
GPtrArray *vc_tags_of_version (char *const *names, const char *version);
