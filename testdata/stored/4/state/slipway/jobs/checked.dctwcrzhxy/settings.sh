# What Slipway's runtime needs to know about this job. job.sh reads this file.
slipway_nl='
'
slipway_folder=checked.dctwcrzhxy
slipway_note=/home/user/state/slipway/inbox/cebto3lxsn.local/$slipway_folder
slipway_shell=''
slipway_log=''
slipway_stop=''
slipway_walltime=0
slipway_rank_count=0
slipway_append=''
slipway_batch=''
slipway_forward=''
slipway_hostfile=''
slipway_label=''
slipway_launched=''
slipway_login=''
slipway_piped=1
slipway_redirects=''
slipway_rounds=''
slipway_terminal=''
slipway_within=''
slipway_wrapped=1
slipway_tool_finds=''
slipway_user_wrapper=''
slipway_identify() {
	slipway_id="${slipway_local_id:-$$}" slipway_task=''
}
slipway_identify_node() {
	slipway_node=''
}
slipway_unset() {
	:
}
slipway_record() {
	printf '@%s %s%s\n' "$1" "$2" "${3:+ $3}" >>"$slipway_journal"
}
slipway_notify() {
	true >"$slipway_note${slipway_task:+@$slipway_task}"
} 2>/dev/null
slipway_locate() {
	slipway_suffix=${slipway_task:+.$slipway_task}
	slipway_journal=$slipway_dir/journal$slipway_suffix
	slipway_ranks=$slipway_dir/ranks$slipway_suffix
	slipway_mark=$slipway_folder${slipway_task:+@$slipway_task}
}
slipway_claim() {
	slipway_claim=$slipway_dir/started$slipway_suffix
	set -C
	if ! printf '%s\n' "$slipway_id" >"$slipway_claim"; then
		set +C
		read -r slipway_owner <"$slipway_claim" && [ "$slipway_owner" = "$slipway_id" ] || return
		printf '%s\n' "$slipway_id" 1<>"$slipway_claim"
		slipway_append=1
	fi
	set +C
} 2>/dev/null
slipway_main() {
	slipway_complaint="slipway: cannot load $slipway_runtime on $(uname -n): is it removed, or not mounted there?"
	printf '%s\n' "$slipway_complaint" >&2
	umask 077
	if [ "${1-batch}" != batch ]; then
		slipway_task=${2-}
		slipway_locate
		slipway_record fault runtime
		return 127
	fi
	slipway_identify
	slipway_locate
	[ ! -e "$slipway_dir/cancelled" ] && slipway_claim || return 125
	printf '%s\n' "$slipway_complaint" >>"$slipway_dir/stderr$slipway_suffix"
	slipway_status=127
	slipway_record start "$(uname -n)"
	slipway_record fault runtime
	slipway_record end "$slipway_status"
	slipway_notify
	return "$slipway_status"
}
command . "$slipway_runtime" || :
