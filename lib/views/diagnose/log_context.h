/* SPDX-License-Identifier: MIT */
/*
 * The addresses that a log gives before an error that names none: in the header of perftest or of
 * the examples of libibverbs, or in a command that a shell has echoed.
 */
#ifndef VIEWS_DIAGNOSE_LOG_CONTEXT_H
#define VIEWS_DIAGNOSE_LOG_CONTEXT_H

#include "base/map.h"
#include "model/value.h"

struct log_context {
	size_t file_index;
	uint64_t line;
	const char *file;
	struct address addresses[2]; /* The local one, then the remote one. */
	bool has_address[2];
	bool from_command; /* The addresses are for rdma_cm, and say nothing about other errors. */
};

/* What perftest prints about its own end, before it exchanges addresses. */
struct log_device {
	char name[64];
	uint32_t gid_index;
	bool has_gid_index;
	bool is_ambiguous; /* The file has several such headers. */
};

/* Zeroed is empty. */
struct log_contexts {
	struct buf items;	/* Of struct log_context, by file and line. */
	struct map devices;	/* Of struct log_device, by file index. */
	bool mixes_link_layers; /* NCCL has listed both InfiniBand and RoCE ports as its own. */
	int next_side;		/* 1 or 2 if the next GID is the local or the remote one, else 0. */
};

/* Call it for each line, in order. It borrows @file. Headers past the first 100,000 are ignored. */
void log_contexts_add_line(struct log_contexts *contexts, const char *text, const char *file,
			   size_t file_index, uint64_t line);

/* The last one before @line of that file, or nullptr. */
const struct log_context *log_contexts_find(const struct log_contexts *contexts, size_t file_index,
					    uint64_t line);

#endif
