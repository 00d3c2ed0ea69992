# Prints "NAME CORES USED GPUS FREE_GPUS QUEUES STATES @ LOAD MEMORY MEMORY_IN_USE" for each host that has a queue.
# STATES has the letters of each of its queues, with + for none, and a dash is a value that is not known.
#
# The input is qhost -xml -q -F, and then qconf -se for the hosts that have the resource `gpu`.
{
	split($0, quoted, "'")
	value = $0
	sub(/^[^>]*>/, "", value); sub(/<.*/, "", value)
}
/<host / { host = hosts[++count] = quoted[2] }
/<hostvalue name='num_proc'/ { processors[host] = value + 0 }
/<hostvalue / { measured[host, quoted[2]] = value }
/<resourcevalue / && quoted[4] ~ /^h/ { free[host] = value + 0 }
/<queue / { queues[host] = queues[host] "," quoted[2] }
/<queuevalue .*name='slots_used'/ { used[host] += value }
/<queuevalue .*name='slots'/ { slots[host] += value; largest[host] = most(largest[host] + 0, value + 0) }
/<queuevalue .*name='state_string'/ { states[host] = states[host] "," (value == "" ? "+" : value) }

$1 == "hostname" { host = $2 }
$1 == "complex_values" || continued {
	continued = /\\$/
	if (match($0, "[ ,]" gpu "=[0-9]+")) total[host] = substr($0, RSTART + length(gpu) + 2) + 0
}

function most(a, b) { return a > b ? a : b }

function measure(name) { return (host, name) in measured ? measured[host, name] : "-" }

# Queues usually share a host's cores, so their slots add up only as far as those go.
END {
	for (i = 1; i <= count; i++) if ((host = hosts[i]) in queues) {
		cores = most(most(largest[host], used[host]), slots[host] < processors[host] ? slots[host] : processors[host])
		print host, cores + 0, used[host] + 0, (host in total ? total[host] " " free[host] : "- -"), substr(queues[host], 2), substr(states[host], 2),
			"@", measure("load_avg"), measure("mem_total"), measure("mem_used")
	}
}
