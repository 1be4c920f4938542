! A Fortran code with its own Cartesian decomposition hands its inner loop over, and checks the
! result against that loop: Jacobi sweeps for a plate that is heated evenly and held at zero all round.

module plate
  use mpi
  use spillway
  implicit none
  integer, parameter :: cells(2) = [70, 90], sweeps = 100
  integer :: grid, lo(2), hi(2), error  ! This rank has the cells lo to hi, counted from 0.

#ifdef WITH_GPU
  interface
    integer(c_int) function sweep_on_gpu(tile) bind(c)  ! In jacobi_gpu.cu.
      import
      type(spillway_tile), intent(in) :: tile
    end function
  end interface
#endif

contains

  subroutine decompose()
    integer :: ranks, counts(2), place(2)
    logical :: periodic(2)
    counts = 0
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    call MPI_Dims_create(ranks, 2, counts, error)
    call MPI_Cart_create(MPI_COMM_WORLD, 2, counts, [.false., .false.], .true., grid, error)
    call MPI_Cart_get(grid, 2, counts, periodic, place, error)
    lo = cells * place / counts
    hi = cells * (place + 1) / counts - 1
  end subroutine

  subroutine shift(axis, by, sent, received)
    integer, intent(in) :: axis, by
    real(c_double), intent(in) :: sent(:)
    real(c_double), intent(inout) :: received(:)
    integer :: from, to
    call MPI_Cart_shift(grid, axis, by, from, to, error)
    call MPI_Sendrecv(sent, size(sent), MPI_DOUBLE_PRECISION, to, 0, received, size(received), &
                      MPI_DOUBLE_PRECISION, from, 0, grid, MPI_STATUS_IGNORE, error)
  end subroutine

  ! The inner loop, for an array with one layer of ghosts.
  pure function swept(u) result(next)
    real(c_double), intent(in) :: u(0:, 0:)
    real(c_double) :: next(size(u, 1) - 2, size(u, 2) - 2)
    associate (m => size(next, 1), n => size(next, 2))
      next = ((((u(1:m, 0:n - 1) + u(1:m, 2:)) + u(0:m - 1, 1:n)) + u(2:, 1:n)) + 1) / 4
    end associate
  end function

  ! What the code did before.
  subroutine sweep_with_mpi(u)
    real(c_double), intent(inout) :: u(lo(1) - 1:, lo(2) - 1:)
    call shift(0, 1, u(hi(1), :), u(lo(1) - 1, :))
    call shift(0, -1, u(lo(1), :), u(hi(1) + 1, :))
    call shift(1, 1, u(:, hi(2)), u(:, lo(2) - 1))
    call shift(1, -1, u(:, lo(2)), u(:, hi(2) + 1))
    u(lo(1):hi(1), lo(2):hi(2)) = swept(u)
  end subroutine

  integer(c_int) function sweep_on_cpu(tile) bind(c)
    type(spillway_tile), intent(in) :: tile
    real(c_double), pointer :: old(:, :), new(:, :)
    call spillway_view(tile, 1, old)
    call spillway_view(tile, 2, new)
    associate (first => tile%box%lo(2), last => tile%box%hi(2) - 1)
      new(first:last, :) = swept(old(first - 1:last + 1, :))
    end associate
    sweep_on_cpu = 0
  end function

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status /= spillway_ok) error stop spillway_error()
  end subroutine

  ! The same sweeps, on whatever device there is and whether or not the plate fits it.
  subroutine hand_over(u)
    real(c_double), intent(inout), contiguous :: u(:, :)
    type(c_ptr) :: runtime, array
    type(spillway_box) :: own, stored
    type(spillway_kernel) :: kernel
    integer :: sweep
    own = spillway_box([lo(2), lo(1), 0], [hi(2), hi(1), 0] + 1)
    stored = spillway_box(own%lo - 1, own%hi + 1)
    kernel%on_cpu = c_funloc(sweep_on_cpu)
#ifdef WITH_GPU
    kernel%on_gpu = c_funloc(sweep_on_gpu)
#endif
    call check(spillway_start(grid, runtime=runtime))
    call check(spillway_create(runtime, spillway_float64, 2, int(cells(2:1:-1), c_int64_t), array=array))
    call check(spillway_import(array, u, own, stored))
    do sweep = 1, sweeps
      call check(spillway_for_each_tile("jacobi"//c_null_char, 2, &
                                        [spillway_access(array, reach=1, edges=spillway_constant), &
                                         spillway_access(array, spillway_write)], kernel))
    end do
    call check(spillway_export(array, u, own, stored))
    call spillway_destroy(array)
    call check(spillway_finish(runtime))
  end subroutine
end module

program jacobi
  use plate
  implicit none
  real(c_double), allocatable :: own(:, :), handed(:, :)
  integer :: sweep, rank
  logical :: same
  call MPI_Init(error)
  call decompose()
  allocate (own(lo(1) - 1:hi(1) + 1, lo(2) - 1:hi(2) + 1), source=0.0_c_double)
  call sweep_with_mpi(own)
  handed = own
  do sweep = 1, sweeps
    call sweep_with_mpi(own)
  end do
  call hand_over(handed)

  same = maxval(abs(own(lo(1):hi(1), lo(2):hi(2)) - handed(lo(1):hi(1), lo(2):hi(2)))) <= 0
  call MPI_Allreduce(MPI_IN_PLACE, same, 1, MPI_LOGICAL, MPI_LAND, grid, error)
  call MPI_Comm_rank(grid, rank, error)
  if (rank == 0) print "(a)", trim(merge("same bits", "different", same))
  call MPI_Finalize(error)
  if (.not. same) error stop
end program
