/* The entry points that libFuzzer calls, and what the fuzzers share. `./dev fuzz NAME` seeds one
 * from seeds/NAME. */
#pragma once

#include "base/file.h"

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize (int *argc, char ***argv);
/* Gives 0, or -1 to keep the input out of the corpus. */
int LLVMFuzzerTestOneInput (const uint8_t *data, size_t size);

/* What is left of an input. Form feeds divide it into parts. */
typedef struct
{
  const uint8_t *data;
  size_t size;
} Input;

/* For an input that starts with one of @count letters from `a` on. Any other byte also picks one.
 */
static inline size_t
take_choice (Input *input, size_t count)
{
  if (input->size == 0)
    return 0;
  input->size--;
  return (uint8_t) (*input->data++ - 'a') % count;
}

/* The next part, which is empty after the last. */
static inline GBytes *
take_part (Input *input)
{
  const uint8_t *end = memchr (input->data, '\f', input->size);
  size_t length = end != NULL ? (size_t) (end - input->data) : input->size;
  GBytes *part = g_bytes_new (input->data, length);
  input->data += length + (end != NULL);
  input->size -= length + (end != NULL);
  return part;
}

/* The same as a string, which ends at the part's first NUL. */
static inline char *
take_text (Input *input)
{
  const char *start = (const char *) input->data;
  g_autoptr (GBytes) part = take_part (input);
  return g_strndup (start, g_bytes_get_size (part));
}

static inline const char *scratch_folder (void);

static inline void
remove_scratch_folder (void)
{
  vc_remove_all (scratch_folder (), NULL);
}

/* A folder that lasts as long as the fuzzer runs. */
static inline const char *
scratch_folder (void)
{
  static char *folder;
  if (folder == NULL)
    {
      g_autofree char *made = g_dir_make_tmp ("vendorctl-fuzz-XXXXXX", NULL);
      g_assert_nonnull (made);
      folder = vc_real_path (made);
      atexit (remove_scratch_folder);
    }
  return folder;
}

static inline char *
scratch_path (const char *name)
{
  return g_build_filename (scratch_folder (), name, NULL);
}

static inline void
put_scratch_file (const char *name, const void *data, size_t size)
{
  g_autofree char *path = scratch_path (name);
  /* To replace a file by a rename makes ext4 write it to the disk at once. */
  vc_remove_all (path, NULL);
  g_assert_true (vc_write_file (path, data, size, NULL));
}

/* A tar archive with one empty file, `f`. */
static inline void
put_scratch_tar (const char *name)
{
  char tar[2048] = "f";
  strcpy (tar + 148, "001625"); /* the header's checksum */
  strcpy (tar + 257, "ustar");
  put_scratch_file (name, tar, sizeof tar);
}
