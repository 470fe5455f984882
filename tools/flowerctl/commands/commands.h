/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line.  Each command has one table of options, for parsing, help and completion. */
#ifndef COMMANDS_H
#define COMMANDS_H

#include "doctor/doctor.h"

struct options {
	struct policy		policy;
	struct change		change;
	struct link_facts	link;
	struct choice		choice;
	bool			is_only[WAYS];
	bool			has_summary;
	bool			is_outcome;
	bool			json;
	bool			prometheus;
	bool			watch;
	bool			debug;
	double			interval_us;
	double			phase_us;
	unsigned int		target_ms;
	const char		*name;		/* these may be NULL */
	const char		*user;
	const char		*summary_path;
	char			**operands;	/* ends in NULL */
};

/**
 * struct option_spec - an option
 * @name: without its hyphens
 * @value: what help calls its value; NULL if it has none
 * @help: a line
 * @take: it gets the value, which with @is_optional may be NULL, and refuses a bad one
 * @offers: for completion: words, or one of the kinds that completion.bash knows
 * @is_optional: its value
 * @which: for a @take that serves several
 */
struct option_spec {
	const char	*name;
	const char	*value;
	const char	*help;
	void		(*take)(struct options *options, const struct option_spec *spec,
				const char *text);
	const char	*offers;
	bool		is_optional;
	int		which;
};

#define OPTIONS(...)	((const struct option_spec *const []){ __VA_ARGS__, NULL })
#define OPTION(...)	(&(const struct option_spec){ __VA_ARGS__ })
/* One that sets a bool of struct options. */
#define FLAG(name, help, member) \
	OPTION(name, NULL, help, take_flag, .which = offsetof(struct options, member))

/**
 * struct command - a command
 * @name: as typed
 * @operands: for help; NULL if it takes none
 * @help: a line; NULL if people have no use for it
 * @run: returns the exit status
 * @options: beside those of every command; ends in NULL
 * @offers: for completing an operand, as in struct option_spec
 * @takes_command: its options end at its first operand
 */
struct command {
	const char			*name;
	const char			*operands;
	const char			*help;
	int				(*run)(const struct options *options);
	const struct option_spec *const	*options;
	const char			*offers;
	bool				takes_command;
};

/* Each is in the file of its name, or of the first of its line. */
extern const struct command run_command, attach_command, adopt_command, gateway_command;
extern const struct command list_command, status_command, doctor_command, test_command;
extern const struct command set_command, pause_command, resume_command, detach_command;
extern const struct command load_command, unload_command;
extern const struct command serve_command;
extern const struct command help_command, complete_command;

/* main.c */
extern const struct command *const commands[];

const struct command *command_called(const char *name);

/* parse.c */
extern const struct option_spec *const *const common_options;
extern const char *usage_place;

const struct option_spec *option_called(const struct command *command, const char *name);
const struct command *parse_command_line(struct options *options, char **argv);
__printf(1, 2) noreturn void usage_error(const char *format, ...);
__printf(3, 4) noreturn void value_error(const struct option_spec *spec, const char *text,
					 const char *format, ...);

/* options.c: those that several commands have */
extern const struct option_spec option_only, option_cc, option_no_mark, option_name;
extern const struct option_spec option_max_rate, option_budget, option_metered, option_lan;
extern const struct option_spec option_rate, option_rtt, option_json;

void take_flag(struct options *options, const struct option_spec *spec, const char *text);
double time_or_seconds_us(const char *text);
bool parse_host(struct link_facts *link, const char *text, const char *default_port);
void options_settle(struct options *options);
struct job job_from(const struct options *options, const char *default_name);

/* help.c */
noreturn void print_help(const struct command *command);
noreturn void print_version(void);

/* list.c */
void print_jobs_called(const char *wanted);

/* run.c */
void run_expect_refusal(const struct options *options);

#endif /* COMMANDS_H */
