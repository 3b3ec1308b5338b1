/* What facts.c asks of the other files of this step. */
#pragma once

#include "analysis/load/facts.h"

void tasks__add(struct facts *facts, const Rec__Task *fact);
void tasks__link(struct facts *facts);
void tasks__forget(struct facts *facts, int64_t tasks_before_ns, int64_t threads_before_ns);

void threads__add_details(struct facts *facts, const Rec__Facts *chunk);
void thread_facts__name(struct thread_facts *thread, const char *name, struct strings *strings);
void thread_facts__forget_details(struct thread_facts *thread, int64_t before_ns,
				  struct strings *strings);
void thread_facts__release(struct thread_facts *thread, struct strings *strings);

void limits__add_freeze(struct facts *facts, const Rec__Freeze *fact);
void limits__add(struct facts *facts, const Rec__Limits *fact);
/* Takes a fact's list of CPUs, unless it is empty. */
void replace_cpus(uint32_t **cpus, const uint32_t *listed, size_t count);
