// SPDX-License-Identifier: MIT
/*
 * An MPI job: in each step, every rank exchanges a message with every other. It sleeps between
 * polls, since all ranks share one emulated CPU. After SIGUSR1, a rank makes no further step.
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static constexpr int RANKS_MAX = 8;
static constexpr int MESSAGE_BYTES = 6000;
static constexpr int POLL_MICROSECONDS = 40'000;

static volatile sig_atomic_t is_blocked;

static void block_rank(int signal_number)
{
	is_blocked = 1;
}

static void exchange_messages(int rank, int rank_count)
{
	static char sent[MESSAGE_BYTES], received[RANKS_MAX][MESSAGE_BYTES];
	MPI_Request requests[2 * RANKS_MAX];
	int request_count = 0, is_complete = 0;

	for (int peer = 0; peer < rank_count; peer++) {
		if (peer == rank)
			continue;
		MPI_Irecv(received[peer], MESSAGE_BYTES, MPI_CHAR, peer, 0, MPI_COMM_WORLD,
			  &requests[request_count++]);
		MPI_Isend(sent, MESSAGE_BYTES, MPI_CHAR, peer, 0, MPI_COMM_WORLD,
			  &requests[request_count++]);
	}
	while (!is_complete) {
		usleep(POLL_MICROSECONDS);
		MPI_Testall(request_count, requests, &is_complete, MPI_STATUSES_IGNORE);
	}
}

int main(int argc, char **argv)
{
	int rank, rank_count;

	signal(SIGUSR1, block_rank);
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
	if (rank_count > RANKS_MAX)
		MPI_Abort(MPI_COMM_WORLD, 2);
	for (int step = 0;; step++) {
		if (!rank && step % 5 == 0) {
			printf("step %d\n", step);
			fflush(stdout);
		}
		while (is_blocked)
			pause();
		exchange_messages(rank, rank_count);
	}
}
