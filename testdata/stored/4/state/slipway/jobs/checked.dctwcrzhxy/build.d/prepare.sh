#!/bin/sh
slipway_nl='
'
folder=Debug__ubsan signature=adbf01d4057695ff19ab0b34 plain=false memo='{"command":"gcc -o overflow overflow.c"}'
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
to_compile() { "as_$language"  "$@" -g -fsanitize=undefined,float-cast-overflow -fno-omit-frame-pointer; }
to_link() { "as_$language" -fsanitize=undefined "$@" ; }
to_both() { "as_$language" -fsanitize=undefined "$@" -g -fsanitize=undefined,float-cast-overflow -fno-omit-frame-pointer; }
check_flag() {
	case $1 in
	'"'"''"'"'-s) refuse "$1" '"'"'removes the source lines that findings name'"'"' ;;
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
put files/checker.sh '#!/bin/sh
# What the checkers'"'"' wrappers share. Each rank leaves DATA/started.RANK.PID, which holds its program'"'"'s
# path, and then a line for each reason why the checker cannot see all of that program.
#
# Variables start with _, so that none is one of the program'"'"'s.

# begin DATA RANK PROGRAM
begin() {
	case $3 in */*) _program=$3 ;; *) _program=$(command -v -- "$3") ;; esac
	_started=$1/started.$2.$$
	printf '"'"'%s\n'"'"' "$(readlink -f -- "$_program")" >"$_started" || exit
}

unchecked() { printf '"'"'%s\n'"'"' "$*" >>"$_started"; }

is_script() { [ "$(dd if="$_program" bs=2 count=1 2>/dev/null)" = '"'"'#!'"'"' ]; }
'
put files/sanitizer.sh '#!/bin/sh
# Runs one rank of a program that was built with a sanitizer, which reports to DATA/report.RANK.PID.
#
#   sanitizer.sh DATA RANK address|undefined DEFAULTS PROGRAM [ARG]...
#
# Of an option that is given twice, the last counts. So the user'"'"'s own come after DEFAULTS, and
# before those that the report'"'"'s reader depends on.
#
# shellcheck source=definitions/builtin/checker.sh
. "${0%/*}/checker.sh"

# Whether the program, or a library of it that is not a sanitizer'"'"'s own, names a symbol.
names() {
	LC_ALL=C grep -q "$1" "$_program" 2>/dev/null ||
		ldd "$_program" 2>/dev/null | sed -n '"'"'/lib[a-z]*san\.so\|libclang_rt/d; s/.* => \(\/.*\) (0x.*/\1/p'"'"' |
		tr '"'"'\n'"'"' '"'"'\0'"'"' | LC_ALL=C xargs -0 grep -l "$1" /dev/null 2>/dev/null | grep -q .
}

_data=$1 _rank=$2 _kind=$3 _defaults=$4
shift 4
begin "$_data" "$_rank" "$1"

# Instrumented code has these symbols. A program that was merely linked with the sanitizer lacks them.
case $_kind in
address) _symbol=__asan_version_mismatch_check ;;
*) _symbol=__ubsan_handle_ ;;
esac
if is_script; then
	unchecked "$1 is a script, so it is not known whether what it starts was built with -fsanitize=$_kind"
elif ! names $_symbol; then
	unchecked "$1 was not built with -fsanitize=$_kind"
elif [ "$_kind" = undefined ] && ldd "$_program" 2>/dev/null | grep -q '"'"'libasan\.so'"'"'; then
	unchecked "$1 was built with -fsanitize=address too, with which gcc'"'"'s UBSan reports only to standard error"
fi

# An option'"'"'s value has no escapes, but either kind of quotes.
case $_data in *\"*) _quote=\'"'"' ;; *) _quote=\" ;; esac
_frame=$(printf '"'"'#%%n\t%%m\t%%f\t%%s\t%%l'"'"')
_needed="log_path=$_quote$_data/report.$_rank$_quote:log_exe_name=0:log_suffix='"'"''"'"':color=never:strip_path_prefix='"'"''"'"'"
_needed="$_needed:stack_trace_format='"'"'$_frame'"'"'"

# Leaks would change the exit code, and MPI'"'"'s libraries always leak. With exitcode=0 they do not, and an
# error that ends the program must then abort it, or it would seem to have succeeded.
case $_kind:${ASAN_OPTIONS-}${LSAN_OPTIONS-} in
undefined:* | *exitcode=* | *abort_on_error=0*) ;;
*) _defaults=$_defaults:exitcode=0:abort_on_error=1 ;;
esac

if [ "$_kind" = address ]; then
	# The statistics of atexit follow the search for leaks, and so show that the check has finished.
	export ASAN_OPTIONS="$_defaults:${ASAN_OPTIONS-}:$_needed:atexit=1"
	export LSAN_OPTIONS="${LSAN_OPTIONS-}:$_needed"
fi
[ "$_kind" = undefined ] || _defaults='"'"''"'"'
export UBSAN_OPTIONS="$_defaults:${UBSAN_OPTIONS-}:$_needed:print_stacktrace=1"

exec "$@"
'
put memo '{"command":"gcc -o overflow overflow.c"}'
