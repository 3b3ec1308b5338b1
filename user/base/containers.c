/*
 * stb_ds steps one global seed whenever any thread makes a map, and has no setting for it. This
 * macro makes the seed atomic where it is defined, and then removes itself. A lock would be shared
 * with the drain thread.
 */
#pragma push_macro("stbds_hash_seed")
#define stbds_hash_seed _Pragma("pop_macro(\"stbds_hash_seed\")") _Atomic stbds_hash_seed

#define STB_DS_IMPLEMENTATION
#include "base/base.h"

_Static_assert(_Generic(&stbds_hash_seed, _Atomic size_t * : true), "the seed must be atomic");
