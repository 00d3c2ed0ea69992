#!/bin/sh
# Uses the mpirun_rsh in PATH, on n1 and in an empty folder, and prints what happens.
# Races decide some of the real one's messages, so each case keeps only those that always come.
# shellcheck disable=SC2016 # The ranks' shells expand these.
printf 'n1\nn2\n' >hosts
hosts=$PWD/hosts

# try prints a command's exit code and its sorted output.
try() {
	echo "\$ $*"
	"$@" >out 2>&1
	echo "exit $?"
	# Of the usage text, the part that tells the versions apart.
	sed -E -e 's/^(usage: mpirun_rsh( \[[^]]*\]){3}).*/\1/' -e '/^Where:|=> |^$/d' \
		-e 's/pid: [0-9]+/pid: N/' -e 's/mvapich2-2\.3\.[0-9]$/mvapich2-2.3.N/' -e 's|\([0-9]/2 mpispawn|(N/2 mpispawn|' out | grep -vE "$racy" | sort -u
	echo
}
racy='report_error|mt_checkin|cleanup signal|Internal error: transition|^/usr/bin/env .*mpispawn|: line 1: `cd '
both() { mpirun_rsh -np 2 -hostfile "$hosts" "$@"; }
second() { mpirun_rsh -np 1 n2 "$@"; }
exported() { option=$1 && shift && env PATH="$PATH:/marked" ONLY_HERE=1 BOTH=job mpirun_rsh "$option" -np 1 n2 "$@"; }
within() { (mkdir "$1" && cd "$1" && shift && "$@"); }
await() { until "$@"; do sleep 0.1; done; }

echo '# Options'
try mpirun_rsh -v
try mpirun_rsh -help
try mpirun_rsh -ssh -np 1 n2 uname -n
try mpirun_rsh -launcher ssh -np 1 n2 uname -n
try mpirun_rsh -launcher qrsh -np 1 n2 uname -n
try mpirun_rsh -rsh -np 1 n1 uname -n
try mpirun_rsh -ppn 2 -np 1 -hostfile hosts uname -n
try mpirun_rsh -np 0 n2 true
try mpirun_rsh -hostfile hosts true
try mpirun_rsh -np 2 true
try both A=1

echo '# Hosts'
place='echo $MV2_COMM_WORLD_RANK/$MV2_COMM_WORLD_SIZE $MV2_COMM_WORLD_LOCAL_RANK/$MV2_COMM_WORLD_LOCAL_SIZE $(uname -n) $(ps -o comm= -p $PPID)'
printf 'n2:2 # two\n\nn1\n' >slots
printf 'n1\nn1\nn2\nn2\n' >nodefile
printf 'n1' >unfinished
: >empty
try mpirun_rsh -np 4 -hostfile slots sh -c "$place"
try env PBS_NODEFILE=nodefile PBS_NUM_PPN=2 HOME=. mpirun_rsh -np 4 sh -c "$place"
for file in absent empty unfinished; do try mpirun_rsh -np 1 -hostfile $file true; done
try mpirun_rsh -np 1 unknown true

echo '# Variables'
try second sh -c 'env | cut -d= -f1 | grep -E "^(MP|MV2|PMI|USE_)"'
show='echo $(uname -n) $ONLY_HERE,$BOTH,$MV2_SETTING,$LD_LIBRARY_PATH,$(echo $PATH | grep -c marked)'
try env ONLY_HERE=1 MV2_SETTING=2 LD_LIBRARY_PATH=/lib mpirun_rsh -np 2 n1 n2 sh -c "$show"
try exported -export BOTH=word sh -c "$show"
try exported -export-all BOTH=word sh -c "$show"

echo '# Quoting'
try second printf '<%s>' 'a b' '$HOME' ''
try second printf '<%s>' "a'b'c"
try second 'A=a b' true
try env 'LD_LIBRARY_PATH=/a b' mpirun_rsh -np 1 n2 true
try within 'my folder' second true
try within 'run(1)' second true

echo '# Ends'
try second absent-program
try second sh -c 'exit 42'
try second sh -c 'kill -s SEGV $$'

echo '# Signals'
try both grep SigBlk /proc/self/status
# The rank is the first sleep. The second is its child.
rank='sleep 1002 & until [ "$(ps -o comm= -p $!)" = sleep ]; do :; done; exec sleep 1001'
left() { echo "left on $1: $(ssh "$1" pgrep -ax sleep | cut -d' ' -f3 | grep 100 | sort | xargs)"; }
no_spawn() { ! ssh "$1" pgrep -x mpispawn >/dev/null; }
signalled() {
	mpirun_rsh -np 2 n1 n2 sh -c "$rank" &
	for node in n1 n2; do await ssh $node 'pgrep -fx "sleep 1001" >/dev/null'; done
	kill -s "$1" $!
	wait $! 2>/dev/null
	status=$?
	for node in n1 n2; do
		[ "$1" != TERM ] || await no_spawn $node
		left $node
	done
	return $status
}
try signalled TERM
try signalled USR1
