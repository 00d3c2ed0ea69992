! Each rank has an array with bounds of its own.
program ranks
  use mpi
  implicit none
  integer :: rank, error
  integer, allocatable :: row(:)
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  allocate(row(-1:1))
  row = [rank, 10, 20]
  print '(a, 3(1x, i0))', 'row', row ! @print
  call MPI_Finalize(error)
end program ranks
