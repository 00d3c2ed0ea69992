package model

import (
	"path"
	"regexp"
	"strings"
)

// Kind is a part of the split of a run.
type Kind int32

// The kinds. MPI's own I/O, such as MPI_File_write, is IO.
const (
	Computing Kind = iota
	MPI
	IO
)

// MPIGroup is the group of the regions that MPICall makes.
const MPIGroup = "MPI"

var (
	// cName matches the names that the standard reserves, such as MPI_Comm_rank and PMPI_T_init_thread.
	cName = regexp.MustCompile(`^P?MPIX?_([A-Z](?:[a-z]|_[a-z])[a-z0-9_]*)$`)
	// fortranName matches mpi_send_, PMPI_SEND, mpi_send_f08ts_ and Open MPI's ompi_send_f.
	fortranName = regexp.MustCompile(`(?i)^(?:p?mpi[xr]?_([a-z]\w*?)(?:_f08(?:ts)?(?:_large)?|_f)?_{0,2}|ompi_(\w+)_f)$`)
	// mpiLibrary matches the libraries of MPICH, MVAPICH, Open MPI, Intel and Cray, and those that only MPI loads.
	mpiLibrary = regexp.MustCompile(
		`^(?:lib(?:mpi|mpich\w*|mpifort\w*|mpicxx|fmpich\w*|mpi_\w+|open-pal|open-rte|mca_common_\w+)\.so|mca_\w+\.so)`)
	// ioFunction matches the C library's functions under their inner names too, and Fortran's I/O statements.
	ioFunction = regexp.MustCompile(`^(?:(?:__GI_)?_*(?:libc_|IO_(?:new_)?|isoc\d\d_)?` +
		`(?:p?(?:read|write)v?|open(?:at)?|creat|close|lseek|f(?:data)?sync|sync|msync|ftruncate|` +
		`f(?:open|close|read|write|flush|seeko?|gets|puts|getc|putc)|f?printf|f?scanf|puts|putchar|getline|getdelim)` +
		`(?:64)?(?:_nocancel|_unlocked|_chk)?)$`)
	ioRuntime = regexp.MustCompile(`^(?:_gfortran_(?:st_|transfer_)|for_(?:read|write|open|close)(?:_|$)|` +
		`_IO_(?:new_)?(?:file_(?:xsputn|xsgetn|overflow|underflow|write|read|sync)|do_write)|` +
		`std::(?:basic_filebuf|__basic_file)<)`)
	ioLibrary = regexp.MustCompile(`^lib(?:hdf5|netcdf|pnetcdf|adios)\w*\.so`)
	// runtimeLibrary matches the libraries of compilers, which a cluster's modules keep anywhere.
	runtimeLibrary = regexp.MustCompile(`^lib(?:c|m|stdc\+\+|gcc_s|gfortran|gomp|omp|iomp5|ifcore\w*|imf|svml)\.so`)
	cLibrary       = regexp.MustCompile(`^lib(?:c|pthread)[.-]`)
)

// Classify tells whether a function is an MPI call or does I/O. The object is the program or library
// that holds it, or empty if that is unknown.
func Classify(name, object string) Kind {
	library := path.Base(object)
	call, isCall := MPICall(name, object)
	mayBeLibc := object == "" || cLibrary.MatchString(library) || strings.HasPrefix(name, "__libc_")
	switch {
	case isCall:
		return call.Kind
	case ioLibrary.MatchString(library), ioRuntime.MatchString(name):
		return IO
	case mayBeLibc && ioFunction.MatchString(name):
		return IO
	}
	return Computing
}

// MPICall returns the one region for all names of an MPI call: that of MPI_Send for PMPI_Send and mpi_send_.
// Programs have routines such as mpi_setup too, so a Fortran name counts only in an MPI library.
func MPICall(name, object string) (region Region, ok bool) {
	call := ""
	if found := cName.FindStringSubmatch(name); found != nil {
		call = found[1]
	} else if IsMPILibrary(object) && !strings.HasPrefix(name, "MPIR_") {
		if found := fortranName.FindStringSubmatch(name); found != nil {
			call = strings.ToLower(found[1] + found[2])
		}
	}
	if call == "" {
		return region, false
	}
	name = "MPI_" + strings.ToUpper(call[:1]) + call[1:]
	region = Region{Name: name, Label: name, Group: MPIGroup, Kind: MPI}
	if strings.HasPrefix(name, "MPI_File_") {
		region.Kind = IO
	}
	return region, true
}

// IsMPILibrary reports whether a file is a part of an MPI library.
func IsMPILibrary(object string) bool { return mpiLibrary.MatchString(path.Base(object)) }

// IsSystem reports whether a source file or a library is the system's or the compiler's, and not the user's.
func IsSystem(file string) bool {
	for _, folder := range []string{"/usr/include/", "/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/"} {
		if strings.HasPrefix(file, folder) {
			return true
		}
	}
	return runtimeLibrary.MatchString(path.Base(file)) ||
		strings.Contains(file, "/include/c++/") || strings.Contains(file, "/lib/gcc/")
}
