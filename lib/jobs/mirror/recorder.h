/* The parts of `mirror record`. Any of the server's threads may call them. */
#pragma once

#include "jobs/mirror/folder.h"
#include "jobs/mirror/session.h"

typedef struct VcBazelRecorder VcBazelRecorder;
typedef struct VcPipRecorder VcPipRecorder;

typedef struct
{
  VcProgress quiet; /* passes on only notices, since the terminal is the command's */
  const VcContext *context;
  const VcBuild *build;
  VcSession session;
  VcFetcher *fresh; /* asks the origins */
  VcFetcher *kept;  /* looks in the mirror first */
  GStrv mirrors;
  VcBazelRecorder *bazel;
  VcPipRecorder *pip;
  GHashTable *offers; /* for each repository's location, the VcGitOffer that its client has seen */
  GStrv go_proxies;

  pthread_mutex_t mutex; /* guards the rest, the index, and what the four members above hold */
  VcMirrorFolder *folder;
  VcRecording *recording;
  VcRecording *earlier; /* of the same name, or NULL */
  VcMirrorReport *report;
  GHashTable *grown; /* the set of the repositories for which a pack was stored */
  gint64 saved_at;
} VcRecorder;

/* One file that a tool has asked for. */
typedef struct
{
  VcMirrorUser user;
  const char *url;
  const char *listed_as;      /* another spelling of @url for the index, or NULL */
  const char *registry;       /* the Bazel registry or Go proxy that it is a file of, or NULL */
  gboolean is_list;           /* it is meant to change, so the origin is asked again */
  gboolean has_headers;       /* those of the request are meant for the origin */
  char *const *auth_patterns; /* see VcHttpAccess; or NULL */
} VcAsked;

/* Stores the file, and answers with it. After a failure it has not answered, unless with a part,
 * and sets *@absent if the origin has no such file. */
gboolean vc_recorder_try_file (VcRecorder *recorder, VcServerCall *call, const VcAsked *asked,
                               gboolean *absent, GError **error);

/* Answers with such a failure. */
void vc_recorder_refuse (VcRecorder *recorder, VcServerCall *call, gboolean absent,
                         const GError *error);

/* These two together. */
gboolean vc_recorder_answer_file (VcRecorder *recorder, VcServerCall *call, const VcAsked *asked);

/* Notes that the build has got something that the mirror does not hold. */
void vc_recorder_note_gap (VcRecorder *recorder, const char *name, const char *reason);

/* record-bazel.c */
VcBazelRecorder *vc_bazel_recorder_new (void);
void vc_bazel_recorder_free (VcBazelRecorder *bazel);
void vc_record_bazel (VcRecorder *recorder, VcServerCall *call, const char *asked);

/* record-git.c */
void vc_record_git (VcRecorder *recorder, VcServerCall *call, const char *asked);
/* Once the command has ended. */
void vc_record_git_finish (VcRecorder *recorder);

/* record-pip.c. Making one sets up the session for pip. */
VcPipRecorder *vc_pip_recorder_new (VcSession *session);
void vc_pip_recorder_free (VcPipRecorder *pip);
void vc_record_pip (VcRecorder *recorder, VcServerCall *call, const char *asked);
/* For an index or a file that pip is given by its own URL, and so asks the proxy for. */
void vc_record_pip_url (VcRecorder *recorder, VcServerCall *call, const char *url);
void vc_record_pip_finish (VcRecorder *recorder);

/* record-go.c. The first sets up the session for Go, and gives the URLs of its proxies. */
GStrv vc_record_go_prepare (VcSession *session);
void vc_record_go (VcRecorder *recorder, VcServerCall *call, const char *asked);
/* Is @host that of Go's checksum database, which a build from a mirror does not ask? */
gboolean vc_record_go_is_checking (const char *host);
