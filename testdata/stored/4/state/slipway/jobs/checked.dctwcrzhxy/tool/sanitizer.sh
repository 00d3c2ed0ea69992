#!/bin/sh
# Runs one rank of a program that was built with a sanitizer, which reports to DATA/report.RANK.PID.
#
#   sanitizer.sh DATA RANK address|undefined DEFAULTS PROGRAM [ARG]...
#
# Of an option that is given twice, the last counts. So the user's own come after DEFAULTS, and
# before those that the report's reader depends on.
#
# shellcheck source=definitions/builtin/checker.sh
. "${0%/*}/checker.sh"

# Whether the program, or a library of it that is not a sanitizer's own, names a symbol.
names() {
	LC_ALL=C grep -q "$1" "$_program" 2>/dev/null ||
		ldd "$_program" 2>/dev/null | sed -n '/lib[a-z]*san\.so\|libclang_rt/d; s/.* => \(\/.*\) (0x.*/\1/p' |
		tr '\n' '\0' | LC_ALL=C xargs -0 grep -l "$1" /dev/null 2>/dev/null | grep -q .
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
elif [ "$_kind" = undefined ] && ldd "$_program" 2>/dev/null | grep -q 'libasan\.so'; then
	unchecked "$1 was built with -fsanitize=address too, with which gcc's UBSan reports only to standard error"
fi

# An option's value has no escapes, but either kind of quotes.
case $_data in *\"*) _quote=\' ;; *) _quote=\" ;; esac
_frame=$(printf '#%%n\t%%m\t%%f\t%%s\t%%l')
_needed="log_path=$_quote$_data/report.$_rank$_quote:log_exe_name=0:log_suffix='':color=never:strip_path_prefix=''"
_needed="$_needed:stack_trace_format='$_frame'"

# Leaks would change the exit code, and MPI's libraries always leak. With exitcode=0 they do not, and an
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
[ "$_kind" = undefined ] || _defaults=''
export UBSAN_OPTIONS="$_defaults:${UBSAN_OPTIONS-}:$_needed:print_stacktrace=1"

exec "$@"
