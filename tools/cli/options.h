/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Command lines. A command declares each option once, as a struct cli_option.
 * The parser, --help and the shell's completion all read that declaration.
 */
#ifndef TOOLS_CLI_OPTIONS_H
#define TOOLS_CLI_OPTIONS_H

#include <ibs/types.h>

#include "cli/message.h"
#include "util/alloc.h"
#include "util/number.h"

/**
 * struct cli_option - one option of a command
 * @letter: the short form, or 0
 * @name: the long form without its dashes, or NULL
 * @argument: what --help calls the argument, or NULL if the option takes none
 * @help: for --help; each '\n' starts another line
 * @implied: makes the argument optional, and stands in for a missing one
 * @optional: makes the argument optional; @take gets NULL for a missing one
 * @flag: is set to true
 * @string: is set to the argument, which stays in argv
 * @number: its value is set to the argument, which must lie from min to max
 * @take: is called with @data and the argument, and exits if that is wrong
 * @data: for @take
 * @complete: prints the values that the shell offers; see cli/complete.h
 *
 * Give the first four by position, and one of @flag, @string, @number and @take.
 */
struct cli_option {
	char letter;
	const char *name;
	const char *argument;
	const char *help;

	const char *implied;
	bool optional;

	bool *flag;
	const char **string;
	struct {
		u64 *value;
		enum number_kind kind;
		u64 min, max;
	} number;
	void (*take)(void *data, const char *argument);
	void *data;

	void (*complete)(void);

	/* private: */
	const char *heading;
};

/**
 * struct cli_command - a command line's grammar
 * @usage: the start of --help: synopsis and purpose, ending in a newline
 * @print_more_help: prints the end of --help, or is NULL
 * @complete_operand: as &cli_option.complete, for words that are no option
 * @runs_workload: the first operand ends the options, as the rest is a command
 * @version_letter: the short form of --version, or 0
 * @options: filled by cli__add_options()
 */
struct cli_command {
	const char *usage;
	void (*print_more_help)(void);
	void (*complete_operand)(void);
	bool runs_workload;
	char version_letter;

	ARRAY_OF(struct cli_option) options;
};

/**
 * cli__add_options() - declare options, in the order of --help
 * @command: gets a copy of @options
 * @heading: starts a section of --help; NULL continues the last section
 * @options: ends with an empty entry
 */
void cli__add_options(struct cli_command *command, const char *heading,
		      const struct cli_option *options);

/**
 * cli__parse() - act on each option of a command line, from left to right
 * @command: its options are freed
 * @argc: of main()
 * @argv: of main(); may be reordered
 *
 * Adds --help and --version. Exits after those, and on wrong usage.
 *
 * Return: the operands, a part of @argv that ends with NULL.
 */
char **cli__parse(struct cli_command *command, int argc, char **argv);

#endif
