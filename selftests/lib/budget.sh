# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Over its budget, as on a loaded host, the module lengthens the period.

budget_parameters=/sys/module/ibs_pseudo/parameters

budget_set() {
	echo "$1" >$budget_parameters/max_rate
	echo "$2" >$budget_parameters/max_time_percent
}

budget_lift() {
	budget_rate=$(cat $budget_parameters/max_rate)
	budget_percent=$(cat $budget_parameters/max_time_percent)
	budget_set 0 0
}

budget_restore() {
	budget_set "$budget_rate" "$budget_percent"
}
