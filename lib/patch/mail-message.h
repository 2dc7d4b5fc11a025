/* What a commit and a patch's header both say: who made a change, when and why. */
#pragma once

#include <glib.h>

/* Each member is NULL where it is not known. */
typedef struct
{
  char *author; /* Name <address> */
  char *date;   /* as git stores it: seconds since 1970, a space and the zone */
  char *text;   /* a subject, then perhaps a blank line and more; it ends with one newline */
} VcMessage;

/* @signature is a commit's author line without its first word. Either may be NULL. */
VcMessage *vc_message_new (const char *signature, const char *text);

/* Reads the text before a diff: a mail, a DEP-3 header, what `git show` or `hg export` prints, or
 * free text. Fields that a commit has no place for, such as Origin, stay in the text. */
VcMessage *vc_message_parse (const char *head);

void vc_message_free (VcMessage *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcMessage, vc_message_free)

/* Adds @words, which may be NULL, as a last paragraph unless the text has them. */
void vc_message_add (VcMessage *message, const char *words);

/* Fills in each missing member, which makes the message complete. The author and date get fixed
 * values, and the text becomes @title. */
void vc_message_complete (VcMessage *message, const char *title);

/* The rest is for complete messages. */

gboolean vc_message_equal (const VcMessage *a, const VcMessage *b);

/* The first line of the text. */
char *vc_message_subject (const VcMessage *message);

/* The start of a mail that `git am` takes, and from which vc_message_parse gets @message again. */
char *vc_message_mail (const VcMessage *message);
