# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Completion for ibslist, ibsrec, ibsstat, ibstop and ibsreport. Each says what
# may follow a word, from its own table of options: see tools/cli/complete.h.

# _ibs_names COMMAND events|metrics, from the ibslist beside COMMAND.
_ibs_names() {
	"${1%"${1##*/}"}ibslist" --names "$2" 2>/dev/null
}

# With and without the unit, as either is accepted.
_ibs_events() {
	_ibs_names "$1" events | sed 'p; s/.*://'
}

# _ibs_offer WORD NAME...: complete the last item of a comma list, in any case.
_ibs_offer() {
	local word=$1 item=${1##*[,\{]} name
	shift
	for name; do
		[[ ${name,,} != "${item,,}"* ]] || COMPREPLY+=("${word%"$item"}$name")
	done
	__ltrim_colon_completions "$word"
}

# After --, complete the workload's own command line.
_ibs_workload() {
	local i
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} != -- ]] || {
			_command_offset $((i + 1))
			return 0
		}
	done
	return 1
}

_ibs() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword split word names='' tool=${1##*/}

	_init_completion -s -n : || return
	[[ $tool == ibslist || $tool == ibsreport ]] || ! _ibs_workload || return 0

	for word in $("$1" --completions "$prev" "$cur" 2>/dev/null); do
		case $word in
		'<events>') names+=" $(_ibs_events "$1")" ;;
		'<metrics>') names+=" $(_ibs_names "$1" metrics)" ;;
		'<files>') compopt -o default ;;
		'<folders>') _filedir -d ;;
		'<pids>') _pids ;;
		*) names+=" $word" ;;
		esac
	done
	# shellcheck disable=SC2086 # one word a name
	[[ -z $names ]] || _ibs_offer "$cur" $names
}

complete -F _ibs ibslist ibsrec ibsstat ibstop ibsreport
