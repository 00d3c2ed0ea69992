! Gives a profiler a module's procedure, an external one and a main program.
module grid
  double precision, volatile :: sink = 0
contains
  subroutine relax(steps)
    integer :: steps, i
    do i = 1, steps
      sink = sink + 1d0 / i
    end do
  end subroutine
end module

subroutine sweep(steps)
  use grid
  integer :: steps
  call relax(steps)
  call relax(steps)
end subroutine

program work
  use mpi
  character(20) :: text
  integer :: steps, error
  call MPI_Init(error)
  call get_command_argument(1, text)
  read (text, *) steps
  call sweep(steps)
  call MPI_Finalize(error)
end program
