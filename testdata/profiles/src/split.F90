! Computes for 2 parts, is in MPI for 1, and formats numbers for a file for 1. A part is 0.3 s of CPU time.
program split
  use BINDING
  implicit none
  real(8), save :: from(131072) = 1, to(131072) = 0
  real(8), volatile :: sink = 0
  integer :: error, i
  real :: start

  call MPI_Init(error)
  start = now()
  do while (now() < start + 0.6)
    do i = 1, 200000; sink = sink + i; end do ! burn
  end do
  do while (now() < start + 0.9)
    call MPI_Reduce_local(from, to, size(to), MPI_DOUBLE_PRECISION, MPI_SUM, error) ! reduce
  end do
  open (10, file='/dev/null')
  do while (now() < start + 1.2)
    write (10, *) to(:2000) ! write
  end do
  call MPI_Finalize(error)
contains
  real function now()
    call cpu_time(now)
  end function
end program
