// SPDX-License-Identifier: MIT
#include "source/proc/environment.h"

#include <stdio.h>
#include <unistd.h>

#include "base/map.h"
#include "base/number.h"
#include "host/files.h"
#include "host/text_fact.h"
#include "host/timeout.h"
#include "source/fact_types.h"
#include "source/proc/process.h"
#include "source/proc/process_files.h"
#include "source/proc/users.h"

/* From this version on, NCCL finds its file through HOME, and removes a CR from each line. */
static constexpr uint32_t NCCL_READS_HOME = LIBRARY_VERSION(2, 30, 3);

#define NAMED(variable) [variable] = #variable

const char *const job_variable_names[JOB_VARIABLES] = {
	NAMED(NCCL_IB_HCA),	    NAMED(NCCL_IB_GID_INDEX),  NAMED(NCCL_IB_TC),
	NAMED(NCCL_IB_SL),	    NAMED(NCCL_IB_DISABLE),    NAMED(NCCL_NET),
	NAMED(UCX_NET_DEVICES),	    NAMED(UCX_IB_GID_INDEX),   NAMED(UCX_TLS),
	NAMED(NCCL_IB_ADDR_FAMILY), NAMED(NCCL_IB_ADDR_RANGE), NAMED(NCCL_IB_ROCE_VERSION_NUM),
	NAMED(NCCL_IBEXT_DISABLE),  NAMED(NCCL_NET_PLUGIN),
};

/* The text of the fact, as it is gathered. */
struct gathered_variables {
	uint32_t process;
	struct buf text;
	bool set[JOB_VARIABLES], unread;
	bool old_nccl, needs_version;
};

const char *environment_find(const struct buf *settings, const char *name)
{
	size_t length = strlen(name);

	for (const char *entry = nullptr; (entry = name_list_next(settings, entry));)
		if (!strncmp(entry, name, length) && entry[length] == '=')
			return entry + length + 1;
	return nullptr;
}

/* A newline becomes a space, which both libraries treat as equivalent. */
static void add_line(struct buf *text, const char *word, const char *value)
{
	buf_printf(text, "%s ", word);
	for (; *value; value++)
		buf_add(text, *value == '\n' ? " " : value, 1);
	buf_add_char(text, '\n');
}

/* Adds the variables that are not yet set. @file is NULL for the environment. */
static void add_settings(struct gathered_variables *gathered, const struct buf *settings,
			 const char *file)
{
	for (size_t i = 0; i < (file ? UCX_NET_DEVICES : JOB_VARIABLES); i++) {
		const char *value = environment_find(settings, job_variable_names[i]);

		if (!value || gathered->set[i])
			continue;
		if (file)
			add_line(&gathered->text, "file", file);
		add_line(&gathered->text, job_variable_names[i], value);
		gathered->set[i] = true;
	}
}

/* After a file that cannot be read, it is not known whether a later one's settings count. */
static void add_unread(struct gathered_variables *gathered, const char *file, const char *cause)
{
	CLEANUP(buf_free) struct buf message = {};

	buf_printf(&message, "%s: %s", file, cause);
	add_line(&gathered->text, "unread", buf_get_string(&message));
	gathered->unread = true;
}

static void split_lines(struct gathered_variables *gathered, struct buf *content)
{
	for (size_t i = 0; i < content->length; i++) {
		bool ends_line = i + 1 == content->length || content->data[i + 1] == '\n';

		if (content->data[i] == '\r' && ends_line && !gathered->old_nccl)
			gathered->needs_version = true;
		else if (content->data[i] != '\n')
			continue;
		content->data[i] = '\0';
	}
}

static int add_nccl_file(struct host *host, struct gathered_variables *gathered, const char *file,
			 bool is_default)
{
	CLEANUP(buf_free) struct buf content = {};

	if (gathered->unread)
		return 0;
	int err = is_default ? process_check_path(host, gathered->process, file) : 0;
	if (!err)
		err = process_read_file(host, gathered->process, file, &content);
	if (err && (host_is_fatal(host, err) || host_is_timeout(host, err)))
		return err;
	if (err && err != -ENOENT && err != -ENOTDIR)
		add_unread(gathered, file, host->diag->error);
	split_lines(gathered, &content);
	add_settings(gathered, &content, file);
	return 0;
}

/* @home is the value of HOME, or nullptr. Older versions of NCCL use the user database instead. */
static int add_home_file(struct host *host, struct gathered_variables *gathered, const char *home)
{
	CLEANUP(buf_free) struct buf path = {};
	struct process *process = host_read_process(host, gathered->process);
	size_t length = gathered->text.length;
	const struct user *user = nullptr;
	uint64_t uid;
	int err = -ENOENT;

	if (!home && !gathered->old_nccl)
		return 0;
	if (process && process_get_number(process, PROCESS_UID, &uid))
		err = host_find_user(host, (uid_t)uid, &user);
	if (err && host_is_fatal(host, err))
		return err;
	if (gathered->old_nccl && err) {
		if (err != -ENOENT)
			add_unread(gathered, "~/.nccl.conf", host->diag->error);
		return 0;
	}

	bool is_default = gathered->old_nccl || (!err && !strcmp(home, user->home));

	buf_printf(&path, "%s/.nccl.conf", is_default ? user->home : home);
	err = add_nccl_file(host, gathered, buf_get_string(&path), is_default);
	gathered->needs_version |= !is_default && gathered->text.length > length;
	return err;
}

