#!/bin/sh
# Submits the job in a folder to HTCondor.
#
#   htcondor-submit.sh FOLDER TASKS [KEY=VALUE...]
#
# TASKS is like 1-9:2,20, or a dash for a job that is no array. condor_submit gives a meaning to $, quotes and spaces
# in a path. So the description holds none: the job starts in the folder that it is submitted from.
set -eu
folder=$1 tasks=$2
shift 2
(umask 077 && cat "${0%/*}/htcondor-run.sh" >"$folder/htcondor.run")
cd "$folder"

# shellcheck disable=SC2016
describe() {
	echo 'executable = /bin/sh'
	echo 'transfer_executable = false'
	echo 'should_transfer_files = NO'
	echo 'error = $(output)'
	if [ "$tasks" = - ]; then
		echo 'arguments = htcondor.run $(Cluster)'
		echo 'output = scheduler'
		echo 'queue'
		return
	fi
	echo 'arguments = htcondor.run $(Cluster) $(task)'
	echo 'output = scheduler.$(task)'
	echo 'MY.SlipwayTask = $(task)'
	echo 'queue task in ('
	echo "$tasks" | tr , '\n' | awk -F '[-:]' '{ for (n = $1; n <= (NF > 1 ? $2 : $1); n += (NF > 2 ? $3 : 1)) print n }'
	echo ')'
}

describe | condor_submit -terse "$@" -file -
