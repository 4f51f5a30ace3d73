// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include <ibs/cpu.h>

#include "cli/complete.h"
#include "cli/options.h"

static bool is_spelled(const struct cli_option *option, const char *word)
{
	if (!strncmp(word, "--", 2))
		return option->name && !strcmp(word + 2, option->name);
	return option->letter && word[0] == '-' && word[1] == option->letter &&
	       !word[2];
}

static void print_options(const struct cli_command *command)
{
	array__for_each(option, &command->options) {
		if (option->letter)
			printf("-%c\n", option->letter);
		if (option->name)
			printf("--%s\n", option->name);
	}
}

static void print_candidates(const struct cli_command *command,
			     const char *previous, const char *current)
{
	array__for_each(option, &command->options) {
		/* An optional argument is never a word of its own. */
		if (!option->argument || option->optional || option->implied ||
		    !is_spelled(option, previous))
			continue;
		if (option->complete)
			option->complete();
		return;
	}
	if (*current == '-')
		print_options(command);
	else if (command->complete_operand)
		command->complete_operand();
}

/* Not a declared option, which would make --comp an ambiguous abbreviation. */
void complete__answer_shell(const struct cli_command *command, int argc,
			    char **argv)
{
	if (argc != 4 || strcmp(argv[1], "--completions") != 0)
		return;
	print_candidates(command, argv[2], argv[3]);
	exit(finish_output(stdout, EXIT_SUCCESS));
}

void complete__files(void)
{
	puts("<files>");
}

void complete__folders(void)
{
	puts("<folders>");
}

void complete__pids(void)
{
	puts("<pids>");
}

void complete__events(void)
{
	puts("<events>");
}

void complete__metrics(void)
{
	puts("<metrics>");
}

void complete__cpu_names(void)
{
	for (const struct ibs_generation *it = ibs_generations; it->name; it++)
		puts(it->name);
}
