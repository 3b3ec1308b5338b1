#include "base/mailbox.h"

#include <stdatomic.h>

struct letter {
	struct letter *older;
	void *item;
};

void mailbox__init(struct mailbox *mailbox)
{
	mailbox->newest = NULL;
	sem_init(&mailbox->posted, 0, 0);
}

void mailbox__post(struct mailbox *mailbox, void *item)
{
	struct letter *letter = xcalloc(1, sizeof(*letter)), *older = NULL;

	letter->item = item;
	while (!atomic_compare_exchange_weak(&mailbox->newest, &older, letter))
		letter->older = older;
	if (!older)
		sem_post(&mailbox->posted);
}

void **mailbox__take(struct mailbox *mailbox)
{
	struct letter *letter = atomic_exchange(&mailbox->newest, NULL);
	void **items = NULL;
	size_t count = 0;

	for (const struct letter *each = letter; each; each = each->older)
		count++;
	arrsetlen(items, count);
	while (letter) {
		struct letter *older = letter->older;

		items[--count] = letter->item;
		free(letter);
		letter = older;
	}
	return items;
}

void **mailbox__wait(struct mailbox *mailbox)
{
	while (!atomic_load(&mailbox->newest))
		sem_wait(&mailbox->posted);
	return mailbox__take(mailbox);
}
