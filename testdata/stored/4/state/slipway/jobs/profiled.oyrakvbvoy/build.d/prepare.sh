#!/bin/sh
slipway_nl='
'
folder=Debug__gprof signature=71dbfd2f2c311ca637659ab5 plain=false memo='{}'
fail() {
	printf 'slipway: error: %s\n' "$1" >&2
	exit 1
}
put() {
	{ printf %s "$2" >"$state_dir/$1" && chmod u+x "$state_dir/$1"; } || exit
}
is_build='[ -d "$0/.slipway" ] || { [ -f "$0/CMakeCache.txt" ] && [ ! -f "$0/CMakeLists.txt" ]; }'
print_edited='for path; do
	[ -f "$0/$path" ] || continue
	if [ "${path##*/}" = Makefile ] && [ -d "${path%/*}/CMakeFiles" ]; then continue; fi
	cmp -s "$path" "$0/$path" || echo edited
done'
edited() {
	[ -f "$state_dir/scanned" ] || return
	[ -n "$(find . -type d \( -name '.?*' -o -name CMakeFiles -o -exec sh -c "$is_build" {} \; \) -prune -o \
		-type f -cnewer "$state_dir/scanned" \( "$@" \) -exec sh -c "$print_edited" "./$folder" {} + 2>/dev/null)" ]
}
needs_cleaning() {
	edited -name '*[mM]akefile*' -o -name '*.mk' -o -name '[mM]ake.*' -o \
		-name '*.a' -o -name '*.so' -o -name '*.so.*' -o -name '*.dylib' -o -name '*.mod' -o -name '*.smod' || {
		edited -name '*.[hH]' -o -name '*.h[px][px]' -o -name '*.hh' -o -name '*.cuh' -o -name '*.in[cl]' -o -name '*.[it]pp' &&
			[ -z "$(find "./$folder" -name '*.d' -o -name '*.Po' -o -name .ninja_deps -o -name CMakeFiles | head -n 1)" ]
	}
}
state_dir=./$folder/.slipway
case $plain:$PWD in
true:*[!A-Za-z0-9/._+@,=-]*) fail "this tool's compilers cannot be told of a file in $PWD; work in a folder with a plain name" ;;
*:*:*) fail "a folder with a colon in its name cannot be in PATH; work in another than $PWD" ;;
esac
if [ -d "$state_dir" ] && [ ! -L "./$folder" ]; then
	if [ "$(cat "$state_dir/signature" 2>/dev/null)" != "$signature" ] || needs_cleaning; then
		rm -rf "./$folder" || exit
	fi
elif [ -e "./$folder" ] && ! rmdir "./$folder" 2>/dev/null; then
	fail "$PWD/$folder was not made by Slipway, and is left alone; move it away"
fi
mkdir -p "$state_dir/files" || exit
put signature "$signature"
rm -f "$state_dir/built"
echo '*' >"./$folder/.gitignore"
true >"$state_dir/scanning"
[ ! -f "$state_dir/sources" ] || xargs -0 sh -c '
	for path; do [ -e "$path" ] || [ -L "$path" ] || rm -f "$0/$path"; done' "./$folder" <"$state_dir/sources"
