/* The entry point that libFuzzer calls. `./dev fuzz NAME` seeds it from seeds/NAME. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput (const uint8_t *data, size_t size);
