! Its argument chooses an error. It is built with -fcheck=all.
program errors
  implicit none
  character(len=20) :: how
  character(len=8) :: word = 'abc'
  integer :: cells(4), i, status
  real(8), allocatable :: field(:)
  real(8) :: zero = 0

  call get_command_argument(1, how)
  read (word, *, iostat=status) i
  write (0, *) 'Fortran runtime error: only a line of the program'
  i = 5
  select case (how)
  case ('bounds')
    cells(i) = 1 ! @bounds
  case ('text')
    error stop how(1:3) ! @text
  case ('bare')
    error stop ! @bare
  case ('number')
    error stop 7 ! @number
  case ('read')
    read (word, *) i ! @read
  case ('memory')
    allocate (field(2_8**55)) ! @memory
  case ('divide')
    zero = i / zero ! @divide
  case ('handled')
    do i = 1, 210
      read (word, *, iostat=status) cells(1)
    end do
  end select
  stop 3
end program
