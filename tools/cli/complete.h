/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The commands' half of shell completion. packaging/completion/ibs.bash runs
 *
 *	COMMAND --completions PREVIOUS_WORD CURRENT_WORD
 *
 * and offers the words that COMMAND prints, one a line. A word in angle
 * brackets, such as <files>, names a list that the script makes itself.
 */
#ifndef TOOLS_CLI_COMPLETE_H
#define TOOLS_CLI_COMPLETE_H

struct cli_command;

/* If @argv is the script's request, prints the answer and exits. */
void complete__answer_shell(const struct cli_command *command, int argc,
			    char **argv);

/* For &cli_option.complete. */
void complete__files(void);
void complete__folders(void);
void complete__pids(void);
void complete__events(void);
void complete__metrics(void);
void complete__cpu_names(void);

#endif
