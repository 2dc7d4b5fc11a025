/* The one way in to libarchive. */
#pragma once

#include <archive.h>
#include <archive_entry.h>
