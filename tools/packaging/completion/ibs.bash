# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Completion for ibslist, ibsrec, ibsstat and ibsreport. Options, views, events
# and metrics come from the tools themselves.

# _ibs_help_section COMMAND TITLE: the lines of --help under that title.
_ibs_help_section() {
	"$1" --help 2>/dev/null | sed -n "/^$2:/,/^\$/ s/^  //p"
}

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
	local cur prev words cword split names tool=${1##*/}

	_init_completion -s -n : || return
	[[ $tool != ibsrec && $tool != ibsstat ]] || ! _ibs_workload || return 0

	case $prev in
	-e | --event) names=$(_ibs_events "$1") ;;
	-M | --metrics) names=$(_ibs_names "$1" metrics) ;;
	-s | --sort) names=$(_ibs_help_section "$1" 'Sort keys') ;;
	--backend) names='module kernel' ;;
	--for) names='numa sharing branches memory tlb' ;;
	--cpu) [[ $tool == ibsstat ]] || names='fam10h fam15h zen1 zen2 zen3 zen4 zen5 zen6' ;;
	-i | --input | -o | --output | --html | --regions) _filedir ;;
	--symfs) _filedir -d ;;
	-p | --pid) _pids ;;
	*)
		case $tool:$cur in
		*:-*) names=$("$1" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*' | sort -u) ;;
		ibslist:*) names="$(_ibs_events "$1") $(_ibs_names "$1" metrics)" ;;
		ibsreport:*)
			names=$(_ibs_help_section "$1" Views | cut -d ' ' -f 1)
			compopt -o default
			;;
		*) compopt -o default ;;
		esac
		;;
	esac
	# shellcheck disable=SC2086 # one word a name
	[[ -z ${names-} ]] || _ibs_offer "$cur" $names
}

complete -F _ibs ibslist ibsrec ibsstat ibsreport
