/* The one way in to libcurl, which is loaded when it is first called. */
#pragma once

#include "base/lazy.h"

/* Its type checks are macros with the functions' names. */
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <glib.h>

#undef curl_easy_getinfo
#undef curl_easy_setopt

#define curl_easy_cleanup VC_LAZY (CURL, curl_easy_cleanup)
#define curl_easy_getinfo VC_LAZY (CURL, curl_easy_getinfo)
#define curl_easy_init VC_LAZY (CURL, curl_easy_init)
#define curl_easy_perform VC_LAZY (CURL, curl_easy_perform)
#define curl_easy_recv VC_LAZY (CURL, curl_easy_recv)
#define curl_easy_reset VC_LAZY (CURL, curl_easy_reset)
#define curl_easy_send VC_LAZY (CURL, curl_easy_send)
#define curl_easy_setopt VC_LAZY (CURL, curl_easy_setopt)
#define curl_easy_strerror VC_LAZY (CURL, curl_easy_strerror)
#define curl_global_cleanup VC_LAZY (CURL, curl_global_cleanup)
#define curl_global_init VC_LAZY (CURL, curl_global_init)
#define curl_slist_append VC_LAZY (CURL, curl_slist_append)
#define curl_slist_free_all VC_LAZY (CURL, curl_slist_free_all)
#define curl_version_info VC_LAZY (CURL, curl_version_info)

typedef struct curl_slist VcCurlList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcCurlList, curl_slist_free_all)
