#!/bin/sh
# Lists what one job runs on this Linux node, for jobs that start their own ranks.
#
#   ranks.sh NAME=VALUE...
#
# Each line is "RANK/SIZE HOST PID@START OUTSIDE RUN PROGRAM", and a dash is a value that is not known.
# The job's processes are those whose environment has every NAME=VALUE.
#
# What a launcher starts through ssh has none of the scheduler's variables, and is printed as OUTSIDE.
# It is the job's if a line that is not OUTSIDE, from any node, has the same RUN. A launcher of the job
# gives such a line, without a PID. RUN is what one run of a launcher tells all that it starts:
#
#   mpirun_rsh    its host, pid and port, in MPISPAWN_MPIRUN_*
#   Open MPI 4    its address, such as 3209691136.0;tcp://10.0.0.1:38617
#   Open MPI 5    its name, such as prterun-node1-1133
#   Hydra         its --control-port
#   plain ssh     the connection, which sshd puts into SSH_CONNECTION
#
# Among the processes of one rank, one that has MPI loaded wins, then a program, and then the outermost.

# The strongest comes first: under Hydra within Slurm, SLURM_PROCID is not the rank.
rank_names='MV2_COMM_WORLD_RANK OMPI_COMM_WORLD_RANK PMIX_RANK PMI_RANK PMI_ID PALS_RANKID ALPS_APP_PE JSM_NAMESPACE_RANK SLURM_PROCID'
size_names='MV2_COMM_WORLD_SIZE OMPI_COMM_WORLD_SIZE SLURM_STEP_NUM_TASKS PMI_SIZE - - - JSM_NAMESPACE_SIZE SLURM_STEP_NUM_TASKS'
run_names='MPISPAWN_MPIRUN_(HOST|ID|PORT) OMPI_MCA_orte_hnp_uri PMIX_NAMESPACE SLURM_STEP_ID SSH_CONNECTION'
run_words='MPISPAWN_MPIRUN_(HOST|ID|PORT)=[^ ]+|[0-9]+\.0;tcp://[^ "]+|prterun-[^ "@]+@[^ "]*|^--control-port$|^[^ :]+:[0-9]+$'

names="$rank_names $size_names $run_names SLIPWAY_ATTACH"
for wanted; do
	names="$names ${wanted%%=*}"
done
variables="^($(echo "$names" | tr ' ' '|'))="
export LC_ALL=C
folders=$(printf '%s\0' /proc/[0-9]*/environ | xargs -0 grep -lszE -e "$variables" | sed 's,/environ$,,')

# each FILE COMMAND... gives the command that file of every process in question.
each() {
	file=$1
	shift
	for folder in $folders; do
		printf '%s/%s\0' "$folder" "$file"
	done | xargs -0 -r "$@"
}

# named PATTERN prints the folders of the processes whose name matches.
named() {
	each comm grep -lsxE -e "$1" | sed 's,/comm$,,'
}

# Prints each fact as "/proc/PID/KIND:TEXT", and ends it with a NUL.
gather() {
	each environ grep -asHzE -e "$variables"
	each cmdline grep -aosHzE -e "$run_words"
	each stat grep -asHz ''
	each exe sh -c 'find "$@" -maxdepth 0 -printf "%p:%l\\0"' sh
	each maps grep -lsZE '/libmpi[^/]*\.so'
	# Open MPI may have left no ssh behind, and then only this file has its address.
	for folder in $(named 'mpirun.*|mpiexec.*|orterun'); do
		temporary=$(tr '\0' '\n' <"$folder/environ" | sed -n 's/^TMPDIR=//p')
		for contact in "${temporary:-/tmp}"/ompi.*/"pid.${folder##*/}/contact.txt"; do
			read -r address <"$contact" && printf '%s/cmdline:%s\0' "$folder" "$address"
		done
	done
	clients=$(named ssh)
	[ -n "$clients" ] || return 0
	for folder in $clients; do
		find "$folder/fd" -lname 'socket:*' -printf "$folder/socket:%l\\0"
	done
	grep -sH '' /proc/net/tcp /proc/net/unix | tr '\n' '\0'
}

