#!/bin/sh
# Records one rank with Linux perf, and leaves its summed stacks in DATA/perf.RANK.txt.
#
#   perf.sh record DATA RANK [--thin-after=SECONDS] [--node-ranks=COUNT] [PERF-RECORD-OPTION]... -- PROGRAM [ARG]...
#   perf.sh collect DATA     converts what a killed job left
#
# As a program's parent, perf record shares its stderr, dies of USR1, and answers INT and TERM
# by killing it. So perf attaches with -p instead. It then records for as long as its own
# command runs, and starts that only when it is ready. It stops at an INT or TERM of its own.
# A killed perf leaves an unreadable perf.data, unless it wrote to its standard output.
# Without hardware counters it records cpu-clock in place of cycles. perf script takes very
# long over source lines, so addr2line is asked instead, once for each address.
# A sample for dwarf holds a copy of the stack, which packs well. gzip does that, because
# perf script keeps all that perf record -z has packed in memory. perf-thin.pl bounds how many there are.
#
# shellcheck source=definitions/builtin/foreground.sh
. "${0%/*}/foreground.sh"

# run [OPTION]... -- PROGRAM [ARG]...: waits until perf is ready.
# shellcheck disable=SC2317
run() {
	while [ "$1" != -- ]; do shift; done
	shift
	read -r _ready <"$_raw/ready" && become "$@"
	echo "perf could not record, so the program was not started:" >&2
	cat "$_raw/log" >&2
	exit 125
}

# Succeeds if this user may not sample the kernel. Newer kernels then refuse call chains that would include it.
kernel_is_hidden() {
	[ "$(id -u)" != 0 ] && [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -ge 2 ]
} 2>/dev/null

# Prints how many KB perf's buffer for each of the node's processors may have. The buffers are locked in memory.
# A user may lock perf_event_mlock_kb for each processor, which by default the node's first rank would take all of.
# Beyond that, each rank has its ulimit -l. The smallest buffer holds one sample with its stack.
# shellcheck disable=SC3045
size_buffer() {
	_size=512 _own=$(ulimit -l)
	if [ "$_own" != unlimited ] && read -r _shared </proc/sys/kernel/perf_event_mlock_kb; then
		_own=$((_own / $(getconf _NPROCESSORS_ONLN))) _shared=$((_shared / _node_ranks))
		_room=$(((_own > _shared ? _own : _shared) - $(getconf PAGESIZE) / 1024))
		while [ "$_size" -gt "$_room" ] && [ "$_size" -gt 32 ]; do _size=$((_size / 2)); done
	fi
	echo "$_size"
}

# attach [OPTION]... -- PROGRAM [ARG]...: records until the end of its input.
attach() {
	_options=true
	for _word; do
		shift
		[ "$_word" != -- ] || _options=false
		! $_options || set -- "$@" "$_word"
	done
	trap '' HUP QUIT USR1 USR2 ALRM
	_help=$(perf record -h 2>&1 </dev/null)
	case $_help in *--user-callchains*) ! kernel_is_hidden || set -- --user-callchains "$@" ;; esac
	# perf keeps a process's mappings after exec, and may then unwind the program's C library at the address of this shell's.
	case $_help in *--synth*) set -- --synth=task "$@" ;; esac
	# shellcheck disable=SC3045
	ulimit -S -l "$(ulimit -H -l)"
	set -- -m "$(size_buffer)K" "$@"
	exec perf --buildid-dir "$_raw/build-id" record -g --no-buildid-cache "$@" -o - -p "$_child" -- sh -c 'echo >&3; read -r _ || :'
}

# Outlives perf, so as to write the end of its data.
pack() {
	trap '' HUP INT QUIT TERM USR1 USR2 ALRM
	unset PERL5OPT
	exec perl "${0%/*}/perf-thin.pl" "$_thin_after"
}

unpack() { gzip -dc <"$_raw/perf.data.gz" 2>/dev/null; }

note() { printf 'note\t%s\n' "$*"; }

# Functions for awk, which has no portable way to read or write long hexadecimal numbers.
_hexadecimal='
	function number(hex, i, n) {
		for (i = 1; i <= length(hex); i++) n = 16 * n + index("0123456789abcdef", substr(hex, i, 1)) - 1
		return n
	}
	function hexadecimal(n) { return (n < 16 ? "" : hexadecimal(int(n / 16))) substr("0123456789abcdef", n % 16 + 1, 1) }'

