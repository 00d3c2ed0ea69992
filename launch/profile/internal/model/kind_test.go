package model

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryNameOfAnMPICallIsOneRegion(t *testing.T) {
	for name, object := range map[string]string{
		"MPI_Comm_rank":           "",
		"PMPI_Comm_rank":          "/home/alice/static",
		"mpi_comm_rank_":          "/usr/lib/libmpichfort.so.12",
		"PMPI_COMM_RANK":          "/opt/intel/libmpifort.so.12",
		"pmpi_comm_rank__":        "/opt/cray/libmpifort_gnu_91.so.12",
		"mpi_comm_rank_f08_":      "/usr/lib/libmpi_usempif08.so.40",
		"pmpir_comm_rank_f08ts_":  "/opt/mvapich/libmpifort.so.0",
		"ompi_comm_rank_f":        "/usr/lib/libmpi_mpifh.so.40",
		"mpi_comm_rank_f08_large": "/usr/lib/libmpichfort.so.12",
	} {
		call, _ := MPICall(name, object)
		assert.Equal(t, Region{Name: "MPI_Comm_rank", Label: "MPI_Comm_rank", Group: MPIGroup, Kind: MPI}, call, name)
	}
	for name, object := range map[string]string{
		"mpi_exchange_":       "/home/alice/solver",
		"MPI_EXCHANGE":        "",
		"MPIR_Barrier_impl":   "/usr/lib/libmpich.so.12",
		"ompi_request_wait":   "/usr/lib/libmpi.so.40",
		"MPIDI_CH3I_Progress": "/usr/lib/libmpi.so.12",
	} {
		_, ok := MPICall(name, object)
		assert.False(t, ok, name)
	}
}

func TestFunctionsThatDoIO(t *testing.T) {
	const libc = "/lib/libc.so.6"
	for _, name := range []string{"__GI___libc_write", "pwrite64", "_IO_fwrite", "__fprintf_chk", "_gfortran_st_write"} {
		assert.Equal(t, IO, Classify(name, libc), name)
	}
	for _, name := range []string{"snprintf", "__isoc99_sscanf", "pthread_create", "_IO_default_xsputn", "memcpy"} {
		assert.Equal(t, Computing, Classify(name, libc), name)
	}
}
