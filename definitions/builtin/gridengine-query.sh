#!/bin/sh
# Gathers what Grid Engine spreads over several commands. Fails, in its words, if one of them does.
#
#   gridengine-query.sh status USER ID...
#   gridengine-query.sh find USER
#   gridengine-query.sh jobs
#   gridengine-query.sh history USER FILE LINES IDS [ROOT FOLDER...]     (FILE is - for the cell's own)
#   gridengine-query.sh usage USER FILE LINES IDS
#   gridengine-query.sh nodes GPU_RESOURCE
here=${0%/*} verb=$1
shift
# qstat prints local times, which awk could not turn into seconds.
export TZ=UTC0

# With -xml, errors come on standard output.
ask() {
	answer=$("$@") && return
	printf '%s\n' "$answer" | sed -n 's/.*<AN_text>\([^<]*\).*/\1/p' >&2
	exit 1
}

# Each option is spelt out, since a .sge_qstat may set others. The state hqw stands for
# both a hold and a dependency, so jobs that have the latter take a second look.
list() {
	ask qstat -xml -f -r -s prs -u "$1"
	listing=$answer
	case $listing in *predecessor_jobs'>'*)
		ask qstat -xml -s huho -u "$1"
		listing=$(printf '%s\n' "$listing" @holds "$answer")
		;;
	esac
}

read_jobs() { awk -f "$here/gridengine-jobs.awk" "$@"; }

# Adds qstat -j for some of the listed jobs, or with 0 for all of them.
detail() {
	most=$1
	shift
	listing=$(printf '%s\n' "$listing" @details @wanted "$@")
	details=''
	for ids in $(printf '%s\n' "$listing" | read_jobs choose=1 most="$most" -); do
		if ! answer=$(qstat -j "$ids" 2>&1); then
			case $answer in *'jobs do not exist'*) continue ;; esac
			printf '%s\n' "$answer" >&2
			exit 1
		fi
		details=$(printf '%s\n' "$details" "$answer")
	done
	printf '%s\n' "$listing" @details "$details" | read_jobs
}

case $verb in
status)
	list "$1"
	shift
	detail 200 "$@"
	;;
find)
	list "$1"
	detail 0
	;;
jobs)
	list '*'
	printf '%s\n' "$listing" | read_jobs
	;;
history | usage)
	file=$2
	[ "$file" != - ] || file=${SGE_ROOT:-/var/lib/gridengine}/${SGE_CELL:-default}/common/accounting
	# A site's definition that lists this file gets the files that it names in full.
	program=$here/gridengine-history.awk
	[ "$verb" = history ] || program=$here/gridengine-usage.awk
	user=$1 lines=$3 ids=$4 root=${5-}
	shift $(($# > 4 ? 5 : 4))
	# qacct would read the whole file for each id, and does not tell a job from its parallel tasks.
	[ ! -r "$file" ] || tail -n "$lines" "$file" |
		IDS=$ids ROOT=$root FOLDERS=$* awk -F : -v user="$user" -f "$program"
	for folder; do [ ! -e "$root/$folder/declined" ] || cat "$root/$folder/declined" || exit; done
	;;
nodes)
	ask qhost -xml -q -F "$1"
	hosts=$answer answer=''
	# qhost tells only how much of a resource is left.
	options=$(printf '%s\n' "$hosts" | awk -F "'" '/<host / { host = $2 } /<resourcevalue / && $4 ~ /^h/ { print "-se", host }')
	# shellcheck disable=SC2086 # Host names have no spaces.
	[ -z "$options" ] || ask qconf $options
	printf '%s\n' "$hosts" "$answer" | awk -v gpu="$1" -f "$here/gridengine-nodes.awk"
	;;
esac
