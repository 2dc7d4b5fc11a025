/* An HTTP server. Each request is handled on a thread of its own. */
#pragma once

#include "net/http.h"

#define VC_MAX_REQUEST_BYTES (64 << 20)

typedef struct
{
  const char *method;
  const char *target; /* as it was sent: not decoded, and with its query */
  GPtrArray *headers; /* each is "Name: value" */
  GBytes *body;       /* with its Content-Encoding undone */
} VcServerCall;

/* It answers through one of the functions below, and the answer ends when it returns. */
typedef void (*VcServerHandler) (VcServerCall *call, gpointer data);

typedef struct VcServer VcServer;

/* @address is HOST or HOST:PORT. With no port, or with 0, any free one is taken. */
VcServer *vc_server_start (const char *address, VcServerHandler handler, gpointer data,
                           GError **error);
/* Waits for the handlers that are running. */
void vc_server_stop (VcServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcServer, vc_server_stop)

/* Such as http://127.0.0.1:40123. */
const char *vc_server_url (const VcServer *server);

/* The value of a header of the request, or "". */
const char *vc_server_header (const VcServerCall *call, const char *name);

/* Answers with @text. @header is one more "Name: value", or NULL. If the answer has begun already,
 * this cuts it off in a way that the client notices. */
void vc_server_say (VcServerCall *call, guint status, const char *header, const char *text);

/* Answers with the regular file at @path. Gives FALSE, and does not answer, if there is none. */
gboolean vc_server_send_file (VcServerCall *call, const char *path);

/* A sink whose first byte begins a good answer of the content @type, which must be static. */
VcHttpSink vc_server_stream (VcServerCall *call, const char *type);

/* In place of an answer, gives the connection's socket until the handler returns. */
int vc_server_take_socket (VcServerCall *call);
