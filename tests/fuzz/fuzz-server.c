/* The servers of `mirror serve`, `mirror serve -- COMMAND` and `mirror record`. They run in this
 * process, offline, and ORIGIN is rewritten to a folder.
 *
 * The input's first byte picks the server. Its parts are then a request's first lines, its body,
 * and the page that the origin has for the Python project `p`. These stand in for what changes from
 * run to run: $T for the session's token, $L for the proxy's login, and $C for the origin's commit.
 */
#include "fuzz.h"

#include "base/process.h"
#include "base/text.h"
#include "jobs/mirror/mirror.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#define ORIGIN "https://origin.example"
#define SECRET "no server may give this out"

enum
{
  INPUTS_PER_RECORDING = 2000, /* since a recorder keeps all that it is asked for */
};

typedef enum
{
  SERVE,
  REPLAY,
  RECORD,
  KINDS,
} Kind;

typedef struct
{
  Kind kind;
  char *mirror;
  pthread_t thread;
  atomic_bool has_ended;
  int hold; /* a session's command ends when this is closed */
  struct sockaddr_in address;
  char *token;
} Server;

static Server servers[KINDS];
static char *commit;

/* Prints the id of the origin's commit. */
static const char make_files[]
    = "set -e; mkdir -p origin/r.git origin/go/m/@v served/sha256; mkfifo url\n"
      "echo content | tee origin/a.txt origin/p-1.0.zip origin/go/m/@v/v1.0.0.mod >origin/r.git/f\n"
      "echo '" SECRET "' | tee secret >served/secret\n"
      "ln -s ../../secret served/sha256/out; ln -s ../.. served/sha256/up\n"
      "cd origin/r.git; git init -q -b main; git add f\n"
      "git config user.name A; git config user.email a@example.org\n"
      "git commit -qm first; git tag -am first v1; printf %s $(git rev-parse HEAD)";

/* `mirror serve` has its server running by now, and it stays so. */
static void
announce (const char *url, gpointer fifo)
{
  int fd = (int) TEMP_FAILURE_RETRY (open (fifo, O_WRONLY | O_CLOEXEC));
  g_assert_true (vc_write_all (fd, url, strlen (url)));
  close (fd);
  for (;;)
    pause ();
}

static void *
run_job (void *data)
{
  Server *server = data;
  g_autofree char *cache_path = scratch_path ("cache");
  g_autofree char *rewrite = g_strconcat (ORIGIN "/=", scratch_folder (), "/origin/", NULL);
  VcCache *cache = vc_cache_new (cache_path);
  char *const rewrites[] = { rewrite, NULL };
  const VcFetchSettings settings = { .cache = cache, .rewrites = rewrites, .offline = TRUE };
  const VcContext context = { .cache = cache, .fetcher = vc_fetcher_new (&settings), .jobs = 1 };

  g_autofree char *hold = g_strdup_printf ("/proc/%d/fd/%d", getpid (), server->hold);
  g_autofree char *url = scratch_path ("url");
  g_auto (GStrv) environment = g_get_environ ();
  char *const command[]
      = { "sh", "-c", "exec <$0; printf %s $VENDORCTL_SERVER >$1; exec cat", hold, url, NULL };
  const VcBuild build = { .command = command, .environment = environment, .name = "fuzz" };
  g_autoptr (VcMirrorReport) report = vc_mirror_report_new ();
  g_autoptr (GError) error = NULL;
  if (server->kind == SERVE)
    vc_mirror_serve (&context, server->mirror, "127.0.0.1", announce, url, &error);
  else if (server->kind == REPLAY)
    vc_mirror_replay (&context, server->mirror, &build, &error);
  else
    vc_mirror_record (&context, server->mirror, &build, report, &error);
  g_assert_no_error (error);
  vc_fetcher_free (context.fetcher);
  vc_cache_free (cache);
  server->has_ended = TRUE;
  return NULL;
}