/* Our own process represents the shell, which has loaded no library. */
static int add_libraries(struct host *host, struct gathered_variables *gathered)
{
	struct loaded_libraries libraries = {};
	int err = gathered->process == (uint32_t)getpid() ?
			  0 :
			  process_find_libraries(host, gathered->process, &libraries);

	if (libraries.known)
		buf_add_string(&gathered->text, "libraries read\n");
	for (size_t i = 0; i < LIBRARY_COUNT; i++)
		if (libraries.loaded[i])
			buf_printf(&gathered->text, "%s %u\n", library_names[i],
				   libraries.versions[i]);
	gathered->old_nccl = library_is_older(&libraries, LIBRARY_NCCL, NCCL_READS_HOME);
	return err;
}

/* To store a title, setproctitle() copies the variables elsewhere and blanks the originals. */
static bool is_overwritten(const struct buf *environment)
{
	for (const char *entry = nullptr; (entry = name_list_next(environment, entry));)
		if (!strchr(entry, '='))
			return true;
	return false;
}

/* For NCCL the environment comes first, then the user's file, then the system's. */
static int produce_variables(struct host *host, const void *process, const struct sink *sink)
{
	struct gathered_variables gathered = { *(const uint32_t *)process };
	CLEANUP(buf_free) struct buf environment = {};
	int err = host_read(host, &environment, "/proc/%u/environ", gathered.process);

	if (!err && is_overwritten(&environment))
		err = diag_fail_as(host->diag, -ESTALE, ERROR_ENVIRONMENT_OVERWRITTEN,
				   "the process has overwritten it with a title");
	if (!err)
		err = add_libraries(host, &gathered);
	if (!err) {
		const char *named = environment_find(&environment, "NCCL_CONF_FILE");

		add_settings(&gathered, &environment, nullptr);
		err = named && *named ? add_nccl_file(host, &gathered, named, false) :
					add_home_file(host, &gathered,
						      environment_find(&environment, "HOME"));
	}
	if (!err)
		err = add_nccl_file(host, &gathered, "/etc/nccl.conf", true);
	if (gathered.needs_version)
		buf_add_string(&gathered.text, "files need-version\n");
	return text_fact_send(host, sink, &gathered.text, err);
}

const struct fact_type job_variables_fact = {
	.key = "job-variables <number>",
	.lines =
		"<NCCL_IB_HCA|UCX_NET_DEVICES> <names>\n<NCCL_NET|UCX_TLS> <transports>\n"
		"<NCCL_IB_GID_INDEX|NCCL_IB_TC|NCCL_IB_SL> <AUTO|auto>\n"
		"<NCCL_IB_GID_INDEX|NCCL_IB_TC|NCCL_IB_SL|NCCL_IB_DISABLE|UCX_IB_GID_INDEX> <names>\n"
		"<NCCL_IB_ROCE_VERSION_NUM|NCCL_IBEXT_DISABLE> <names>\nNCCL_IB_ADDR_RANGE <address>\n"
		"NCCL_IB_ADDR_FAMILY <AF_INET|AF_INET6>\nNCCL_IB_ADDR_FAMILY <names>\n"
		"NCCL_NET_PLUGIN none\nNCCL_NET_PLUGIN <names>\n"
		"libraries read\n<nccl|ucx|nccl-plugin> <number>\nfiles need-version\n"
		"file /etc/nccl.conf\nfile <path>\nunread <path>: <errno>\nunread <message>",
	.produce = produce_variables,
};

/* For the redaction of captures of release 1.0. See capture/upgrade.c. */
const struct fact_type gid_index_variable_fact = {
	.key = "variable <number> NCCL_IB_GID_INDEX",
	.lines = "<names>",
};

static void parse_library(const char *word, const char *value, struct loaded_libraries *libraries)
{
	uint64_t version;

	libraries->known |= !strcmp(word, "libraries");
	for (size_t i = 0; i < LIBRARY_COUNT; i++) {
		if (strcmp(word, library_names[i]) != 0 ||
		    number_parse(value, UINT32_MAX, &version))
			continue;
		libraries->loaded[i] = true;
		libraries->versions[i] = (uint32_t)version;
	}
}

static void parse_variables(char *text, struct job_variables *variables)
{
	const char *file = nullptr;

	for (char *word, *value; text_fact_next(&text, &word, &value);) {
		if (!strcmp(word, "file"))
			file = value;
		variables->only_gid_index |= !strcmp(word, "only-gid-index");
		variables->files_need_version |= !strcmp(word, "files");
		parse_library(word, value, &variables->libraries);
		if (!strcmp(word, "unread"))
			variables->unread = value;
		for (size_t i = 0; i < JOB_VARIABLES; i++)
			if (!strcmp(word, job_variable_names[i])) {
				variables->values[i] = value;
				variables->files[i] = file;
			}
	}
}

static int read_variables(struct host *host, uint32_t process, struct arena *arena,
			  struct job_variables *variables)
{
	char *text;
	int err = host_read_text_fact(host, FACT(job_variables_fact, &process, process), arena,
				      &text);

	parse_variables(text, variables);
	return err;
}

struct cached_variables {
	struct job_variables variables;
	int err;
	const struct saved_error *why;
};

int host_read_job_variables(struct host *host, uint32_t process,
			    const struct job_variables **variables)
{
	static const struct cache_kind kind = MAP_CACHE;
	struct map *processes = snapshot_get_cache(host, &kind);
	struct cached_variables *cached = nullptr;
	bool added = false;

	if (processes)
		cached = map_add(processes, &process, sizeof(process), sizeof(*cached), &added);
	if (cached && added) {
		cached->err = read_variables(host, process, &processes->arena, &cached->variables);
		if (cached->err)
			cached->why = diag_save_to_arena(host->diag, &processes->arena);
	}
	if (!cached || processes->arena.failed)
		return host_fail_no_memory(host);
	*variables = &cached->variables;
	return cached->err ? diag_restore(host->diag, cached->err, cached->why) : 0;
}
