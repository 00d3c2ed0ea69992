#!/bin/sh
# Runs one rank under Valgrind's memcheck, which writes its XML to DATA/report.RANK.PID.
#
#   memcheck.sh DATA RANK [VALGRIND_OPTION]... -- PROGRAM [ARG]...
#
# shellcheck source=definitions/builtin/checker.sh
. "${0%/*}/checker.sh"

_data=$1 _rank=$2 _previous=''
shift 2
for _name; do
	[ "$_previous" != -- ] || break
	_previous=$_name
done
begin "$_data" "$_rank" "$_name"

if is_script; then
	unchecked "$_name is a script, and memcheck sees only its interpreter; give the compiled program instead"
elif LC_ALL=C ldd "$_program" 2>&1 | grep -q 'not a dynamic executable\|statically linked'; then
	unchecked "$_name is linked statically, so memcheck cannot see its heap"
fi
# Each rank's hwloc would say that this part of it cannot work under Valgrind.
export HWLOC_COMPONENTS="${HWLOC_COMPONENTS--x86}"
exec valgrind "$@"
