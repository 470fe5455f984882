// SPDX-License-Identifier: GPL-2.0-only
/* Help and completion, from the commands' tables. */
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"

static noreturn void exit_when_written(void)
{
	exit(fflush(stdout) || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}

void print_version(void)
{
	puts("flowerctl " VERSION);
	exit_when_written();
}

static void print_options(const struct option_spec *const *spec)
{
	for (; spec && *spec; spec++) {
		char usage[64];

		snprintf(usage, sizeof(usage), (*spec)->is_optional ? "--%s[=%s]" : "--%s %s",
			 (*spec)->name, (*spec)->value ?: "");
		printf("  %-26s %s\n", usage, (*spec)->help);
	}
}

static void print_commands(void)
{
	puts("Usage: flowerctl COMMAND [OPTION...] [OPERAND...]\n\n"
	     "Run TCP transfers in the background, and see that it works.\n");
	for (const struct command *const *command = commands; *command; command++) {
		if ((*command)->help)
			printf("  %-8s %s\n", (*command)->name, (*command)->help);
	}
	puts("\nAll but list, status and doctor need sudo.  With flowerctl.socket on, users can\n"
	     "run and steer jobs of their own.  \"flowerctl help COMMAND\" gives its options.\n\n"
	     "Example: sudo flowerctl run -- rsync -a photos/ backup.example.org:photos/");
}

/* For @command, or with NULL for all. */
void print_help(const struct command *command)
{
	if (command && command->help) {
		printf("Usage: flowerctl %s [OPTION...] %s\n\n", command->name,
		       command->operands ?: "");
		printf("%c%s.\n\n", command->help[0] + 'A' - 'a', command->help + 1);
		print_options(command->options);
		print_options(common_options);
	} else {
		print_commands();
	}
	exit_when_written();
}

static int help_run(const struct options *options)
{
	const char *name = options->operands[0];

	if (name && !command_called(name))
		usage_error("unknown command '%s'", name);
	print_help(name ? command_called(name) : NULL);
}

const struct command help_command = {
	"help", "[COMMAND]", "list the commands, or the options of one", help_run,
	.offers = "@commands",
};

static void offer(const char *typed, const char *before, const char *word)
{
	char whole[JOB_NAME_SIZE + 2];

	snprintf(whole, sizeof(whole), "%s%s", before, word);
	if (starts_with(whole, typed) && !strchr(whole, '\n'))
		printf("word %s\n", whole);
}

static void offer_options(const char *typed, const struct option_spec *const *spec)
{
	for (; spec && *spec; spec++)
		offer(typed, "--", (*spec)->name);
}

static void offer_jobs(const char *typed)
{
	struct jobs jobs;

	jobs_read(&jobs, cgroup_top());
	for (size_t i = 0; i < jobs.count; i++)
		offer(typed, "", jobs.job[i].ledger.name);
	jobs_free(&jobs);
}

static void offer_values(const char *typed, const char *offers)
{
	char words[1024], *rest = words;

	snprintf(words, sizeof(words), "%s", offers ?: "");
	if (!strcmp(words, "@controllers"))
		read_text("/proc/sys/net/ipv4/tcp_available_congestion_control", words,
			  sizeof(words));
	if (!strcmp(words, "@commands")) {
		for (const struct command *const *command = commands; *command; command++) {
			if ((*command)->help)
				offer(typed, "", (*command)->name);
		}
	} else if (!strcmp(words, "@jobs")) {
		offer_jobs(typed);
	} else if (*words == '@') {
		puts(words + 1);
	} else {
		while (rest && *rest)
			offer(typed, "", strsep(&rest, " "));
	}
}

/* The operands are the words after "flowerctl", up to the one that is being typed. */
static int complete_run(const struct options *options)
{
	const struct option_spec *awaited = NULL;
	const struct command *command = NULL;
	char **word = options->operands;
	bool is_after_options = false;

	for (; word[0] && word[1] && !is_after_options; word++) {
		if (awaited) {
			awaited = NULL;
		} else if (!strcmp(*word, "--")) {
			is_after_options = true;
		} else if (starts_with(*word, "--")) {
			awaited = option_called(command, *word + 2);
			if (awaited && (!awaited->value || awaited->is_optional))
				awaited = NULL;
		} else if (!command) {
			command = command_called(*word);
		} else if (command->takes_command) {
			break;
		}
	}

	if (!word[0])
		usage_error("complete is for completion.bash");
	if (awaited) {
		offer_values(*word, awaited->offers);
	} else if (**word == '-' && !word[1] && !is_after_options) {
		offer_options(*word, command ? command->options : NULL);
		offer_options(*word, common_options);
	} else if (command && command->takes_command) {
		printf("command %td\n", word - options->operands + 1);
	} else {
		offer_values(*word, command ? command->offers : "@commands");
	}
	return EXIT_SUCCESS;
}

const struct command complete_command = {
	"complete", "WORD...", NULL, complete_run, .takes_command = true,
};
