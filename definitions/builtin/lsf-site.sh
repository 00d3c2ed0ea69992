#!/bin/sh
# Prints how a site counts memory and GPUs, as lines ATTRIBUTE=VALUE. It prints nothing where the default is right.
#
#   lsf-site.sh [-u UNIT] [-d UNIT_IF_UNSET] [-g GPU_RESOURCE] [-m]
#
# -u is the manager's memoryUnit, and -d what LSF takes without LSF_UNIT_FOR_LIMITS. -m says that the job asks for
# memory. LSF would take a bare number in its own unit, and kill the job or never start it, so a unit that is wrong or
# unknown is then an error.
claimed='' fallback=none gpuResource='' hasMemory=''
while getopts u:d:g:m option; do
	case $option in
	u) claimed=$OPTARG ;;
	d) fallback=$OPTARG ;;
	g) gpuResource=$OPTARG ;;
	m) hasMemory=yes ;;
	*) exit 2 ;;
	esac
done

# configuration FILE prints a file of LSF's with those that it includes, and without comments. It fails if one is absent.
configuration() {
	awk '
		function show(file, depth,    line, status, quoted) {
			while (depth < 8 && (status = (getline line <file)) > 0) {
				if (toupper(line) ~ /^[# \t]*INCLUDE[ \t]*"/) {
					split(line, quoted, "\"")
					show(quoted[2], depth + 1)
				} else {
					sub(/#.*|\r$/, "", line)
					print line
				}
			}
			if (status < 0) absent = 1
			close(file)
		}
		BEGIN { show(ARGV[1], 0); exit absent }' "$1"
}

# setting NAME prints a parameter of lsf.conf. A variable of that name wins over the file.
setting() {
	printenv "$1" || printf '%s\n' "$settings" | sed -n "s/^[[:space:]]*$1[[:space:]]*=//p" | tail -n 1 |
		sed 's/^[[:space:]"]*//; s/[[:space:]"]*$//'
}

# choice NAME is setting in capitals.
choice() { setting "$1" | tr '[:lower:]' '[:upper:]'; }

file=${LSF_ENVDIR:-/etc}/lsf.conf
isRead=yes
settings=$(configuration "$file") || isRead=''

# lsid names the fix pack.
identity=$(lsid) || exit
banner=$(printf '%s\n' "$identity" | grep -iE 'LSF|lava' | head -n 1)
version=$(printf '%s\n' "$banner" | sed -n 's/^[^0-9]*\([0-9][0-9]*\(\.[0-9][0-9]*\)*\).*/\1/p')
case $version in
'' | ? | ?.* | 10.1 | 10.1.0) fixPack=0 ;;
10.1.0.*) fixPack=${version#10.1.0.} ;;
*) fixPack=99 ;;
esac
echo "lsfVersion=${version:-0}"

# Fix pack 2 brought unit suffixes.
if [ -n "$hasMemory" ] && [ "$fixPack" -lt 2 ]; then
	unit=$(choice LSF_UNIT_FOR_LIMITS | sed -n 's/^\([KMGTPE]\).*/\1B/p')
	case $banner in
	[Oo]pen[Ll]ava* | volclava*\ 1.*) unit=none ;;
	volclava*) [ "${unit:-KB}" != KB ] || unit=MB ;;
	*) [ -z "$isRead" ] || unit=${unit:-$fallback} ;;
	esac
	if [ -z "$unit$claimed" ]; then
		echo "the manager's attribute memoryUnit is needed, since $file or a file that it includes cannot be read" >&2
		exit 1
	fi
	if [ -n "$unit" ] && [ "${claimed:-$unit}" != "$unit" ]; then
		echo "the manager's attribute memoryUnit is $claimed, but by $file it must be $unit" >&2
		exit 1
	fi
	echo "memoryUnit=${unit:-$claimed}"
fi

# What -M binds. A cgroup makes LSF ignore the other two parameters.
case $(choice LSB_RESOURCE_ENFORCE):$(choice LSB_JOB_MEMLIMIT):$(choice LSB_MEMLIMIT_ENFORCE) in
*MEMORY*:*:*) echo memoryLimitPer=slot ;;
*:Y:* | *::Y) echo memoryLimitPer=job ;;
esac

# Fix pack 3 brought -gpu, and 13 made it the default. A site that has it refuses the older resources.
case $(choice LSB_GPU_NEW_SYNTAX) in
Y | EXTEND) since=3 ;;
'') since=13 ;;
*) since=100 ;;
esac
if [ "$fixPack" -ge "$since" ]; then
	gpuResource=ngpus_physical
	echo gpuResource=-gpu
elif [ "$gpuResource" = -gpu ]; then
	gpuResource=ngpus_excl_p
	echo "gpuResource=$gpuResource"
fi

# From fix pack 9 on, a job itself says that an amount is for each host.
[ "$fixPack" -lt 9 ] || exit 0

# The method in the section ReservationUsage wins over lsb.params. OpenLava's bparams has only -l.
parameters=$(bparams -a 2>/dev/null || bparams -l) || exit
method=PER_HOST
if printf '%s\n' "$parameters" | grep -qiE 'RESOURCE_RESERVE_PER_(TASK|SLOT) *= *Y'; then
	method=PER_TASK
fi
cluster=$(printf '%s\n' "$identity" | sed -n 's/^My cluster name is //p')
usage=$(configuration "$(setting LSB_CONFDIR)/$cluster/configdir/lsb.resources" |
	awk 'tolower($0) ~ /^[ \t]*(begin|end)[ \t]+reservationusage/ { within = !within } within')

# isPerSlot RESOURCE
isPerSlot() {
	own=$(printf '%s\n' "$usage" | awk -v resource="$1" '$1 == resource && $2 != "-" { print toupper($2) }')
	[ "${own:-$method}" = PER_TASK ] || [ "$own" = PER_SLOT ]
}
if isPerSlot mem; then echo memoryPer=slot; fi
if isPerSlot "$gpuResource"; then echo gpusPer=slot; fi