# Sums the samples, and prints the stacks. It writes "ID OBJECT PLACE NAME" to the file $functions, where PLACE
# is where in its page a function starts, which tells static ones of one name apart. Outside the system's libraries
# a frame is an address, and "ID FUNCTION-ID OFFSET" goes to the file $addresses. The file $steps gets each event's
# mean period, weighted by period, which says how much of a sum may be chance.
sum_stacks() {
	functions=$_work/functions addresses=$_work/addresses steps=$_work/steps awk "$_hexadecimal"'
		function low(hex) { return number(substr("000" hex, length(hex) + 1)) }
		function frame(text, is_caller, address, name, object, offset, place, key) {
			if ((text, is_caller) in frames) return frames[text, is_caller]
			name = text
			sub(/^[ \t]+/, "", name)
			address = substr(name, 1, index(name, " ") - 1)
			name = substr(name, length(address) + 2)
			if (match(name, / \([\/[].*\)$/)) {
				object = substr(name, RSTART + 2, RLENGTH - 3)
				name = substr(name, 1, RSTART - 1)
			}
			if (match(name, /\+0x[0-9a-f]+$/)) {
				offset = number(substr(name, RSTART + 3))
				place = (low(address) - offset % 4096 + 4096) % 4096
				name = substr(name, 1, RSTART - 1)
			}
			gsub(/\t/, " ", object)
			key = object "\t" place "\t" (name == "" ? "[unknown]" : name)
			if (!(key in ids)) print (ids[key] = ++count) "\t" key >ENVIRON["functions"]
			if (place == "" || object !~ /^\// || object ~ /^(\/usr)?\/lib(64)?\//) return frames[text, is_caller] = ids[key]
			# The address that a call returns to may be on the next line.
			print ++count "\t" ids[key] "\t" (is_caller && offset > 0 ? offset - 1 : offset) >ENVIRON["addresses"]
			return frames[text, is_caller] = count
		}
		function flush() {
			if (sample != "") {
				sums[sample "\t" substr(stack, 2)] += period
				periods[event] += period
				squares[event] += period * period
			}
			sample = stack = called = ""
		}
		/^\t/ {
			stack = stack " " frame($0, called)
			# The kernel interrupts a function, rather than being called by it.
			called = ($1 !~ /^ffff............$/)
			next
		}
		{ flush() }
		$1 ~ /^[0-9]+$/ && $3 ~ /:$/ {
			event = substr($3, 1, length($3) - 1)
			sample = $1 "\t" event
			period = $2
			if (NF > 3) stack = " " frame(substr($0, index($0, $3) + length($3)), 0)
		}
		END {
			flush()
			for (event in periods) if (periods[event] > 0) printf "step\t%s\t%.0f\n", event, squares[event] / periods[event] >ENVIRON["steps"]
			for (key in sums) {
				split(key, part, "\t")
				printf "stack\t%s\t%s\t%.0f\t%s\n", part[1], part[2], sums[key], part[3]
			}
		}'
}

# Prints "ID FILE LINE" for the functions and addresses of one object, and then "NAME FILE LINE"
# for each function that is inlined there, the outermost first. Each address is asked twice, and the later
# answer counts: at first, addr2line gives an inlined function without a mangled name the name of its caller.
locate() {
	nm --defined-only "$1" 2>/dev/null | object=$1 functions=$_work/functions addresses=$_work/addresses awk "$_hexadecimal"'
		BEGIN {
			while ((getline line <ENVIRON["functions"]) > 0)
				if (split(line, part, "\t") == 4 && part[2] == ENVIRON["object"]) wanted[part[4], sprintf("%03x", part[3])] = part[1]
		}
		{ key = $3 SUBSEP substr($1, length($1) - 2) }
		key in wanted { print wanted[key], $1; start[wanted[key]] = number($1); delete wanted[key] }
		END { while ((getline <ENVIRON["addresses"]) > 0) if ($2 in start) print $1, hexadecimal(start[$2] + $3) }' |
		awk '{ print; print }' >"$_work/asked"
	[ -s "$_work/asked" ] || return 0
	cut -d ' ' -f 2 "$_work/asked" | addr2line -a -f -i -C -e "$1" | asked=$_work/asked awk '
		function flush() { if (levels != "") print id substr(levels, index(levels, "\t")) }
		/^0x[0-9a-f]+$/ { flush(); getline id <ENVIRON["asked"]; id += 0; levels = ""; next }
		{
			name = $0
			getline
			sub(/ \(discriminator [0-9]+\)$/, "")
			gsub(/\t/, " ")
			place = match($0, /:[1-9][0-9]*$/) ? substr($0, 1, RSTART - 1) "\t" substr($0, RSTART + 1) : "\t0"
			levels = name "\t" place (levels == "" ? "" : "\t" levels)
		}
		END { flush() }'
}

# Prints the functions, the addresses and the stacks. Of the addresses on one line, it keeps only the first.
describe_stacks() {
	cut -f 2 "$_work/functions" | sort -u | while IFS= read -r _object; do
		[ ! -f "$_object" ] || locate "$_object"
	done >"$_work/places"
	cut -f 4 "$_work/functions" | if command -v c++filt >/dev/null; then c++filt; else cat; fi |
		paste "$_work/functions" - | work=$_work awk -F '\t' -v OFS='\t' '
			BEGIN {
				while ((getline <(ENVIRON["work"] "/places")) > 0) {
					place[$1] = $2 OFS $3
					levels[$1] = substr($0, length($1) + 2)
				}
			}
			{ print "function", $1, $2, ($1 in place ? place[$1] : OFS 0), $5; kept[$1] = $1 }
			END {
				while ((getline <(ENVIRON["work"] "/addresses")) > 0) {
					kept[$1] = $2
					if (!($1 in levels) || levels[$1] == OFS 0) continue
					key = $2 OFS levels[$1]
					if (!(key in first)) print "address", (first[key] = $1), key
					kept[$1] = first[key]
				}
				while ((getline <(ENVIRON["work"] "/stacks")) > 0) {
					stack = ""
					depth = split($5, ids, " ")
					for (i = 1; i <= depth; i++) stack = stack (i > 1 ? " " : "") kept[ids[i]]
					sums[$2 OFS $3 OFS stack] += $4
				}
				for (key in sums) {
					split(key, part, OFS)
					printf "stack\t%s\t%s\t%.0f\t%s\n", part[1], part[2], sums[key], part[3]
				}
			}'
}

# Prints the events in the order of recording, as often as each was recorded, and also those without
# samples. perf evlist spells them otherwise than perf script: "cpu-clock:uH" for "cpu-clock/freq=99/u".
list_events() {
	unpack | perf evlist -i - 2>/dev/null | stacks=$_work/stacks awk -F '\t' '
		function key(name, modifiers) {
			sub(/\/[^\/]*=[^\/]*\//, ":", name)
			if (!match(name, /:[ukhIGHpPSDWebR]*$/)) return name
			modifiers = substr(name, RSTART)
			gsub(/[^uk]/, "", modifiers)
			return substr(name, 1, RSTART - 1) modifiers
		}
		!/^(#|dummy|$)/ { recorded[++count] = $0; known[key($0)] }
		END {
			while ((getline <ENVIRON["stacks"]) > 0) if (!($3 in sampled)) {
				sampled[$3]
				if (key($3) in named || !(key($3) in known)) unsure = 1
				named[key($3)] = $3
			}
			if (unsure) for (name in sampled) print "event\t" name
			else for (i = 1; i <= count; i++) print "event\t" (key(recorded[i]) in named ? named[key(recorded[i])] : recorded[i])
		}'
}

summarize() {
	echo '# slipway perf 1'
	for _pid in "$_raw"/pid.*; do [ ! -e "$_pid" ] || printf 'process\t%s\n' "${_pid##*.}"; done
	! read -r _elapsed 2>/dev/null <"$_data/elapsed.${_raw##*/}" || printf 'elapsed\t%s\n' "$_elapsed"
	[ -z "$1" ] || note "$1"
	command -v addr2line >/dev/null || note "there are no source lines, because binutils is not installed on the node"
	: >"$_work/functions"
	: >"$_work/addresses"
	: >"$_work/steps"
	{
		unpack | perf --buildid-dir "$_raw/build-id" script -i - -F tid,period,event,ip,sym,symoff,dso --no-demangle --no-inline ||
			: >"$_work/failed"
	} 2>"$_work/log" | sum_stacks >"$_work/stacks" || return
	! grep -qi 'lost' "$_work/log" || note "perf lost samples; record at a lower frequency"
	if [ -e "$_work/failed" ]; then
		note "perf script could not read all of the data: $(tail -n 1 "$_work/log")"
	elif [ ! -s "$_work/stacks" ]; then
		note "perf took no sample; the program ran too briefly, or the events never happened"
	fi
	list_events && cat "$_work/steps" && describe_stacks && echo end
}

# convert NOTE: turns $_raw into $_text. The node and the login node may both be at it.
# The samples are large, so they are kept only if perf script could not read them.
convert() (
	_work=$_raw/work.$(uname -n).$$
	export LC_ALL=C
	mkdir -p "$_work" && summarize "$1" >"$_work/text" && { [ -e "$_text" ] || mv -f "$_work/text" "$_text"; }
	_status=$?
	[ "$_status" != 0 ] || [ -e "$_work/failed" ] || rm -f "$_raw/perf.data.gz"
	rm -rf "$_work"
	exit "$_status"
)

usage() {
	echo "usage: perf.sh record DATA RANK [OPTION]... -- PROGRAM [ARG]..., or perf.sh collect DATA" >&2
	exit 2
}

[ -d "${2-}" ] || usage
case $2 in /*) _data=$2 ;; *) _data=$PWD/$2 ;; esac

if [ "$1" = collect ]; then
	_status=0
	for _raw in "$_data"/raw/*; do
		_text=$_data/perf.${_raw##*/}.txt
		if [ ! -s "$_raw/perf.data.gz" ] || [ -e "$_text" ]; then continue; fi
		if ! command -v perf >/dev/null; then
			echo "perf is not installed on $(uname -n), so the data of killed ranks in $_data/raw stays unread" >&2
			exit 1
		fi
		if [ -e "$_raw/note" ]; then
			convert "$(cat "$_raw/note")"
		else
			convert "the rank was killed while perf recorded, so its last samples are lost"
		fi || _status=1
	done
	exit "$_status"
fi

[ "$1" = record ] || usage
case ${3-} in '' | *[!0-9]*) usage ;; esac
_raw=$_data/raw/$3 _text=$_data/perf.$3.txt
shift 3
_thin_after=10 _node_ranks=1
case ${1-} in --thin-after=*) _thin_after=${1#*=} && shift ;; esac
case ${1-} in --node-ranks=*) _node_ranks=${1#*=} && shift ;; esac
_program=0
for _word; do
	[ "$_program" = 0 ] && [ "$_word" != -- ] || _program=$((_program + 1))
done
[ "$_program" -ge 2 ] || usage
for _needed in perl gzip; do
	command -v "$_needed" >/dev/null && continue
	echo "perf's samples need $_needed, which is not found on $(uname -n), so the program was not started" >&2
	exit 125
done
# A requeued job comes here again.
rm -rf "$_raw" "$_text" && mkdir -p "$_raw" && mkfifo "$_raw/ready" "$_raw/running" "$_raw/samples" || exit

start "$@"
(pack) <"$_raw/samples" >"$_raw/perf.data.gz" &
_packer=$!
(attach "$@") >"$_raw/samples" 2>"$_raw/log" <"$_raw/running" 3>"$_raw/ready" &
_perf=$!
# perf's input ends when this shell lets go of it, or is killed.
exec 3<>"$_raw/running"
await

# If the program's process died before it waited for perf, opening "ready" frees perf.
exec 4<>"$_raw/ready" 3>&-
wait "$_perf"
_recorded=$?
wait "$_packer"
_note=''
if [ -n "$_signal" ]; then
	_note="the program died of SIG$_signal, so this is a profile of its start"
elif [ "$_signalled" = INT ] || [ "$_signalled" = TERM ]; then
	_note="the rank got SIG$_signalled, at which perf may have stopped recording"
elif [ "$_recorded" != 0 ] && [ "$_recorded" != 143 ]; then
	# 143 is how perf ends when the program does so before perf's own command.
	_note="perf record ended with status $_recorded, so samples may be missing: $(grep -v '^\[' "$_raw/log" | head -n 3 | tr '\n' ' ')"
fi
printf '%s' "$_note" >"$_raw/note"
convert "$_note"
leave
