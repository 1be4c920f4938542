! A user's Fortran program, written against release f8eb918. It is never edited.

module kernels
  use spillway
  implicit none
contains
  ! Each cell becomes the sum of its two neighbours along the first of Fortran's axes.
  integer(c_int) function neighbours(tile) bind(c)
    type(spillway_tile), intent(in) :: tile
    real(c_float), pointer :: old(:, :), new(:, :)
    integer(c_int64_t) :: i, j
    call spillway_view(tile, 1, old)
    call spillway_view(tile, 2, new)
    do j = tile%box%lo(1), tile%box%hi(1) - 1
      do i = tile%box%lo(2), tile%box%hi(2) - 1
        new(i, j) = old(i - 1, j) + old(i + 1, j)
      end do
    end do
    neighbours = 0
  end function

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status /= spillway_ok) error stop spillway_error()
  end subroutine
end module

program client
  use mpi
  use kernels
  implicit none
  real(c_float) :: cells(5, 6)
  real(c_double) :: total(1)
  type(c_ptr) :: runtime, u, future
  type(spillway_box) :: domain, owned
  type(spillway_kernel) :: kernel
  integer :: i, rank, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  cells = reshape([(real(i, c_float), i=0, 29)], [5, 6])
  call check(spillway_start(MPI_COMM_WORLD, "--device cpu"//c_null_char, runtime))
  call check(spillway_create(runtime, spillway_float32, 2, [6_c_int64_t, 5_c_int64_t], array=u))
  call check(spillway_boxes(u, domain, owned))
  call check(spillway_import(u, cells, owned, domain))
  kernel%on_cpu = c_funloc(neighbours)
  call check(spillway_for_each_tile("neighbours"//c_null_char, 2, &
                                    [spillway_access(u, reach=1, edges=spillway_mirror), &
                                     spillway_access(u, spillway_write)], kernel))
  call check(spillway_sum(u, future))
  call check(spillway_get(future, 1, total))
  call check(spillway_export(u, cells, domain))
  call check(spillway_save(u, "fortran.npy"//c_null_char, 1))
  if (rank == 0) print "(i0, 2(1x, i0))", nint(total(1)), nint(cells(1, 1)), nint(cells(3, 4))
  call spillway_destroy(u)
  call check(spillway_finish(runtime))
  call MPI_Finalize(error)
end program