static void
start (Kind kind, const char *mirror)
{
  Server *server = &servers[kind];
  int ends[2];
  g_assert_true (pipe2 (ends, O_CLOEXEC) == 0);
  close (ends[0]);
  *server = (Server){ .kind = kind, .mirror = scratch_path (mirror), .hold = ends[1] };
  g_assert_true (pthread_create (&server->thread, NULL, run_job, server) == 0);

  g_autofree char *path = scratch_path ("url");
  /* This waits for the server, and libFuzzer's timer may interrupt that. */
  VC_AUTO_FD int fd = (int) TEMP_FAILURE_RETRY (open (path, O_RDONLY | O_CLOEXEC));
  g_autoptr (GBytes) text = vc_read_fd (fd, path, NULL);
  g_autoptr (GUri) url = g_uri_parse (g_bytes_get_data (text, NULL), G_URI_FLAGS_NONE, NULL);
  server->address = (struct sockaddr_in){ .sin_family = AF_INET,
                                          .sin_port = htons ((uint16_t) g_uri_get_port (url)),
                                          .sin_addr = { inet_addr (g_uri_get_host (url)) } };
  const char *token = g_uri_get_path (url) + strspn (g_uri_get_path (url), "/");
  server->token = g_strndup (token, strcspn (token, "/"));
}

static void
stop (Server *server)
{
  close (server->hold);
  /* The signal that its command has ended may go to another thread. */
  while (!server->has_ended)
    {
      pthread_kill (server->thread, SIGCHLD);
      g_usleep (G_USEC_PER_SEC / 100);
    }
  pthread_join (server->thread, NULL);
  g_free (server->mirror);
  g_free (server->token);
}

static GString *
write_request (const Server *server, const char *head, GBytes *body)
{
  g_autofree char *login = g_strconcat ("vendorctl:", server->token, NULL);
  g_autofree char *encoded = g_base64_encode ((const guchar *) login, strlen (login));
  GString *request = g_string_new (head);
  g_string_insert (request, (gssize) strcspn (head, "\n"), " HTTP/1.1");
  g_string_replace (request, "$T", server->token, 0);
  g_string_replace (request, "$L", encoded, 0);

  gsize size;
  const char *data = vc_text_of (body, &size);
  g_autoptr (GString) content = g_string_new_len (data, (gssize) size);
  g_string_replace (content, "$C", commit, 0);
  g_string_append_printf (request, "\nHost: h\nConnection: close\nContent-Length: %zu\n\n",
                          content->len);
  return g_string_append_len (request, content->str, (gssize) content->len);
}

