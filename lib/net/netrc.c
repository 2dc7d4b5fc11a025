#include "net/netrc.h"

#include <string.h>

#define BLANKS " \t\r\n"

/* The next word, which may be in quotes; NULL at the end. */
static char *
take_word (const char **text)
{
  const char *at = *text + strspn (*text, BLANKS);
  if (*at != '"')
    {
      *text = at + strcspn (at, BLANKS);
      return *at != '\0' ? g_strndup (at, (gsize) (*text - at)) : NULL;
    }
  GString *word = g_string_new (NULL);
  for (at++; *at != '\0' && *at != '"'; at++)
    {
      at += *at == '\\' && at[1] != '\0';
      g_string_append_c (word, *at);
    }
  *text = at + (*at == '"');
  return g_string_free (word, FALSE);
}

/* A macro ends with an empty line. */
static const char *
after_macro (const char *text)
{
  do
    text += strcspn (text, "\n") + (strchr (text, '\n') != NULL);
  while (*text != '\0' && text[strspn (text, " \t\r")] != '\n');
  return text;
}

typedef struct
{
  gboolean is_for_host;
  char *user, *password;
} Entry;

static void
entry_clear (Entry *entry)
{
  g_free (entry->user);
  g_free (entry->password);
  *entry = (Entry){ 0 };
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Entry, entry_clear)

static gboolean
fits (const Entry *entry, const char *user)
{
  return entry->is_for_host && entry->password != NULL
         && (user == NULL || entry->user == NULL || strcmp (user, entry->user) == 0);
}

static void
take_value (const char **text, char **value)
{
  g_free (*value);
  *value = take_word (text);
}

char *
vc_netrc_find (const char *text, const char *host, char **user)
{
  g_auto (Entry) entry = { 0 };
  for (;;)
    {
      g_autofree char *word = take_word (&text);
      gboolean is_machine = word != NULL && g_ascii_strcasecmp (word, "machine") == 0;
      if (word == NULL || is_machine || g_ascii_strcasecmp (word, "default") == 0)
        {
          if (word == NULL || fits (&entry, *user))
            break;
          g_autofree char *name = is_machine ? take_word (&text) : g_strdup (host);
          entry_clear (&entry);
          entry.is_for_host = name != NULL && g_ascii_strcasecmp (name, host) == 0;
        }
      else if (*word == '#')
        text += strcspn (text, "\n");
      else if (g_ascii_strcasecmp (word, "macdef") == 0)
        text = after_macro (text);
      else if (g_ascii_strcasecmp (word, "login") == 0)
        take_value (&text, &entry.user);
      else if (g_ascii_strcasecmp (word, "password") == 0)
        take_value (&text, &entry.password);
      else if (g_ascii_strcasecmp (word, "account") == 0)
        g_free (take_word (&text));
    }
  if (!fits (&entry, *user))
    return NULL;
  if (*user == NULL)
    *user = g_steal_pointer (&entry.user);
  return g_steal_pointer (&entry.password);
}
