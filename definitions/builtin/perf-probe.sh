#!/bin/sh
# Fails, with one line that says why, unless this user can record with perf here. Debian's and Ubuntu's
# kernels forbid it by default, and Ubuntu's perf is a script that fails without the kernel's own package.
if ! command -v perf >/dev/null; then
	echo "perf is not found" >&2
elif ! command -v perl >/dev/null || ! command -v gzip >/dev/null; then
	echo "its samples need perl and gzip, and one of them is not found" >&2
elif ! perf --version >/dev/null 2>&1; then
	echo "perf is not installed for this kernel" >&2
elif ! perf record -e cpu-clock:u --no-buildid -o /dev/null true >/dev/null 2>&1; then
	echo "the kernel does not let you record; see /proc/sys/kernel/perf_event_paranoid" >&2
else
	exit 0
fi
exit 1
