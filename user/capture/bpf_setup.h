/* What every BPF object needs before it loads. */
#pragma once

#include "base/base.h"
#include "records.h"

/* Silences libbpf unless GCWHY_DEBUG is set. Assign the result to the skeleton's `settings`. */
struct kernel_settings bpf_setup(void);
