// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/complete.h"
#include "cli/options.h"
#include "util/text.h"
#include "util/version.h"

#define HELP_COLUMN 27

void cli__add_options(struct cli_command *command, const char *heading,
		      const struct cli_option *options)
{
	for (const struct cli_option *it = options; it->help; it++) {
		struct cli_option *copy = array__push(&command->options);

		*copy = *it;
		copy->heading = it == options ? heading : NULL;
	}
}

static int has_arg(const struct cli_option *option)
{
	if (!option->argument)
		return no_argument;
	return option->optional || option->implied ? optional_argument :
						     required_argument;
}

/* Prints "  -z, --compression-level[=N]", and returns its width. */
static int print_forms(const struct cli_option *option)
{
	int width = printf("  ");

	if (option->letter)
		width += printf("-%c", option->letter);
	if (option->name)
		width += printf("%s--%s", option->letter ? ", " : "    ",
				option->name);
	if (has_arg(option) == required_argument)
		width += printf(" %s", option->argument);
	if (has_arg(option) == optional_argument)
		width += printf("[%s%s]", option->name ? "=" : "",
				option->argument);
	return width;
}

static void print_option(const struct cli_option *option)
{
	const char *line = option->help;
	int column;

	if (option->heading)
		printf("\n%s:\n", option->heading);
	column = print_forms(option);
	if (column + 2 > HELP_COLUMN) {
		putchar('\n');
		column = 0;
	}
	for (; *line; column = 0) {
		int len = (int)strcspn(line, "\n");

		printf("%*s%.*s\n", HELP_COLUMN - column, "", len, line);
		line += len + (line[len] == '\n');
	}
}

static void take_help(void *data, const char *argument __attribute__((unused)))
{
	const struct cli_command *command = data;

	fputs(command->usage, stdout);
	array__for_each(option, &command->options)
		print_option(option);
	if (command->print_more_help)
		command->print_more_help();
	exit(finish_output(stdout, EXIT_SUCCESS));
}

static void take_version(void *data __attribute__((unused)),
			 const char *argument __attribute__((unused)))
{
	printf("%s %s\n", program_invocation_short_name, IBS_VERSION);
	exit(finish_output(stdout, EXIT_SUCCESS));
}

static void take_number(const struct cli_option *option, const char *argument)
{
	char *form = option->letter ? strfmt("-%c", option->letter) :
				      strfmt("--%s", option->name);

	*option->number.value = cli__number(form, argument, option->number.kind,
					    option->number.min,
					    option->number.max);
	free(form);
}

static void take(const struct cli_option *option, const char *argument)
{
	if (option->flag)
		*option->flag = true;
	else if (option->string)
		*option->string = argument;
	else if (option->number.value)
		take_number(option, argument);
	else
		option->take(option->data, argument);
}

/* What getopt_long() returns for @option: its letter, or a number above all. */
static int getopt_value(const struct cli_command *command,
			const struct cli_option *option)
{
	return option->letter ?:
		       UCHAR_MAX + 1 + (int)(option - command->options.at);
}

static char *getopt_letters(const struct cli_command *command)
{
	char *letters = strfmt("%s", command->runs_workload ? "+" : "");

	/* One colon for required_argument (1), two for optional_argument (2). */
	array__for_each(option, &command->options)
		if (option->letter)
			text__append(&letters, "", "%c%.*s", option->letter,
				     has_arg(option), "::");
	return letters;
}

static struct option *getopt_names(const struct cli_command *command)
{
	ARRAY_OF(struct option) names = {};

	array__for_each(option, &command->options)
		if (option->name)
			*array__push(&names) = (struct option){
				.name = option->name,
				.has_arg = has_arg(option),
				.val = getopt_value(command, option),
			};
	array__push(&names);
	return names.at;
}

static const struct cli_option *find_option(const struct cli_command *command,
					    int value)
{
	array__for_each(option, &command->options)
		if (getopt_value(command, option) == value)
			return option;
	die_usage(NULL);
}

char **cli__parse(struct cli_command *command, int argc, char **argv)
{
	const struct cli_option standard[] = {
		{ 'h', "help", NULL, "show this text", .take = take_help,
		  .data = command },
		{ command->version_letter, "version", NULL, "show the version",
		  .take = take_version },
		{}
	};
	struct option *names;
	char *letters;
	int value;

	cli__add_options(command, NULL, standard);
	complete__answer_shell(command, argc, argv);

	letters = getopt_letters(command);
	names = getopt_names(command);
	while ((value = getopt_long(argc, argv, letters, names, NULL)) != -1) {
		const struct cli_option *option = find_option(command, value);

		take(option, optarg ?: option->implied);
	}
	free(letters);
	free(names);
	free(command->options.at);
	memset(&command->options, 0, sizeof(command->options));
	return argv + optind;
}
