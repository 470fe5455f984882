// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sort the words of the command line by the commands' tables.  Options may stand before the
 * command's name and after its operands, unless those are another command line.
 */
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"

#define MOST_OPTIONS	64
#define OPERAND		1	/* what getopt_long() returns for one */
#define FIRST_OPTION	256	/* and we for the first of ours */

/* Where a fault is, if not on the command line. */
const char *usage_place = "";

void usage_error(const char *format, ...)
{
	char message[768];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);

	fail("%s%s (see flowerctl --help)", usage_place, message);
	exit(EXIT_USAGE);
}

void value_error(const struct option_spec *spec, const char *text, const char *format, ...)
{
	char advice[320];
	va_list args;

	va_start(args, format);
	vsnprintf(advice, sizeof(advice), format, args);
	va_end(args);
	usage_error("--%s '%.300s': %s", spec->name, text, advice);
}

const struct option_spec *const *const common_options =
	OPTIONS(FLAG("debug", "print the verifier's log if the kernel refuses a program", debug),
		OPTION("help", NULL, "print this help"),
		OPTION("version", NULL, "print the version"));

static const struct option_spec *find_in(const struct option_spec *const *spec, const char *name)
{
	while (spec && *spec && strcmp((*spec)->name, name))
		spec++;
	return spec ? *spec : NULL;
}

/* Of @command, or with NULL of any; or NULL. */
const struct option_spec *option_called(const struct command *command, const char *name)
{
	const struct option_spec *spec = find_in(common_options, name);

	for (const struct command *const *each = commands; *each && !spec; each++) {
		if (!command || *each == command)
			spec = find_in((*each)->options, name);
	}
	return spec;
}

struct given {
	const char	*name;
	const char	*value;
};

struct words {
	struct option	known[MOST_OPTIONS];	/* of all commands */
	struct given	*given;
	size_t		count;
	char		**operand;
	size_t		operands;
	const char	*unknown;		/* the first such option */
	const char	*lacks_value;
};

static void know(struct words *words, const struct option_spec *const *spec)
{
	for (; spec && *spec; spec++) {
		struct option *known = words->known;

		while (known->name && strcmp(known->name, (*spec)->name))
			known++;
		*known = (struct option){
			.name = (*spec)->name,
			.has_arg = (*spec)->is_optional ? optional_argument : !!(*spec)->value,
			.val = FIRST_OPTION + (known - words->known),
		};
	}
}

static bool can_be_run(const char *word)
{
	char *folders = strdupa(getenv("PATH") ?: ""), path[PATH_MAX];

	if (strchr(word, '/'))
		return !access(word, X_OK);
	while (folders) {
		snprintf(path, sizeof(path), "%s/%s", strsep(&folders, ":"), word);
		if (!access(path, X_OK))
			return true;
	}
	return false;
}

/* After "--summary" comes the command, unless that word can only be meant for the file. */
static bool is_optional_value(char **rest)
{
	if (!rest[0] || !rest[1] || (rest[0][0] == '-' && rest[0][1]) || can_be_run(rest[0]))
		return false;
	return !strcmp(rest[1], "--") || !strcmp(strrchr(rest[0], '.') ?: "", ".json");
}

static void take_option(struct words *words, int id, char **argv)
{
	struct given *given = &words->given[words->count++];

	if (id < FIRST_OPTION) {
		*given = (struct given){ id == 'h' ? "help" : "version" };
		return;
	}
	*given = (struct given){ words->known[id - FIRST_OPTION].name, optarg };
	if (words->known[id - FIRST_OPTION].has_arg == optional_argument && !optarg &&
	    is_optional_value(argv + optind))
		given->value = argv[optind++];
}

/* From argv[1], and with @stops only to the first operand.  Returns the rest. */
static char **sort_words(struct words *words, char **argv, bool stops)
{
	int argc = 0, word = 1, id;

	while (argv[argc])
		argc++;
	optind = 0;
	while ((id = getopt_long(argc, argv, stops ? "+:hV" : "-:hV", words->known, NULL)) != -1) {
		if (id == OPERAND)
			words->operand[words->operands++] = optarg;
		else if (id == '?')
			words->unknown = words->unknown ?: argv[word];
		else if (id == ':')
			words->lacks_value = argv[word];
		else
			take_option(words, id, argv);
		word = optind;
	}
	return argv + optind;
}

static const struct given *last_given(const struct words *words, const char *name)
{
	for (size_t i = words->count; i--;) {
		if (!strcmp(words->given[i].name, name))
			return &words->given[i];
	}
	return NULL;
}

static const char *value_given(const struct words *words, const char *name)
{
	const struct given *given = last_given(words, name);

	return given && given->value && *given->value ? given->value : NULL;
}

static void take_all(struct options *options, const struct command *command,
		     const struct words *words)
{
	const struct given *given;

	for (given = words->given; given < words->given + words->count; given++) {
		const struct option_spec *spec = option_called(command, given->name);

		if (!spec)
			usage_error("%s does not take --%s", command->name, given->name);
		spec->take(options, spec, given->value);
	}
	if (options->operands[0] && !command->operands)
		usage_error("%s does not take '%s'", command->name, options->operands[0]);
}

/* It returns only if the line is right, and asks for more than help. */
const struct command *parse_command_line(struct options *options, char **argv)
{
	const struct command *command;
	struct words words = {};
	size_t count = 1;
	char **rest;

	while (argv[count - 1])
		count++;
	words.given = calloc(count, sizeof(*words.given));
	words.operand = calloc(count, sizeof(*words.operand));
	if (!words.given || !words.operand)
		usage_error("the command line is too long");
	know(&words, common_options);
	for (const struct command *const *each = commands; *each; each++)
		know(&words, (*each)->options);

	argv = sort_words(&words, argv, true);
	command = argv[0] ? command_called(argv[0]) : NULL;
	rest = command ? sort_words(&words, argv, command->takes_command) : argv;
	while (*rest)
		words.operand[words.operands++] = *rest++;
	options->operands = words.operand;

	if (last_given(&words, "help"))
		print_help(command);
	if (last_given(&words, "version"))
		print_version();
	/* Where a refusal is to be recorded, and as whom, however wrong the rest is. */
	if (command == &run_command) {
		options->summary_path = value_given(&words, "summary");
		options->user = value_given(&words, "user");
		options->name = value_given(&words, "name");
		run_expect_refusal(options);
	}
	if (words.unknown)
		usage_error("unknown option '%s'", words.unknown);
	if (words.lacks_value)
		usage_error("%s needs a value", words.lacks_value);
	if (!argv[0])
		usage_error("name a command, such as run, status or doctor");
	if (!command)
		usage_error("unknown command '%s'", argv[0]);
	take_all(options, command, &words);
	free(words.given);
	return command;
}