gather 2>/dev/null | tr '\n\0' ' \n' | awk -v host="$(uname -n)" -v wanted="$*" -v rank_names="$rank_names" -v size_names="$size_names" '
	function has(pid, name) { return (pid, name) in variable }

	function set(table, pid, assignment,    equals) {
		equals = index(assignment, "=")
		table[pid, substr(assignment, 1, equals - 1)] = substr(assignment, equals + 1)
	}

	function hex(digits,    i, number) {
		for (i = 1; i <= length(digits); i++) number = 16 * number + index("0123456789ABCDEF", substr(digits, i, 1)) - 1
		return number
	}

	# The kernel writes 10.0.0.1:22 as 0100000A:0016.
	function endpoint(text) {
		return hex(substr(text, 7, 2)) "." hex(substr(text, 5, 2)) "." hex(substr(text, 3, 2)) "." hex(substr(text, 1, 2)) \
			":" hex(substr(text, 10))
	}

	function mpirun_rsh(table, pid) {
		if (!((pid, "MPISPAWN_MPIRUN_ID") in table)) return ""
		return "mpirun_rsh:" table[pid, "MPISPAWN_MPIRUN_HOST"] ":" table[pid, "MPISPAWN_MPIRUN_ID"] ":" table[pid, "MPISPAWN_MPIRUN_PORT"]
	}

	# The host in the name may or may not have its domain.
	function prterun(name) {
		sub(/@.*/, "", name)
		if (match(name, /\..*-/)) name = substr(name, 1, RSTART - 1) "-" substr(name, RSTART + RLENGTH)
		return name
	}

	# The run that a process starts or serves, by its command line.
	function served_run(pid) {
		if (pid in address) return address[pid]
		if (pid in is_prterun) return prterun("prterun-" host "-" pid)
		return mpirun_rsh(argument, pid)
	}

	function run_of(pid,    up) {
		if (served_run(pid) != "") return served_run(pid)
		if (mpirun_rsh(variable, pid) != "") return mpirun_rsh(variable, pid)
		if (has(pid, "OMPI_MCA_orte_hnp_uri")) return variable[pid, "OMPI_MCA_orte_hnp_uri"]
		if (has(pid, "PMIX_NAMESPACE") && variable[pid, "PMIX_NAMESPACE"] ~ /^prterun-/) return prterun(variable[pid, "PMIX_NAMESPACE"])
		for (up = parent[pid]; up in started; up = parent[up]) if (served_run(up) != "") return served_run(up)
		if (has(pid, "PMIX_NAMESPACE")) return variable[pid, "PMIX_NAMESPACE"]
		if (place[pid] == "inside" && has(pid, "SLURM_STEP_ID")) return "step:" variable[pid, "SLURM_STEP_ID"]
		# A job may have inherited the connection of the login that submitted it.
		if (place[pid] == "outside" && has(pid, "SSH_CONNECTION")) return "ssh:" variable[pid, "SSH_CONNECTION"]
		return "-"
	}

	function place_of(pid,    count, pairs, i, name) {
		if (program[pid] == "" || has(pid, "SLIPWAY_ATTACH")) return "elsewhere"
		count = split(wanted, pairs, " ")
		for (i = 1; i <= count; i++) {
			name = substr(pairs[i], 1, index(pairs[i], "=") - 1)
			if (!has(pid, name)) return i == 1 ? "outside" : "elsewhere"
			if (name "=" variable[pid, name] != pairs[i]) return "elsewhere"
		}
		return "inside"
	}

	function is_launcher(name) {
		return name ~ /^(mpirun.*|mpiexec.*|mpispawn|orted|orterun|prte|prted|prterun|hydra_.*|pmi_proxy|ssh|rsh)$/ ||
			name ~ /^(ibrun|aprun|apinit|palsd|jsrun|jsmd)$/ ||
			name ~ /^(srun|slurmstepd|res|nios|sbatchd|blaunch|lsrun|pam|TaskStarter|pbs_.*|pbsdsh|qrsh.*|qsh|sge_.*)$/
	}

	function worth_of(pid,    name) {
		name = program[pid]
		if (is_launcher(name) || name ~ /^(sh|ash|bash|dash|ksh.*|mksh|zsh.*|csh|bsd-csh|tcsh|fish|busybox|slurm_script)$/) return 0
		if (name ~ /^(cat|tee|tail|grep|sed|[gm]?awk|sleep|time|timeout|xargs|gdb|gdbserver|slipway.*)$/) return 0
		return pid in has_mpi ? 2 : 1
	}

	function read_rank(pid,    count, ranks, sizes, i) {
		count = split(rank_names, ranks, " ")
		split(size_names, sizes, " ")
		for (i = 1; i <= count; i++) {
			if (!has(pid, ranks[i]) || variable[pid, ranks[i]] !~ /^[0-9]+$/) continue
			# A batch script has a SLURM_PROCID too.
			if (i == count && !has(pid, "SLURM_STEP_ID")) return
			rank[pid] = variable[pid, ranks[i]]
			if (has(pid, sizes[i]) && variable[pid, sizes[i]] ~ /^[0-9]+$/) size[pid] = "/" variable[pid, sizes[i]]
			# The processes of one rank have the same seat.
			seat[pid] = run[pid] " " ranks[i] " " rank[pid]
			return
		}
	}

	function show_run(name) {
		if (name != "" && !(name in shown)) print "-", host, "-", "-", name, "-"
		shown[name]
	}

	# The connection of an ssh is not known if it has none over IPv4, or listens: that is a
	# ControlMaster, whose connection other jobs may share.
	function connection_of(pid,    count, inodes, i) {
		count = split(sockets[pid], inodes, " ")
		for (i = 1; i <= count; i++) if (inodes[i] in listens) return "unknown"
		for (i = 1; i <= count; i++) if (inodes[i] in connection) return connection[inodes[i]]
		return "unknown"
	}

	function show_process(pid, number) {
		print number, host, pid "@" started[pid], (place[pid] == "outside" ? "true" : "-"), run[pid], program[pid]
	}

	{
		split($0, path, /[\/:]/)
		pid = path[3]
		kind = path[4]
		text = substr($0, index($0, ":") + 1)
	}
	kind == "environ" {
		gsub(/ /, ":", text)
		set(variable, pid, text)
	}
	kind == "cmdline" {
		if (text ~ /^MPISPAWN_/) set(argument, pid, text)
		else if (text ~ /^prterun-/) address[pid] = prterun(text)
		else if (text ~ /;tcp:/) address[pid] = text
		else if (previous == "/proc/" pid "/cmdline:--control-port") address[pid] = "hydra:" text
		previous = $0
	}
	kind == "stat" {
		if (text ~ /^[0-9]+ \(prterun\) /) is_prterun[pid]
		sub(/^.*\) /, "", text)
		split(text, field, " ")
		pids[++total] = pid
		parent[pid] = field[2]
		started[pid] = field[20]
	}
	kind == "exe" {
		sub(/ \(deleted\)$/, "", text)
		sub(/.*\//, "", text)
		program[pid] = text
	}
	kind == "maps" { has_mpi[pid] }
	kind == "socket" {
		gsub(/[^0-9]/, "", text)
		sockets[pid] = sockets[pid] " " text
	}
	kind == "tcp" && split(text, field, " ") >= 10 && field[4] == "01" { connection[field[10]] = endpoint(field[2]) ":" endpoint(field[3]) }
	kind == "unix" && split(text, field, " ") >= 7 && field[4] == "00010000" { listens[field[7]] }

	END {
		for (i = 1; i <= total; i++) {
			pid = pids[i]
			place[pid] = place_of(pid)
			run[pid] = run_of(pid)
			if (place[pid] == "elsewhere" || (place[pid] == "outside" && run[pid] == "-")) continue
			if (place[pid] == "inside") show_run(served_run(pid))
			if (place[pid] == "inside" && served_run(pid) == "" && pid in sockets) show_run("ssh:" connection_of(pid))
			worth[pid] = worth_of(pid)
			if (!is_launcher(program[pid])) read_rank(pid)
		}
		# A task that only starts the ranks of another launcher is no rank itself.
		for (pid in seat) for (up = parent[pid]; up in started; up = parent[up]) {
			if (up in seat && run[up] != run[pid]) starts_others[seat[up]]
		}
		for (i = 1; i <= total; i++) {
			pid = pids[i]
			if (!(pid in seat) || seat[pid] in starts_others) continue
			up = parent[pid]
			outermost = !(up in seat && seat[up] == seat[pid] && worth[up] == worth[pid])
			score = 1 + 2 * worth[pid] + outermost
			if (score > best[seat[pid]]) {
				best[seat[pid]] = score
				chosen[seat[pid]] = pid
			}
		}
		for (key in chosen) show_process(chosen[key], rank[chosen[key]] size[chosen[key]])
		# Programs without a rank follow, and first those with MPI.
		for (level = 2; level > 0; level--) for (i = 1; i <= total; i++) {
			pid = pids[i]
			if (pid in worth && worth[pid] == level && !(pid in seat)) show_process(pid, "-")
		}
	}'
