#ifndef TESTS_WORKLOAD_H
#define TESTS_WORKLOAD_H

#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>

/* The KEY=VALUE words that follow a job's name. A word that no job parses is an error. */
struct args;

const char *arg_text(struct args *args, const char *key, const char *fallback);
unsigned long arg_number(struct args *args, const char *key, unsigned long fallback);
/* The value's index in @names, whose gaps are NULL; any letter case. */
int arg_choice(struct args *args, const char *key, const char *const *names, int count,
	       int fallback);

struct job {
	const char *name;
	const char *help;
	void (*run)(struct args *args);
	struct job *next;
};

void job_register(struct job *job);

/* Defines a job. Its file needs no mention anywhere else. */
#define JOB(word, text)                                                                       \
	static void run_##word(struct args *args);                                            \
	__attribute__((constructor)) static void register_##word(void)                        \
	{                                                                                     \
		static struct job job = { .name = #word, .help = (text), .run = run_##word }; \
		job_register(&job);                                                           \
	}                                                                                     \
	static void run_##word(struct args *args)

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Ends the program if a verb that returns a pointer fails. */
#define MUST(call)                           \
	({                                   \
		__auto_type made_ = (call);  \
		if (!made_)                  \
			err(1, "%s", #call); \
		made_;                       \
	})

/* What jobs share on the current device. Each is made on first use. */
struct ibv_context *get_context(void);
struct ibv_pd *get_pd(void);
struct ibv_cq *get_cq(void);

/* The path from port 1 to itself: its LID on InfiniBand, and its IPv4 GID on RoCE v2. */
struct ibv_ah_attr path_to_itself(struct ibv_context *device);

/* The QP types of verbs, and those that it knows only as IBV_QPT_DRIVER. */
enum transport {
	RC = IBV_QPT_RC,
	UC = IBV_QPT_UC,
	UD = IBV_QPT_UD,
	XRC_SEND = IBV_QPT_XRC_SEND,
	XRC_RECV = IBV_QPT_XRC_RECV,
	DCI,
	DCT,
	SRD,
};

/* The words type= and state=. */
enum transport arg_transport(struct args *args);
enum ibv_qp_state arg_state(struct args *args, enum ibv_qp_state fallback);

/* A QP in RESET. Of @attr, the caller sets the capacities, and may set srq and sq_sig_all. */
struct ibv_qp *qp_create_as(enum transport transport, struct ibv_qp_init_attr_ex *attr);
/* From RESET to @state, or the transport's last state before it. The step to RTR also uses
 * @rtr_mask. */
void qp_modify(struct ibv_qp *qp, enum transport transport, struct ibv_qp_attr *attr,
	       enum ibv_qp_state state, int rtr_mask);
/* Prints "qp LQPN", then "verbs" and ibv_query_qp's result as JSON with rdmatool's names. */
void qp_print(struct ibv_qp *qp, enum transport transport);

/* A small QP in RESET; @srq may be NULL. */
struct ibv_qp *qp_create(enum ibv_qp_type type, struct ibv_srq *srq);
/* From RESET to @state, connected to QP @remote on its own port. */
void qp_advance(struct ibv_qp *qp, enum ibv_qp_state state, uint32_t remote);

struct devx_object {
	struct mlx5dv_devx_obj *object;
	uint32_t number;
};

/* An RC QP or a DCI in RESET. */
struct devx_object devx_create_qp(enum transport transport);
/* One step, to @state, as qp_advance() makes it. Returns 0 or an errno. */
int devx_modify_qp(struct devx_object qp, enum ibv_qp_state state, uint32_t remote);

/* Every MR starts at the same address. */
struct ibv_mr *mr_create(size_t size);

/*
 * Makes count=N objects and prints "KIND ID" for each. With gap=G, G others are made and destroyed
 * between two of them, which leaves their ids sparse.
 */
struct maker {
	const char *kind;
	void *(*create)(void *data);
	void (*destroy)(void *object);
	/* Finishes an object that stays, and returns the id to print. */
	uint32_t (*store)(void *object, void *data);
};

void make_objects(struct args *args, const struct maker *maker, void *data);

#endif
