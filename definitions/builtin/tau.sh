#!/bin/sh
# Lists the variants of the TAU that is in PATH, one on each line: its name, a tab, and its
# features. With "makefiles" the name is the stub makefile's path, and with "bindings" it is
# the tags that tau_exec takes. Those are the words of the name, with serial for "no MPI".
kind=$1
tool=tau_exec
[ "$kind" != makefiles ] || tool=tau_cc.sh
if ! command -v $tool >/dev/null; then
	echo "$tool is not in PATH; load TAU with modules or setup, or profile with gprof, callgrind or perf" >&2
	exit 1
fi
lib=$(tau-config 2>/dev/null | sed -n 's/^BASEDIR=//p')/lib
[ "$lib" != /lib ] || lib=$(dirname "$(command -v $tool)")/../lib
lib=$(cd "$lib" && pwd) || exit

describe() {
	case -$1- in *-mpi-*) words=$1 ;; *) words=serial$1 ;; esac
	tags=$(echo "${words#-}" | tr - ,)
	# The name tells the compiler only if that is not the default.
	compilers=$(sed -n -E 's/^FULL_(CC|CXX)=([^ #]+).*/\2/p' "$lib/Makefile.tau$1" 2>/dev/null | sed 's,.*/,,' | tr '\n' ,)
	[ "${TAU_MAKEFILE##*/}" != "Makefile.tau$1" ] || compilers=${compilers}default
	case $1- in *-pthread-* | *-openmp-*) compilers=$compilers,threads ;; esac
	[ "$kind" = makefiles ] && name=$lib/Makefile.tau$1 || name=$tags
	printf '%s\t%s,%s\n' "$name" "$tags" "$compilers"
}

if [ "$kind" = makefiles ]; then
	for path in "$lib"/Makefile.tau*; do
		[ ! -f "$path" ] || describe "${path##*/Makefile.tau}"
	done
else
	for path in "$lib"/shared*; do
		[ ! -d "$path" ] || [ "${path##*/}" = shared-disable ] || describe "${path##*/shared}"
	done
fi
