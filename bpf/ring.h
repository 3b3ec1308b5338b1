/* For BPF ring buffers whose reader comes on a timer. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_helpers.h>

/* Waking the reader puts it on a CPU in the middle of a pause, so only a filling ring does. */
static __always_inline __u64 ring_wakeup(void *ring)
{
	bool filling = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) >
		       bpf_ringbuf_query(ring, BPF_RB_RING_SIZE) / 2;

	return filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}
