! The arrays, strings and polymorphic variables that gdb alone shows wrongly, or crashes on.
module shapes
  implicit none
  type base
    integer :: size = 1
  end type
  type, extends(base) :: heat_source
    real :: power = 2.5
    integer :: rank = 7
  end type
  type holder
    class(base), allocatable :: item
    character(len=:), allocatable :: notes(:)
    integer :: rank
  end type
  character(len=:), allocatable :: words(:, :), none(:)
contains
  subroutine take(a, lo, hi, n, b, back, kept, &
                  names, pair, prefix, any, loose)
    integer :: lo, hi, n
    real(8) :: a(lo:hi, n), b(n, *), back(:)
    real(8), allocatable :: kept(:)
    character(len=*) :: names(:), pair(2)
    character(len=n) :: prefix
    class(base) :: any
    real(8) :: loose(lo:)
    real(8) :: work(hi) ! @declaration
    type(holder) :: held(2)
    work = hi ! @first
    allocate (held(2)%item, source=any)
    held(2)%notes = ['ab', 'cd']
    held%rank = [1, hi]
    print *, a(lo, 1), b(1, n), back(1), kept(1), names(1), pair(1), prefix, any%size, loose(lo), work ! @last
  end subroutine

  ! Nothing is declared after the line that works out the bounds of a.
  subroutine fill(lo, hi, &
                  a) ! @continued
    integer :: lo, hi
    real(8) :: a(lo:hi)
    a(lo) = 0 ! @fill
  end subroutine
end module

program arguments
  use shapes
  implicit none
  real(8), target :: u(3, 4)
  real(8), pointer :: turned(:, :)
  real(8), allocatable :: kept(:)
  character(len=5) :: names(0:2) = ['one  ', 'two  ', 'three']
  type(heat_source), target :: sources(3)
  type(heat_source), pointer :: last_first(:)
  integer :: i
  u = reshape([(i, i=1, 12)], [3, 4])
  turned => u(:, 4:1:-2)
  kept = [7, 8]
  sources%rank = [1, 2, 3]
  last_first => sources(3:1:-1)
  allocate (character(len=3) :: words(0:1, 2), none(0))
  words = reshape(['abc', 'def', 'ghi', 'jkl'], [2, 2])
  call take(u, 1, 2, 2, u, u(3:1:-1, 1), kept, names, names, 'hello', sources(2), kept) ! @call
  call take(u, -2, 3, 2, u, u(3:1:-1, 1), kept, names, names, 'hello', sources(3), kept)
  call fill(5, 6, kept)
end program
