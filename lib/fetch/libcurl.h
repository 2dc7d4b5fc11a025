/* The one place that includes libcurl. */
#pragma once

#include <curl/curl.h>
#include <glib.h>

typedef struct curl_slist VcCurlList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcCurlList, curl_slist_free_all)
