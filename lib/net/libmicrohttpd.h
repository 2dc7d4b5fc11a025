/* The one way in to libmicrohttpd, which is loaded when it is first called. */
#pragma once

#include "base/lazy.h"

#include <microhttpd.h>

#define MHD_add_response_header VC_LAZY (MHD, MHD_add_response_header)
#define MHD_create_response_from_buffer VC_LAZY (MHD, MHD_create_response_from_buffer)
#define MHD_create_response_from_callback VC_LAZY (MHD, MHD_create_response_from_callback)
#define MHD_create_response_from_fd64 VC_LAZY (MHD, MHD_create_response_from_fd64)
#define MHD_destroy_response VC_LAZY (MHD, MHD_destroy_response)
#define MHD_get_connection_info VC_LAZY (MHD, MHD_get_connection_info)
#define MHD_get_connection_values VC_LAZY (MHD, MHD_get_connection_values)
#define MHD_queue_response VC_LAZY (MHD, MHD_queue_response)
#define MHD_start_daemon VC_LAZY (MHD, MHD_start_daemon)
#define MHD_stop_daemon VC_LAZY (MHD, MHD_stop_daemon)