mach_o=$(printf '\317\372\355\376')
is_program() {
	[ -x "$1" ] || return
	IFS= read -r start <"$1"
	case $start in ?ELF* | "$mach_o"*) return 0 ;; esac
	return 1
}
physical=$(pwd -P)
copy_link() {
	target=$(readlink "$1") above=${1%/*}
	while [ "${target#../}" != "$target" ] && [ "$above" != . ]; do
		target=${target#../} above=${above%/*}
	done
	rm -rf "./${folder:?}/$1"
	case $target in
	.. | ../*) ln -s "$PWD/$target" "./$folder/$1" ;;
	"$PWD"/*) ln -s "$PWD/$folder/${target#"$PWD"/}" "./$folder/$1" ;;
	"$physical"/*) ln -s "$PWD/$folder/${target#"$physical"/}" "./$folder/$1" ;;
	*) cp -P "$1" "./$folder/$1" ;;
	esac
}
walk() {
	[ ! -f "$1/CMakeCache.txt" ] || {
		printf '%s\n' "$1" >&5
		[ -f "$1/CMakeLists.txt" ] || return 0
	}
	for path in "$1"/* "$1"/.[!.]*; do
		name=${path##*/}
		[ $((count += 1)) -le 100000 ] ||
			fail "$PWD holds over 100,000 files, which are too many to copy; give a cwd with just the sources"
		if [ -L "$path" ]; then
			copy_link "$path" || exit
			printf '%s\0' "$path" >&3
		elif [ -d "$path" ]; then
			case $name in .deps) ;; .* | CMakeFiles) continue ;; esac
			[ ! -d "$path/.slipway" ] || continue
			[ ! -L "./$folder/$path" ] || rm -f "./$folder/$path"
			[ -d "./$folder/$path" ] || mkdir "./$folder/$path" || exit
			walk "$path"
		elif [ -f "$path" ] && [ -r "$path" ]; then
			case $name in
			*.o | *.obj | *.lo | *.gch | *.pch | .gitignore) continue ;;
			Makefile | build.ninja | CMakeCache.txt | cmake_install.cmake) [ ! -d "$1/CMakeFiles" ] || continue ;;
			*.so | *.so.*) ;;
			*) ! is_program "$path" || continue ;;
			esac
			printf '%s\0' "$path" >&3
			[ -e "./$folder/$path" ] || printf '%s\0' "$path" >&4
		fi
	done
}
copy() {
	xargs -0 sh -c '
		[ $# -gt 1 ] || exit 0
		to=$0 extract=$1
		shift
		product() { find "$@" \( -name "*.a" -o -name "*.so" -o -name "*.so.*" -o -name "*.dylib" -o -name "*.mod" -o -name "*.smod" \) -print0; }
		find "$@" -size +8192 ! -name "*.a" ! -name "*.so*" ! -name "*.dylib" ! -name "*mod" \
			! -name "*.[chfF]" ! -name "*.[ch]pp" ! -name "*.cc" ! -name "*.[fF]90" ! -name "*.inc" \
			\( -size +524288 -o ! -exec sh -c "grep -qF -e \"\${1##*/}\" \"\$0\"" "$to/.slipway/rules" {} \; \) \
			-exec sh -c "for path; do ln -sf \"\$PWD/\${path#./}\" \"\$0/\$path\"; done" "$to" {} + \
			-o -print0 | tar -cf - --null -T - | (cd "$to" && tar "$extract" -) || exit 255
		product "$@" | (cd "$to" && xargs -0 sh -c "[ \$# = 0 ] || touch -t 198001020000 \"\$@\"" sh)
	' "./$folder" "$1"
}
count=0
walk . 3>"$state_dir/sources" 4>"$state_dir/lacking" 5>"$state_dir/configured"
put rules "$memo"
xargs -0 sh -c '[ $# = 0 ] || find "$@" -prune -type f \( -name "*[mM]akefile*" -o -name "*.mk" -o -name CMakeLists.txt \) -print0' sh \
	<"$state_dir/sources" | xargs -0 cat /dev/null >>"$state_dir/rules"
if [ -f "$state_dir/scanned" ]; then
	xargs -0 sh -c '[ $# = 0 ] || find "$@" -prune -type f -cnewer "$0" -print0' "$state_dir/scanned" <"$state_dir/sources" |
		copy -xmpf || exit
fi
copy -xpf <"$state_dir/lacking" || exit
mv -f "$state_dir/scanning" "$state_dir/scanned"
put compiler '#!/bin/sh
slipway_nl='"'"'
'"'"'
plain=false replaced=false
as_c() { run "$real" "$@"; }
as_cxx() { run "$real" "$@"; }
as_fortran() { run "$real" "$@"; }
to_compile() { "as_$language"  "$@" -g -pg; }
to_link() { "as_$language" -pg "$@" ; }
to_both() { "as_$language" -pg "$@" -g -pg; }
check_flag() {
	case $1 in
	'"'"''"'"'-fomit-frame-pointer) refuse "$1" '"'"'cannot be combined with the -pg that gprof needs'"'"' ;;
	'"'"''"'"'-s) refuse "$1" '"'"'removes the names that gprof reads'"'"' ;;
	'"'"''"'"'-fopenmp) warn "$1" '"'"'is for threads; if there are several, gprof cannot tell them apart, and miscounts their calls'"'"' ;;
	'"'"''"'"'-qopenmp) warn "$1" '"'"'is for threads; if there are several, gprof cannot tell them apart, and miscounts their calls'"'"' ;;
	'"'"''"'"'-fiopenmp) warn "$1" '"'"'is for threads; if there are several, gprof cannot tell them apart, and miscounts their calls'"'"' ;;
	'"'"''"'"'-openmp) warn "$1" '"'"'is for threads; if there are several, gprof cannot tell them apart, and miscounts their calls'"'"' ;;
	'"'"''"'"'-mp) warn "$1" '"'"'is for threads; if there are several, gprof cannot tell them apart, and miscounts their calls'"'"' ;;
	'"'"''"'"'-pthread) warn "$1" '"'"'is for threads; if there are several, gprof cannot tell them apart, and miscounts their calls'"'"' ;;
	'"'"''"'"'-lpthread) warn "$1" '"'"'is for threads; if there are several, gprof cannot tell them apart, and miscounts their calls'"'"' ;;
	esac
}
state_dir=${0%/*}/..
read -r language real <"$state_dir/real/${0##*/}" || exit
PATH=${SLIPWAY_PLAIN_PATH:-$PATH}
warn() {
	printf '"'"'slipway: warning: %s %s\n'"'"' "$1" "$2" >&2
	printf '"'"'%s %s\n'"'"' "$1" "$2" >>"$state_dir/warnings"
}
refuse() {
	printf '"'"'slipway: error: %s %s\n'"'"' "$1" "$2" >&2
	exit 1
}
run() {
	line=
	for word; do
		case $word in
		'"'"''"'"' | *[!A-Za-z0-9/._+@,=:%-]*) word="'"'"'$(printf '"'"'%s\n'"'"' "$word" | sed "s/'"'"'/'"'"'\\\\'"'"''"'"'/g")'"'"'" ;;
		esac
		line="$line $word"
	done
	printf '"'"'%s\n'"'"' "${line# }" >>"$state_dir/commands"
	printf '"'"'+%s\n'"'"' "$line" >&2
	exec "$@"
}
is_source() {
	case $1 in -*) ;; *.[cCfFsS] | *.cc | *.c[px+][px+] | *.[fF][0-9][0-9] | *.for | *.ftn | *.fpp) return 0 ;; esac
	return 1
}
case $language:$PWD in none:* | */CMakeFiles/*) exec "$real" "$@" ;; esac
sources='"'"''"'"' objects='"'"''"'"' compiles='"'"''"'"' output='"'"''"'"' target=.
for word; do
	case $output$word in
	-E | -M | -MM | -show* | --showme* | -compile[_-]info | -link[_-]info | conftest*) exec "$real" "$@" ;;
	-c | -S) compiles=1 ;;
	-o) output=next: && continue ;;
	next:*) target=$(dirname -- "$word") ;;
	-*) ;;
	*.o | *.obj | *.a | *.so | @*) objects=1 ;;
	*) ! is_source "$word" || sources=1 ;;
	esac
	output=
done
[ -n "$sources$objects" ] || exec "$real" "$@"
mirror=$(cd -P "$state_dir/.." && pwd)
target=$(CDPATH='"'"''"'"' cd -P -- "$target" 2>/dev/null && pwd) || target=$mirror
refuse_outside() {
	advice='"'"'use relative paths that stay within cwd'"'"'
	refuse "$target" "is outside $mirror, and a build for the tool must not write over the ordinary one; $advice"
}
case $target/ in
"$mirror"/*) ;;
"${mirror%/*}"/*) refuse_outside ;;
/dev/* | /tmp/* | /var/tmp/* | /private/* | "${TMPDIR:-/tmp}"/*) ;;
*) refuse_outside ;;
esac
for word; do
	shift
	check_flag "$word"
	if [ "$replaced:$compiles" = true: ] && is_source "$word"; then
		name=${word##*/}
		rm -f "./${name%.*}.o"
	fi
	case $plain:$word in
	true:*[\ \	\"\'"'"'\\\`\;\&\|\<\>\$\(\)\#\*\?]* | true:*"$slipway_nl"*)
		case $word in
		-*) ;;
		*) refuse "$word" "has a character that this tool'"'"'s compilers misread; use files and folders with plain names" ;;
		esac
		file=.slipway-option-$(printf %s "$word" | cksum | tr -d '"'"' \t'"'"')
		escaped=$(printf '"'"'%s\n'"'"' "$word" | sed '"'"'s/["\\]/\\&/g'"'"')
		{ printf '"'"'"%s"\n'"'"' "$escaped" >"$file.$$" && mv -f "$file.$$" "$file"; } || exit
		word=@$file
		;;
	esac
	set -- "$@" "$word"
done
case $compiles:$sources in
1:*) to_compile "$@" ;;
:1) to_both "$@" ;;
*) to_link "$@" ;;
esac
'
put enter '#!/bin/sh
state_dir=$PWD/.slipway
rm -rf "${state_dir:?}/bin" "$state_dir/real"
mkdir "$state_dir/bin" "$state_dir/real" || exit
wrap() {
	language=$1
	shift
	for name; do
		real=$(command -v "$name") || continue
		printf '"'"'%s %s\n'"'"' "$language" "$real" >"$state_dir/real/${name##*/}"
		[ -L "$state_dir/bin/${name##*/}" ] || ln -s ../compiler "$state_dir/bin/${name##*/}" || exit
	done
}
wrap c cc gcc clang icc icx pgcc nvc xlc c89 c99 mpicc mpiicc mpiicx mpicc.mpich mpicc.openmpi h5cc h5pcc
wrap cxx c++ g++ clang++ CC aCC icpc icpx pgc++ nvc++ xlC \
	mpicxx mpic++ mpiCC mpiicpc mpiicpx mpicxx.mpich mpicxx.openmpi mpic++.openmpi
wrap fortran f77 f90 f95 ftn gfortran flang ifort ifx pgf90 pgfortran nvfortran xlf xlf90 \
	mpif77 mpif90 mpifort mpiifort mpiifx mpif90.mpich mpif90.openmpi mpifort.mpich mpifort.openmpi h5fc h5pfc
wrap none nvcc hipcc
for variable in c:CC:cc cxx:CXX:c++ fortran:FC: fortran:F77: fortran:F90: c:MPICC: cxx:MPICXX: fortran:MPIFC:; do
	language=${variable%%:*} default=${variable##*:} variable=${variable#*:}
	variable=${variable%:*}
	value=$(printenv "$variable") || value=$default
	first=${value%% *}
	{ [ -n "$first" ] && command -v "$first" >/dev/null; } || continue
	case $first in *ccache) continue ;; esac
	wrap "$language" "$first"
	export "$variable=${first##*/}${value#"$first"}"
done
export SLIPWAY_PLAIN_PATH="$PATH" PATH="$state_dir/bin:$PATH"
configure() {
	top=$(cd -P .. && pwd) binary=$1 cache=../$1/CMakeCache.txt source=
	set --
	while IFS= read -r entry; do
		case $entry in
		CMAKE_HOME_DIRECTORY:*) source=$(cd -P "${entry#*=}" && pwd) ;;
		CMAKE_GENERATOR:*) set -- "$@" -G "${entry#*=}" ;;
		CMAKE_BUILD_TYPE:* | CMAKE_PREFIX_PATH:* | CMAKE_*_FLAGS:STRING=?*) set -- "$@" "-D$entry" ;;
		[!A-Za-z]* | CMAKE_* | MPI*) ;;
		*:BOOL=* | *:STRING=* | *:UNINITIALIZED=* | *_ROOT:PATH=/*) set -- "$@" "-D$entry" ;;
		esac
	done <"$cache"
	case $source/ in "$top"/*) cmake -S ".${source#"$top"}" -B "$binary" "$@" </dev/null ;; esac
}
while IFS= read -r binary; do
	case ". $*" in *"${binary#./}"*) [ -f "$binary/CMakeCache.txt" ] || configure "$binary" || exit ;; esac
done <"$state_dir/configured"
"$@" || exit
list() {
	find . -type d \( -name .slipway -o -path '"'"'*/CMakeFiles/*'"'"' ! -path '"'"'*.dir'"'"' ! -path '"'"'*.dir/*'"'"' \) -prune -o \
		-type f "$@"
}
list \( -name '"'"'*.so'"'"' -o -name '"'"'*.so.*'"'"' \) -mtime -10000 -print | sed '"'"'s,/[^/]*$,,'"'"' | sort -u >"$state_dir/libraries"
list \( -name '"'"'*.o'"'"' -o -mtime +10000 \( -name '"'"'*.a'"'"' -o -name '"'"'*.so'"'"' -o -name '"'"'*.so.*'"'"' \) \) -print |
	commands=$state_dir/commands awk '"'"'
	function stem(path) { sub(/.*\//, "", path); sub(/\.[^.]*$/, "", path); return path }
	function last(path) { gsub(/\047/, "", path); sub(/.*[\/ ]/, "", path); return path }
	BEGIN {
		while ((getline <ENVIRON["commands"]) > 0) for (i = 1; i <= NF; i++) {
			word = last($i)
			if (word ~ /^-l/) linked["lib" substr(word, 3)]
			else if (word ~ /\.(a|so|so\..*)$/) linked[stem(word)]
			else if (word !~ /\.o$/ || $(i - 1) == "-o") made[stem(word)]
		}
	}
	/\.o$/ ? !(stem(last($0)) in made) : stem(last($0)) in linked { print substr($0, 3) }'"'"' | sort >"$state_dir/foreign"
list -mtime -10000 \( -perm -100 -o -name '"'"'*.so'"'"' -o -name '"'"'*.so.*'"'"' \) -exec cksum {} + | sort | cksum >"$state_dir/built"
touch -r "$state_dir/scanned" "$state_dir/built"
'
put files/foreground.sh '#!/bin/sh
# For a wrapper that has work to do after its program: runs the program as if it were the
# wrapper'"'"'s own process, with its input, signals and end. The wrapper reads this file first,
# defines run, which ends in become, sets $_raw to the folder DATA/raw/RANK, and calls start,
# await and leave. How many seconds the program took is left in DATA/elapsed.RANK.
#
# shellcheck disable=SC2154
#
# Variables start with _, so that none is one of the program'"'"'s.

# Only a job in the background can be sent signals while the shell waits. dash gives such a
# job /dev/null for its input, and makes it deaf to INT and QUIT. It could hand the input over
# on descriptors 3 to 9, but Hydra has all of those open. bash has none of these troubles,
# and with -p it takes neither functions nor a start-up file from the environment.
case $- in *p*) ;; *) ! command -v bash >/dev/null || exec bash -p "$0" "$@" ;; esac

# Runs a function in the background, with the input and the signals of the foreground.
spawn() {
	if [ -n "${BASH_VERSION-}" ]; then
		(trap - HUP INT QUIT TERM USR1 USR2 ALRM && "$@") <&0 &
	else
		(trap - HUP TERM USR1 USR2 ALRM && "$@") <"/proc/$$/fd/0" &
	fi
}

# Sets $_now to the hundredths of a second since the node started. This clock is never set back,
# and reading it starts no process that a profiler would take for the program'"'"'s. Only Linux has it.
# shellcheck disable=SC2317
read_clock() {
	read -r _now _ </proc/uptime && _now=${_now%.*}${_now#*.}
} 2>/dev/null

# become PROGRAM [ARG]...: is exec, and marks the start of the program'"'"'s time.
# shellcheck disable=SC2317
become() {
	! read_clock || echo "$_now" >"$_raw/began"
	exec "$@"
}

# shellcheck disable=SC2317
record_elapsed() {
	read_clock && read -r _began <"$_raw/began" || return
	printf '"'"'%d.%02d\n'"'"' $(((_now - _began) / 100)) $(((_now - _began) % 100)) >"${_raw%/raw/*}/elapsed.${_raw##*/}"
} 2>/dev/null

# Is the program'"'"'s parent. It runs no traps, since bash loses the status of
# a child that ends just as a trap interrupts wait.
# shellcheck disable=SC2317
keep() {
	trap '"'"''"'"' HUP INT QUIT TERM USR1 USR2 ALRM
	spawn run "$@"
	# The shell'"'"'s report of a death by signal is no part of the program'"'"'s output.
	exec </dev/null >/dev/null 2>"$_raw/shell"
	# Slipway signals, and attaches to, the process whose pid is in the first 16 bytes of the rank'"'"'s slot.
	if [ -n "${SLIPWAY_RANK_OFFSET-}" ]; then
		printf '"'"'@%-15s'"'"' $! | dd of="$SLIPWAY_RANK_FILE" bs=16 seek=$((SLIPWAY_RANK_OFFSET / 16)) conv=notrunc 2>/dev/null
	fi
	true >"$_raw/pid.$!" || kill -s KILL $!
	wait $!
	_status=$?
	record_elapsed
	echo "$_status" >"$_raw/status"
	exit "$_status"
}

# Has run called in the process $_child, and passes signals on to that. A rank under a launcher gets
# signals only together with its program, as one process group, so there it passes on none.
start() {
	_child='"'"''"'"' _signalled='"'"''"'"'
	for _signal in HUP INT QUIT TERM USR1 USR2 ALRM; do
		# shellcheck disable=SC2064
		trap "_signalled=$_signal && [ -z \"\${SLIPWAY_RANK_FILE-}\" ] && kill -s $_signal \$_child 2>/dev/null" "$_signal"
	done
	spawn keep "$@"
	_keeper=$!
	exec >/dev/null 2>&1
	# Only builtins run until the program ends: bash can drop an INT that comes during a command.
	until set -- "$_raw"/pid.* && [ -e "$1" ]; do kill -0 "$_keeper" || break; done
	_child=${1##*.} _early=$_signalled
	[ -z "$_early" ] || kill -s "$_early" "$_child"
}

# Sets $_status, and $_signal if the program died of one. $? does not tell that from an exit
# with 128 or more, but the shell reports each signal other than PIPE and those in its traps.
await() {
	_status=1
	while [ ! -s "$_raw/status" ] && kill -0 "$_keeper"; do wait "$_keeper" || _status=$?; done
	trap : HUP INT QUIT TERM USR1 USR2 ALRM
	exec </dev/null
	read -r _status <"$_raw/status"
	_signal='"'"''"'"'
	[ "$_status" -le 128 ] || _signal=$(kill -l "$_status")
	case $_signal in
	HUP | INT | QUIT | TERM | USR1 | USR2 | ALRM | PIPE) ;;
	*) [ -s "$_raw/shell" ] || _signal='"'"''"'"' ;;
	esac
}

# Ends as the program did: by $_signal if that is set, or else with $_status.
leave() {
	if [ -n "$_signal" ]; then
		# A core of this shell would replace the program'"'"'s.
		# shellcheck disable=SC3045
		ulimit -c 0
		trap - "$_signal"
		kill -s "$_signal" $$
		# bash ignores QUIT.
		[ ! -x /bin/kill ] || exec /bin/kill -s "$_signal" $$
	fi
	exit "$_status"
}
'
put files/gprof.sh '#!/bin/sh
# Runs one rank of a program that was built with -pg, and leaves gprof'"'"'s text in DATA/gprof.RANK.txt.
#
#   gprof.sh DATA RANK PROGRAM [ARG]...
#
# Such a program writes gmon.out when it calls exit, and nothing if a signal or _exit ends it.
# All ranks would write the same file, but glibc takes GMON_OUT_PREFIX and appends the pid. A
# forked child writes a file too, which repeats its parent'"'"'s counts. gprof needs the very
# executable that ran, translates its headings, and refuses to print a call graph if no
# function was compiled with -pg.
#
# shellcheck source=definitions/builtin/foreground.sh
. "${0%/*}/foreground.sh"

# shellcheck disable=SC2317
run() {
	export GMON_OUT_PREFIX="$_raw/gmon.out"
	become "$@"
}

note() { printf '"'"'# slipway note: %s\n'"'"' "$*"; }

convert() {
	if [ ! -f "$_gmon" ] && [ -n "$_signal" ]; then
		note "the program died of SIG$_signal, and gprof'"'"'s data is written only at a normal exit"
	elif [ ! -f "$_gmon" ] && [ "$_status" != 0 ]; then
		note "the program ended with status $_status and wrote no gmon.out, as after MPI_Abort or _exit, or without -pg"
	elif [ ! -f "$_gmon" ]; then
		note "the program ended with status $_status and wrote no gmon.out; compile and link it with -pg, and let it end by exit or by returning from main"
	elif [ -n "$(find -L "$_program" -prune -newer "$_raw/pid.$_child")" ] && [ -z "$_ahead" ]; then
		note "the program was built again while it ran, so its functions cannot be named"
	elif ! command -v gprof >/dev/null; then
		note "gprof is not installed on the node; it is part of binutils"
	elif gprof -b -L --inline-file-names -- "$_program" "$_gmon" >"$_raw/tables" 2>"$_raw/log" ||
		gprof -b -L --inline-file-names -p -- "$_program" "$_gmon" >"$_raw/tables" 2>"$_raw/log"; then
		cat "$_raw/tables" && echo
	else
		note "$(head -n 1 "$_raw/log"); the program must be the executable itself, not a script that starts it"
	fi
}

if [ $# -lt 3 ] || [ ! -d "$1" ] || [ -z "$2" ] || [ "${2#*[!0-9]}" != "$2" ]; then
	echo "usage: gprof.sh DATA RANK PROGRAM [ARG]..., where DATA is a folder and RANK a number" >&2
	exit 2
fi
case $1 in /*) _data=$1 ;; *) _data=$PWD/$1 ;; esac
_raw=$_data/raw/$2 _text=$_data/gprof.$2.txt
shift 2
case $1 in */*) _program=$1 ;; *) _program=$(command -v -- "$1") ;; esac
# A requeued job comes here again.
rm -rf "$_raw" "$_text" && mkdir -p "$_raw" || exit
# Where it can be made, a hard link keeps this executable through a rebuild.
! ln -L -- "$_program" "$_raw/program" 2>/dev/null || _program=$_raw/program
# A file server'"'"'s clock may have dated it in the future.
_ahead=$(find -L "$_program" -prune -newer "$_raw" 2>/dev/null)

start "$@"
await

_gmon=$_raw/gmon.out.$_child
[ -f "$_gmon" ] || for _gmon in "$_raw"/gmon.out.*; do break; done
[ ! -f "$_raw/gmon.out.$_child" ] || _signal='"'"''"'"'
(
	export LC_ALL=C
	echo '"'"'# slipway gprof 1'"'"' && convert && echo '"'"'# slipway end'"'"'
) >"$_raw/text" && mv -f "$_raw/text" "$_text"
leave
'
put memo '{}'
