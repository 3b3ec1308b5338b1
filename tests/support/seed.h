/* The recording fuzzer's input: for each chunk this, its kind in a byte, and its plain payload. */
#pragma once

#define SEED_DIVIDER "CHUNK"
