#!/bin/sh
# Tells a new qmaster of its hosts, queues and parallel environments.
set -eu
cd "$SGE_ROOT"

# Loads the settings on standard input, each with its line replaced if an argument has its name.
load() {
	option=$1
	shift
	cat >settings
	for line; do sed -i "s|^${line%% *} .*|$line|" settings; done
	qconf "$option" settings
}

qconf -as head
for node in n1 n2; do qconf -ah $node; done
qconf -ssconf | load -Msconf 'schedule_interval 0:0:2' 'flush_submit_sec 1' 'flush_finish_sec 1' \
	'job_load_adjustments NONE' 'schedd_job_info true'
{ qconf -sc && echo 'gpu gpu INT <= YES JOB 0 0' && echo 'exclusive excl BOOL EXCL YES YES 0 1000'; } | load -Mc
load -Ap <util/resources/pe/mpi
load -Ap 'pe_name smp' "allocation_rule \$pe_slots" <util/resources/pe/mpi
load -Ap 'pe_name mpi-2' 'allocation_rule 2' <util/resources/pe/mpi
qconf -sq | load -Aq 'qname all.q' 'hostlist n1 n2' 'slots 4' 'pe_list mpi smp mpi-2' 'load_thresholds NONE' \
	"tmpdir $TMPDIR" 'notify 00:00:03'
qconf -sq all.q | load -Aq 'qname short-1.q' 'hostlist n2' 'slots 1' 'seq_no 1' 'h_rt 0:10:0'
qconf -aattr exechost complex_values exclusive=true n1 n2
qconf -aattr exechost complex_values gpu=2 n2
