/* The one way in to libarchive, which is loaded when it is first called. */
#pragma once

#include "base/lazy.h"

#include <archive.h>
#include <archive_entry.h>

#define archive_entry_hardlink VC_LAZY (ARCHIVE, archive_entry_hardlink)
#define archive_entry_mode VC_LAZY (ARCHIVE, archive_entry_mode)
#define archive_entry_nlink VC_LAZY (ARCHIVE, archive_entry_nlink)
#define archive_entry_pathname VC_LAZY (ARCHIVE, archive_entry_pathname)
#define archive_entry_size VC_LAZY (ARCHIVE, archive_entry_size)
#define archive_entry_symlink VC_LAZY (ARCHIVE, archive_entry_symlink)
#define archive_error_string VC_LAZY (ARCHIVE, archive_error_string)
#define archive_filter_bytes VC_LAZY (ARCHIVE, archive_filter_bytes)
#define archive_filter_code VC_LAZY (ARCHIVE, archive_filter_code)
#define archive_read_data VC_LAZY (ARCHIVE, archive_read_data)
#define archive_read_data_block VC_LAZY (ARCHIVE, archive_read_data_block)
#define archive_read_free VC_LAZY (ARCHIVE, archive_read_free)
#define archive_read_header_position VC_LAZY (ARCHIVE, archive_read_header_position)
#define archive_read_new VC_LAZY (ARCHIVE, archive_read_new)
#define archive_read_next_header VC_LAZY (ARCHIVE, archive_read_next_header)
#define archive_read_open VC_LAZY (ARCHIVE, archive_read_open)
#define archive_read_set_seek_callback VC_LAZY (ARCHIVE, archive_read_set_seek_callback)
#define archive_read_support_filter_by_code VC_LAZY (ARCHIVE, archive_read_support_filter_by_code)
#define archive_read_support_format_by_code VC_LAZY (ARCHIVE, archive_read_support_format_by_code)
#define archive_read_support_format_empty VC_LAZY (ARCHIVE, archive_read_support_format_empty)
#define archive_read_support_format_raw VC_LAZY (ARCHIVE, archive_read_support_format_raw)
#define archive_read_support_format_zip_seekable                                                   \
  VC_LAZY (ARCHIVE, archive_read_support_format_zip_seekable)
