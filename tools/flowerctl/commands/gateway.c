// SPDX-License-Identifier: GPL-2.0-only
/* flowerctl gateway: its options, on the command line or in a file. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"

#define EXCEPT		0x100	/* beside an enum selector_kind */
#define MOST_FILE_BYTES	65536
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

static int gateway_command_run(const struct options *options)
{
	const struct choice *choice = &options->choice;
	struct job pattern = job_from(options, "");
	bool chooses = false;

	for (size_t i = 0; i < choice->count; i++)
		chooses |= !choice->selector[i].is_exception;
	if (!chooses)
		usage_error("gateway needs --from, --mac, --interface, --to or --port");
	prepare_for_helpers();
	if (controller_hold(&pattern.policy) < 0)
		return EXIT_FAILURE;
	if (!cgroup_top() || (pattern.change.heeds_meter && link_is_metered() < 0)) {
		fail("%s", cgroup_top() ? NO_MANAGER : "cgroup v2 is not mounted");
		return EXIT_FAILURE;
	}
	return gateway_run(choice, &pattern) ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* One, or several with commas or spaces between them. */
static void take_selectors(struct options *options, const struct option_spec *spec,
			   const char *text)
{
	static const char *const examples[] = {
		[BY_SOURCE]	 = "an address or a prefix, such as 10.0.9.1 or fd00:9::/64",
		[BY_MAC]	 = "an address such as 02:00:5e:10:00:01",
		[BY_INTERFACE]	 = "the name of an interface",
		[BY_DESTINATION] = "an address or a prefix, such as 203.0.113.0/24",
		[BY_PORT]	 = "a port or a range, such as 22 or 8000-8099",
	};
	enum selector_kind kind = spec->which & ~EXCEPT;
	struct choice *choice = &options->choice;
	char *rest = strdupa(text), *word = strtok_r(rest, ", \t", &rest);

	do {
		struct selector selector = { kind, spec->which & EXCEPT };

		if (!word || !selector_parse(word, &selector))
			value_error(spec, word ?: text, "give %s", examples[kind]);
		if (choice->count == MOST_SELECTORS)
			usage_error("a gateway takes up to %d addresses, interfaces and ports",
				    MOST_SELECTORS);
		choice->selector[choice->count++] = selector;
	} while ((word = strtok_r(NULL, ", \t", &rest)));
}

static void take_uplink(struct options *options, const struct option_spec *spec, const char *text)
{
	if (!*text || strlen(text) >= IF_NAMESIZE)
		value_error(spec, text, "give the name of an interface");
	snprintf(options->choice.uplink, IF_NAMESIZE, "%s", text);
}

static void take_connections(struct options *options, const struct option_spec *spec,
			     const char *text)
{
	unsigned long *most = &options->choice.most_connections;

	if (!parse_whole(text, MOST_CONNECTIONS, most) || !*most)
		value_error(spec, text, "give a number from 1 to %d", MOST_CONNECTIONS);
}

static char *unquoted(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

/* An option with or without its hyphens, then "=" or a space, then its value. */
static void take_line(struct options *options, char *line)
{
	char *name = trimmed(strsep(&line, "#")), *value;
	const struct option_spec *spec;

	if (!*name)
		return;
	name += strspn(name, "-");
	value = name + strcspn(name, " \t=");
	line = value + strspn(value, " \t=");
	*value = '\0';
	value = unquoted(line);
	for (char *c = name; *c; c++)
		*c = *c == '_' ? '-' : tolower((unsigned char)*c);

	spec = option_called(&gateway_command, name);
	if (!spec || is_listed(name, "config help version"))
		usage_error("unknown setting '%s'", name);
	if (spec->value && !*value)
		usage_error("%s needs a value", name);
	if (!spec->value && *value && !is_one_of(value, "yes true on no false off"))
		usage_error("%s is yes or no, and not '%s'", name, value);
	if (spec->value || !is_one_of(value, "no false off"))
		spec->take(options, spec, value);
}

static void take_config(struct options *options, const struct option_spec *spec, const char *text)
{
	static char contents[MOST_FILE_BYTES + 1], place[PATH_MAX + 16];
	FILE *file = fopen(text, "re");
	size_t length = file ? fread(contents, 1, sizeof(contents), file) : 0;
	char *rest = contents;

	if (!file || ferror(file))
		value_error(spec, text, "%s", strerror(errno));
	fclose(file);
	if (length > MOST_FILE_BYTES || memchr(contents, '\0', length))
		value_error(spec, text, "give a file of up to 64 KiB, in UTF-8");
	contents[length] = '\0';
	rest += starts_with(rest, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	usage_place = place;
	for (unsigned int number = 1; rest; number++) {
		snprintf(place, sizeof(place), "%s:%u: ", text, number);
		take_line(options, strsep(&rest, "\n"));
	}
	usage_place = "";
}

#define SELECTOR(name, value, help, offers, which_) \
	OPTION(name, value, help, take_selectors, offers, .which = which_)

const struct command gateway_command = {
	"gateway", NULL, "on a router, put the connections of other hosts in the background",
	gateway_command_run,
	OPTIONS(SELECTOR("from", "PREFIX", "the hosts with these addresses", NULL, BY_SOURCE),
		SELECTOR("mac", "MAC", "and with these MAC addresses", NULL, BY_MAC),
		SELECTOR("interface", "NAME", "and behind these interfaces", "@interfaces",
			 BY_INTERFACE),
		SELECTOR("to", "PREFIX", "only connections to these addresses", NULL,
			 BY_DESTINATION),
		SELECTOR("port", "PORT", "only to these ports or ranges", NULL, BY_PORT),
		SELECTOR("except-from", "PREFIX", "but none from these", NULL, EXCEPT | BY_SOURCE),
		SELECTOR("except-mac", "MAC", "or these", NULL, EXCEPT | BY_MAC),
		SELECTOR("except-interface", "NAME", "or these", "@interfaces",
			 EXCEPT | BY_INTERFACE),
		SELECTOR("except-to", "PREFIX", "and none to these", NULL, EXCEPT | BY_DESTINATION),
		SELECTOR("except-port", "PORT", "or these", NULL, EXCEPT | BY_PORT),
		OPTION("uplink", "NAME", "the way out (default: that of any default route)",
		       take_uplink, "@interfaces"),
		FLAG("refuse-quic", "refuse their QUIC, so that they use TCP", choice.refuses_quic),
		OPTION("max-connections", "N", "let further ones pass untouched (default: 4096)",
		       take_connections),
		OPTION("config", "FILE", "take options from FILE, one a line",
		       take_config, "@files"),
		&option_max_rate, &option_budget, &option_metered, &option_only, &option_no_mark),
};
