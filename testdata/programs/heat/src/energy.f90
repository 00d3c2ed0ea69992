function energy(cells) bind(c)
  use iso_c_binding
  integer(c_int), value :: cells
  real(c_double) :: energy
  integer :: i
  energy = 0
  do i = 1, cells
    energy = energy + 1d0 / i
  end do
end function
