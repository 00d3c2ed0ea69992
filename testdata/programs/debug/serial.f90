! Values of Fortran.
module grid
  implicit none
  integer :: cells = 7
  type point
    integer :: id
    real :: xy(2)
  end type
contains
  subroutine total(a)
    real, intent(in) :: a(:, :)
    print *, sum(a), cells ! @total
  end subroutine
end module

program serial
  use grid
  implicit none
  integer :: v(-2:1), m(2, 0:2)
  real, allocatable :: field(:, :), unused(:), large(:)
  type(point) :: p, points(2)
  character(len=5) :: word
  v = [1, 2, 3, 4]
  m = reshape([1, 2, 3, 4, 5, 6], [2, 3])
  allocate (field(2:4, 5), large(100000000))
  field = 2 ! @filled
  large(100000000) = 9
  p = point(3, [1.5, 2.5])
  points = p
  word = 'hello'
  call total(field)
  print *, v, m, points, word, allocated(unused) ! @last
end program
