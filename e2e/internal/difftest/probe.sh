#!/bin/sh
# Prints what a batch script hands on to its commands. A case runs it as @PROBE@.
echo "folder $(pwd -P)"
echo "umask $(umask)"
echo "nice $(nice)"
grep -E '^Sig(Blk|Ign)' /proc/self/status
cat /proc/self/limits
for descriptor in 0 1 2 3 4 5 6 7 8 9; do
	file=/proc/$$/fd/$descriptor
	if [ -f "$file" ]; then
		echo "descriptor $descriptor is a file"
	elif [ -p "$file" ]; then
		echo "descriptor $descriptor is a pipe"
	elif [ -e "$file" ]; then
		echo "descriptor $descriptor is $(readlink "$file" | tr -d 0-9)"
	fi
done
# Unlike env, this keeps the variables that a shell drops or adds, such as bash's exported functions.
tr '\n\0' ' \n' <"/proc/$$/environ" | LC_ALL=C sort