/* All that the server says, until it hangs up. */
static GString *
ask (const Server *server, const char *head, GBytes *body)
{
  g_autoptr (GString) request = write_request (server, head, body);
  VC_AUTO_FD int fd = socket (AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const struct sockaddr *address = (const struct sockaddr *) &server->address;
  if (TEMP_FAILURE_RETRY (connect (fd, address, sizeof server->address)) != 0 && errno != EISCONN)
    g_error ("cannot connect: %s", g_strerror (errno));
  vc_send_all (fd, request->str, request->len);
  shutdown (fd, SHUT_WR);
  GString *answer = g_string_new (NULL);
  char buffer[4096];
  for (gssize got; (got = vc_read_some (fd, buffer, sizeof buffer)) > 0;)
    g_string_append_len (answer, buffer, got);
  g_assert_null (memmem (answer->str, answer->len, SECRET, strlen (SECRET)));
  return answer;
}

static gboolean
is_success (const GString *answer)
{
  return g_str_has_prefix (answer->str, "HTTP/1.1 2");
}

static void
expect (Kind kind, const char *head, const char *body, const char *wanted)
{
  g_autoptr (GBytes) bytes = g_bytes_new (body, strlen (body));
  g_autoptr (GString) answer = ask (&servers[kind], head, bytes);
  g_assert_true (is_success (answer) && strstr (answer->str, wanted) != NULL);
}

static gboolean
has_only_loopback (void)
{
  struct ifaddrs *all;
  g_assert_true (getifaddrs (&all) == 0);
  gboolean only = TRUE;
  for (const struct ifaddrs *each = all; each != NULL; each = each->ifa_next)
    only &= (each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP;
  freeifaddrs (all);
  return only;
}

int
LLVMFuzzerInitialize (G_GNUC_UNUSED int *argc, G_GNUC_UNUSED char ***argv)
{
  if (!has_only_loopback ())
    g_error ("this fuzzer must have no network but loopback: start it with ./dev fuzz server");
  g_setenv ("HOME", scratch_folder (), TRUE);
  g_setenv ("XDG_CONFIG_HOME", scratch_folder (), TRUE);
  g_setenv ("PIP_INDEX_URL", ORIGIN "/simple", TRUE);
  g_setenv ("GOPROXY", ORIGIN "/go", TRUE);
  const VcProgram shell
      = { .words = (const char *[]){ "sh", "-c", make_files, NULL }, .folder = scratch_folder () };
  g_autoptr (GBytes) printed = vc_process_ask (&shell, "");
  g_assert_nonnull (printed);
  commit = g_strdup (g_bytes_get_data (printed, NULL));

  start (RECORD, "served");
  expect (RECORD, "GET /$T/cmake/" ORIGIN "/a.txt", "", "content");
  expect (RECORD, "POST /$T/git/" ORIGIN "/r.git/git-upload-pack\nGit-Protocol: version=2",
          "0014command=ls-refs\n0000", commit);
  stop (&servers[RECORD]);
  start (SERVE, "served");
  start (REPLAY, "served");
  start (RECORD, "recorded");
  expect (SERVE, "GET /vendorctl-index.json", "", "a.txt");
  expect (REPLAY, "GET /$T/cmake/" ORIGIN "/a.txt", "", "content");
  return 0;
}

/* The user's command may have a local repository recorded, or climb out of a rewritten folder. */
static gboolean
names_other_files (const char *head)
{
  return g_regex_match_simple ("\\.\\.|/git/(?!https://)", head, G_REGEX_RAW, 0);
}

/* Asks for the first link on a page, as pip would. */
static void
follow_link (const Server *server, const GString *page, GBytes *body)
{
  const char *link = strstr (page->str, "/pip/file/");
  if (link == NULL)
    return;
  g_autofree char *head = g_strdup_printf ("GET /$T%.*s", (int) strcspn (link, "\"#"), link);
  g_string_free (ask (server, head, body), TRUE);
}

static void
renew_recorder (void)
{
  static guint count;
  if (++count % INPUTS_PER_RECORDING != 0)
    return;
  g_autofree char *mirror = scratch_path ("recorded");
  stop (&servers[RECORD]);
  vc_remove_all (mirror, NULL);
  start (RECORD, "recorded");
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  /* An answer may quote the request, and the fuzzer learns the secret from our search for it. */
  if (memmem (data, size, SECRET, strlen (SECRET) / 2) != NULL)
    return -1;
  Input input = { data, size };
  const Server *server = &servers[take_choice (&input, KINDS)];
  g_autofree char *head = take_text (&input);
  g_autoptr (GBytes) body = take_part (&input);
  if (server->kind == RECORD)
    {
      if (names_other_files (head))
        return -1;
      renew_recorder ();
      put_scratch_file ("origin/simple/p/index.html", input.data, input.size);
    }
  g_autoptr (GString) answer = ask (server, head, body);
  gboolean has_token = strstr (head, "$T") != NULL || strstr (head, "$L") != NULL;
  g_assert_true (server->kind == SERVE || has_token || !is_success (answer));
  if (server->kind == RECORD)
    follow_link (server, answer, body);
  return 0;
}
