#include "patch/mail-message.h"

/* The second byte of this letter is 0x85, which GRegex takes for a line's end unless told not to.
 */
#define RING "\303\205"

static void
test_a_commit_keeps_an_author_with_any_letter (void)
{
  g_autoptr (VcMessage) message = vc_message_new (RING "sa <a@example.org> 5 +0100", "Subject");
  g_assert_cmpstr (message->author, ==, RING "sa <a@example.org>");
  g_assert_cmpstr (message->date, ==, "5 +0100");
}

static void
test_a_comment_keeps_any_letter (void)
{
  g_autoptr (VcMessage) message = vc_message_parse ("# DP: Count in " RING "ngstroms\n");
  g_assert_cmpstr (message->text, ==, "Count in " RING "ngstroms\n");
}

static void
test_a_mail_gives_its_message_again (void)
{
  static const char *const heads[] = {
    "From: \"" RING "berg, Bo\" <b@example.org>\nSubject: s\n",
  };
  for (gsize i = 0; i < G_N_ELEMENTS (heads); i++)
    {
      g_autoptr (VcMessage) message = vc_message_parse (heads[i]);
      vc_message_complete (message, "Title");
      g_autofree char *mail = vc_message_mail (message);
      g_autoptr (VcMessage) again = vc_message_parse (mail);
      g_assert_cmpstr (again->author, ==, message->author);
      g_assert_cmpstr (again->date, ==, message->date);
      g_assert_cmpstr (again->text, ==, message->text);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/message/author", test_a_commit_keeps_an_author_with_any_letter);
  g_test_add_func ("/message/comment", test_a_comment_keeps_any_letter);
  g_test_add_func ("/message/mail", test_a_mail_gives_its_message_again);
  return g_test_run ();
}
