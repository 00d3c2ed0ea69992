#!/bin/sh
# Runs its arguments as the build of the present folder, with compiler.sh in the place of
# each compiler. bin/NAME is a link to that, and real/NAME holds a language and a path.
state_dir=$PWD/.slipway
rm -rf "${state_dir:?}/bin" "$state_dir/real"
mkdir "$state_dir/bin" "$state_dir/real" || exit

# Only a compiler that exists gets a wrapper, since configure takes the first that it finds.
wrap() {
	language=$1
	shift
	for name; do
		real=$(command -v "$name") || continue
		printf '%s %s\n' "$language" "$real" >"$state_dir/real/${name##*/}"
		[ -L "$state_dir/bin/${name##*/}" ] || ln -s ../compiler "$state_dir/bin/${name##*/}" || exit
	done
}
wrap c cc gcc clang icc icx pgcc nvc xlc c89 c99 mpicc mpiicc mpiicx mpicc.mpich mpicc.openmpi h5cc h5pcc
wrap cxx c++ g++ clang++ CC aCC icpc icpx pgc++ nvc++ xlC \
	mpicxx mpic++ mpiCC mpiicpc mpiicpx mpicxx.mpich mpicxx.openmpi mpic++.openmpi
wrap fortran f77 f90 f95 ftn gfortran flang ifort ifx pgf90 pgfortran nvfortran xlf xlf90 \
	mpif77 mpif90 mpifort mpiifort mpiifx mpif90.mpich mpif90.openmpi mpifort.mpich mpifort.openmpi h5fc h5pfc
wrap none nvcc hipcc

# Modules set these to paths, which would lead around the wrappers.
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

# A CMake folder that the command names starts with the choices that the ordinary one has.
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

# What mirror.sh has copied of libraries is dated 1980.
list() {
	find . -type d \( -name .slipway -o -path '*/CMakeFiles/*' ! -path '*.dir' ! -path '*.dir/*' \) -prune -o \
		-type f "$@"
}
list \( -name '*.so' -o -name '*.so.*' \) -mtime -10000 -print | sed 's,/[^/]*$,,' | sort -u >"$state_dir/libraries"

# Names the libraries that were linked but not rebuilt, and the objects that went around the wrappers.
list \( -name '*.o' -o -mtime +10000 \( -name '*.a' -o -name '*.so' -o -name '*.so.*' \) \) -print |
	commands=$state_dir/commands awk '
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
	/\.o$/ ? !(stem(last($0)) in made) : stem(last($0)) in linked { print substr($0, 3) }' | sort >"$state_dir/foreign"

list -mtime -10000 \( -perm -100 -o -name '*.so' -o -name '*.so.*' \) -exec cksum {} + | sort | cksum >"$state_dir/built"
touch -r "$state_dir/scanned" "$state_dir/built"
