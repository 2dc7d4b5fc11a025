/* One run of the user's command, with its downloads sent to a server of ours. Each tool is told to
 * put a start of its own before a URL: SERVER/TOKEN/cmake/https://example.org/a.zip. All else that
 * honours a proxy is given this server as one, so that no download goes unseen. */
#pragma once

#include "jobs/mirror/mirror.h"
#include "net/server.h"
#include "store/mirror.h"

/* No other server uses this address of the loopback, so no tool has a password for it to send. */
#define VC_SESSION_HOST "127.86.67.1"

/* What a tool has asked for. */
typedef enum
{
  VC_ROUTE_BAZEL, /* a URL without its scheme, which Bazel's rewriting drops */
  VC_ROUTE_CMAKE, /* a URL */
  VC_ROUTE_GIT,   /* a repository's location, and a path of git's protocol */
  VC_ROUTE_PIP,   /* see record-pip.c */
  VC_ROUTE_GO,    /* the number of a module proxy, and a path on it */
  VC_ROUTE_PROXY, /* a URL, or for CONNECT a host and a port */
  VC_ROUTES,
} VcRoute;

typedef struct VcSession VcSession;
struct VcSession
{
  /* The caller sets these. */
  const VcContext *context;
  void (*answer) (VcServerCall *call, VcRoute route, const char *asked, gpointer data);
  gpointer data;
  gboolean is_recording; /* so the tools must not use what they have downloaded before */

  char *folder; /* for files that last as long as the session */
  char *token;
  VcServer *server;
  GStrv environment;
};

/* Starts the server, and sets up the environment for Bazel, CMake and git. */
gboolean vc_session_begin (VcSession *session, const VcBuild *build, GError **error);

/* Runs the command, then stops the server. Sets *@status to the command's exit status. */
gboolean vc_session_run (VcSession *session, const VcBuild *build, int *status, GError **error);

void vc_session_clear (VcSession *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcSession, vc_session_clear)

/* The URL that a request on @route starts with, followed by @rest. */
char *vc_session_url (const VcSession *session, VcRoute route, const char *rest);

/* Sets a variable for the command; NULL unsets it. */
void vc_session_set (VcSession *session, const char *name, const char *value);

/* Makes the server the command's proxy for URLs of @scheme. */
void vc_session_be_proxy (VcSession *session, const char *scheme);

/* session-tools.c */
gboolean vc_session_prepare_tools (VcSession *session, GError **error);
/* The path of the script that starts @program in our way, or NULL if it needs none. */
char *vc_session_wrapper (const VcSession *session, const char *program);
