! Variables of modules, and the arrays, types and strings that simulations keep in them.
module constants
  implicit none
  integer :: step = 11 ! The C library has functions called step and time.
  real(8), parameter :: gravity = 9.5d0
  character(len=8) :: title = 'shock'
end module

module mesh
  use constants
  implicit none
  type field
    real(8), allocatable :: density(:, :)
    character(len=:), allocatable :: name
    integer :: halo(2)
  end type
  type, extends(field) :: tile
    integer :: rank
    character(len=:), allocatable :: notes(:)
    type(tile), pointer :: next => null()
  end type
  type(tile), allocatable, target :: tiles(:)
  real(8), allocatable, target :: u(:, :), never(:)
  real(8), pointer :: row(:) => null(), nowhere(:) => null()
  integer :: cells = 7
  real(8) :: time = 0.25d0
  real(8), pointer :: corner => null()
  character(len=:), allocatable :: words(:)
  character(len=4) :: names(2) = ['left', 'top ']
end module

! It has a variable of the same name as one of mesh.
module solver
  implicit none
  integer :: cells = 99
  integer :: size = 3
contains
  subroutine relax(a, b, n, c, label, any, absent)
    use mesh, only: field
    integer, intent(in) :: n
    real(8), intent(inout) :: a(:, :), b(n, *), c(0:n - 1)
    character(len=*), intent(in) :: label
    class(field), intent(in) :: any
    integer, optional :: absent
    a(1, 1) = b(1, 1) + c(0) + cells + len(label) + any%halo(1) ! @relax
  end subroutine
end module

subroutine renamed()
  use mesh, only: count => cells, u
  implicit none
  print *, count, u(0, 1) ! @renamed
end subroutine

subroutine unrelated()
  print *, 'uses no module' ! @unrelated
end subroutine

program modules
  use mesh
  use solver, only: relax
  use, intrinsic :: ieee_arithmetic
  implicit none
  integer :: i, j, rank
  real, allocatable :: large(:, :, :)
  real(8) :: fixed(3, 2)
  character(len=:), allocatable :: text
  rank = 5
  allocate (u(0:3, 3), tiles(2), large(100, 100, 100))
  u = reshape([(i, i=1, 12)], [4, 3])
  u(2, 3) = ieee_value(1d0, ieee_quiet_nan)
  row => u(1, :)
  corner => u(3, 3)
  fixed = reshape([(i, i=1, 6)], [3, 2])
  large = 1
  large(7, 8, 9) = -3
  text = "it's"
  do j = 1, 2
    allocate (tiles(j)%density(-1:400, 400))
    tiles(j)%density = j
    tiles(j)%name = 'water'
    tiles(j)%halo = [j, 2*j]
    tiles(j)%rank = j
  end do
  tiles(1)%next => tiles(2)
  tiles(2)%next => tiles(1)
  call relax(u(1:3:2, :), fixed, 3, fixed(:, 2), text, tiles(1)) ! @call
  call renamed()
  call unrelated()
end program
