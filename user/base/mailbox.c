#include "base/mailbox.h"

#include <stdatomic.h>

struct mailbox_node {
	struct mailbox_node *older;
	void *item;
};

void mailbox__init(struct mailbox *mailbox)
{
	mailbox->newest = NULL;
	sem_init(&mailbox->posted, 0, 0);
}

void mailbox__post(struct mailbox *mailbox, void *item)
{
	struct mailbox_node *node = xcalloc(1, sizeof(*node)), *older = NULL;

	node->item = item;
	while (!atomic_compare_exchange_weak(&mailbox->newest, &older, node))
		node->older = older;
	if (!older)
		sem_post(&mailbox->posted);
}

void **mailbox__take(struct mailbox *mailbox)
{
	struct mailbox_node *node = atomic_exchange(&mailbox->newest, NULL);
	void **items = NULL;
	size_t count = 0;

	for (const struct mailbox_node *each = node; each; each = each->older)
		count++;
	arrsetlen(items, count);
	while (node) {
		struct mailbox_node *older = node->older;

		items[--count] = node->item;
		free(node);
		node = older;
	}
	return items;
}

void **mailbox__wait(struct mailbox *mailbox)
{
	while (!atomic_load(&mailbox->newest))
		sem_wait(&mailbox->posted);
	return mailbox__take(mailbox);
}
