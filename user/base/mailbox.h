/*
 * A queue from many threads to one. Posting takes no lock, so a starved or stuck thread can never
 * hold up the one that drains the kernel's buffers.
 */
#pragma once

#include <semaphore.h>

#include "base/base.h"

struct mailbox {
	struct mailbox_node *_Atomic newest;
	sem_t posted;
};

void mailbox__init(struct mailbox *mailbox);
void mailbox__post(struct mailbox *mailbox, void *item);
/* All that has been posted, oldest first, as an stb_ds array. */
void **mailbox__take(struct mailbox *mailbox);
/* The same, but waits until there is something. */
void **mailbox__wait(struct mailbox *mailbox);
