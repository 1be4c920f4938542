! Spillway for Fortran. Compile it with your program; spillway.h says what each call does.
!
! Shapes, boxes and edges list their axes in C order, the reverse of Fortran's, and positions count
! from 0. Text ends in c_null_char. An optional argument stands for one that may be NULL.
module spillway
  use, intrinsic :: iso_c_binding
  implicit none
  private :: view_shape, view_2d_32, view_2d_64, view_3d_32, view_3d_64

  enum, bind(c)
    enumerator :: spillway_ok, spillway_other_error, spillway_usage_error, spillway_file_error, &
                  spillway_budget_error, spillway_device_error
  end enum
  enum, bind(c)
    enumerator :: spillway_float32, spillway_float64, spillway_int32, spillway_int64, spillway_uint8
  end enum
  enum, bind(c)
    enumerator :: spillway_read, spillway_write, spillway_update
  end enum
  enum, bind(c)
    enumerator :: spillway_periodic, spillway_clamp, spillway_mirror, spillway_symmetric, &
                  spillway_constant
  end enum
  integer, parameter :: spillway_max_accesses = 32

  type, bind(c) :: spillway_box
    integer(c_int64_t) :: lo(3) = 0, hi(3) = 1
  end type

  type, bind(c) :: spillway_access
    type(c_ptr) :: array
    integer(c_int) :: mode = spillway_read, reach = 0
    integer(c_int) :: edges(2, 3) = spillway_periodic  ! By side and axis.
    real(c_double) :: constants(2, 3) = 0
  end type

  type, bind(c) :: spillway_tile
    type(spillway_box) :: box, owned
    integer(c_int64_t) :: stride(3)
    type(c_ptr) :: cells(spillway_max_accesses)
    integer(c_int) :: reach(spillway_max_accesses)
    type(c_ptr) :: stream, workspace, sums, context
  end type

  type, bind(c) :: spillway_kernel
    type(c_funptr) :: on_cpu = c_null_funptr, on_gpu = c_null_funptr
    type(c_ptr) :: context = c_null_ptr
    integer(c_size_t) :: context_bytes = 0, workspace_per_cell = 0
    integer(c_int) :: workspace_margin = 0, sums = 0
  end type

  ! call spillway_view(tile, n, u) points u at access n, counted from 1. Its indices are the
  ! positions in the whole array, in Fortran's order.
  interface spillway_view
    module procedure view_2d_32, view_2d_64, view_3d_32, view_3d_64
  end interface

  interface
    integer(c_int) function spillway_start(communicator, flags, runtime) &
        bind(c, name="spillway_start_fortran")
      import
      integer(c_int), value :: communicator  ! With mpi_f08, its MPI_VAL.
      character(kind=c_char), intent(in), optional :: flags(*)
      type(c_ptr), intent(inout) :: runtime
    end function

    integer(c_int) function spillway_gpu(runtime) bind(c)
      import
      type(c_ptr), value :: runtime
    end function

    integer(c_int) function spillway_wait(runtime) bind(c)
      import
      type(c_ptr), value :: runtime
    end function

    integer(c_int) function spillway_finish(runtime) bind(c)
      import
      type(c_ptr), value :: runtime
    end function

    integer(c_int) function spillway_create(runtime, type, axes, shape, ranks, array) bind(c)
      import
      type(c_ptr), value :: runtime
      integer(c_int), value :: type, axes
      integer(c_int64_t), intent(in) :: shape(*)
      integer(c_int), intent(in), optional :: ranks(*)
      type(c_ptr), intent(inout) :: array
    end function

    subroutine spillway_destroy(array) bind(c)
      import
      type(c_ptr), value :: array
    end subroutine

    integer(c_int) function spillway_boxes(array, domain, owned) bind(c)
      import
      type(c_ptr), value :: array
      type(spillway_box), intent(inout), optional :: domain, owned
    end function

    integer(c_int) function spillway_import(array, cells, box, stored) bind(c)
      import
      type(c_ptr), value :: array
      type(*), intent(in) :: cells(*)
      type(spillway_box), intent(in) :: box
      type(spillway_box), intent(in), optional :: stored
    end function

    integer(c_int) function spillway_export(array, cells, box, stored) bind(c)
      import
      type(c_ptr), value :: array
      type(*), intent(inout) :: cells(*)
      type(spillway_box), intent(in) :: box
      type(spillway_box), intent(in), optional :: stored
    end function

    integer(c_int) function spillway_fetch(array, box, step, cells) bind(c)
      import
      type(c_ptr), value :: array
      type(spillway_box), intent(in) :: box
      integer(c_int64_t), intent(in), optional :: step(*)
      type(*), intent(inout) :: cells(*)
    end function

    integer(c_int) function spillway_load(runtime, type, axes, path, dataset, ranks, array) bind(c)
      import
      type(c_ptr), value :: runtime
      integer(c_int), value :: type, axes
      character(kind=c_char), intent(in) :: path(*)
      character(kind=c_char), intent(in), optional :: dataset(*)
      integer(c_int), intent(in), optional :: ranks(*)
      type(c_ptr), intent(inout) :: array
    end function

    integer(c_int) function spillway_load_raw(runtime, type, axes, shape, path, ranks, array) bind(c)
      import
      type(c_ptr), value :: runtime
      integer(c_int), value :: type, axes
      integer(c_int64_t), intent(in) :: shape(*)
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), intent(in), optional :: ranks(*)
      type(c_ptr), intent(inout) :: array
    end function

    integer(c_int) function spillway_save(array, path, replace, future) bind(c)
      import
      type(c_ptr), value :: array
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: replace
      type(c_ptr), intent(inout), optional :: future
    end function

    integer(c_int) function spillway_sum(array, future) bind(c)
      import
      type(c_ptr), value :: array
      type(c_ptr), intent(inout) :: future
    end function

    integer(c_int) function spillway_min(array, future) bind(c)
      import
      type(c_ptr), value :: array
      type(c_ptr), intent(inout) :: future
    end function

    integer(c_int) function spillway_max(array, future) bind(c)
      import
      type(c_ptr), value :: array
      type(c_ptr), intent(inout) :: future
    end function

    integer(c_int) function spillway_dot(a, b, future) bind(c)
      import
      type(c_ptr), value :: a, b
      type(c_ptr), intent(inout) :: future
    end function

    integer(c_int) function spillway_get(future, count, results) bind(c)
      import
      type(c_ptr), value :: future
      integer(c_int), value :: count
      real(c_double), intent(inout), optional :: results(*)
    end function

    integer(c_int) function spillway_get_integer(future, result) bind(c)
      import
      type(c_ptr), value :: future
      integer(c_int64_t), intent(inout) :: result
    end function

    subroutine spillway_forget(future) bind(c)
      import
      type(c_ptr), value :: future
    end subroutine

    integer(c_int) function spillway_for_each_tile(name, count, accesses, kernel, box, future) bind(c)
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: count
      type(spillway_access), intent(in) :: accesses(*)
      type(spillway_kernel), intent(in) :: kernel
      type(spillway_box), intent(in), optional :: box
      type(c_ptr), intent(inout), optional :: future
    end function
  end interface

  procedure(spillway_for_each_tile), bind(c) :: spillway_for_each_tile_any_axis

contains

  function spillway_error() result(text)
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    interface
      type(c_ptr) function c_text() bind(c, name="spillway_error")
        import
      end function
      integer(c_size_t) function strlen(text) bind(c)
        import
        type(c_ptr), value :: text
      end function
    end interface
    call c_f_pointer(c_text(), letters, [strlen(c_text())])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

  ! The first cell within reach of a tile, its position, and the extents of the memory from there.
  subroutine view_shape(tile, n, axes, bytes, first, lo, extents)
    type(spillway_tile), intent(in) :: tile
    integer, intent(in) :: n, axes, bytes
    type(c_ptr), intent(out) :: first
    integer(c_int64_t), intent(out) :: lo(axes), extents(axes)
    first = transfer(transfer(tile%cells(n), 0_c_intptr_t) &
                     - bytes * tile%reach(n) * sum(tile%stride(1:axes)), first)
    lo = tile%box%lo(axes:1:-1) - tile%reach(n)
    extents(1:axes - 1) = tile%stride(axes - 1:1:-1) / tile%stride(axes:2:-1)
    extents(axes) = tile%box%hi(1) - tile%box%lo(1) + 2 * tile%reach(n)
  end subroutine

  subroutine view_2d_32(tile, n, u)
    type(spillway_tile), intent(in) :: tile
    integer, intent(in) :: n
    real(c_float), pointer, intent(out) :: u(:, :)
    type(c_ptr) :: first
    integer(c_int64_t) :: lo(2), extents(2)
    call view_shape(tile, n, 2, 4, first, lo, extents)
    call c_f_pointer(first, u, extents)
    u(lo(1):, lo(2):) => u
  end subroutine

  subroutine view_2d_64(tile, n, u)
    type(spillway_tile), intent(in) :: tile
    integer, intent(in) :: n
    real(c_double), pointer, intent(out) :: u(:, :)
    type(c_ptr) :: first
    integer(c_int64_t) :: lo(2), extents(2)
    call view_shape(tile, n, 2, 8, first, lo, extents)
    call c_f_pointer(first, u, extents)
    u(lo(1):, lo(2):) => u
  end subroutine

  subroutine view_3d_32(tile, n, u)
    type(spillway_tile), intent(in) :: tile
    integer, intent(in) :: n
    real(c_float), pointer, intent(out) :: u(:, :, :)
    type(c_ptr) :: first
    integer(c_int64_t) :: lo(3), extents(3)
    call view_shape(tile, n, 3, 4, first, lo, extents)
    call c_f_pointer(first, u, extents)
    u(lo(1):, lo(2):, lo(3):) => u
  end subroutine

  subroutine view_3d_64(tile, n, u)
    type(spillway_tile), intent(in) :: tile
    integer, intent(in) :: n
    real(c_double), pointer, intent(out) :: u(:, :, :)
    type(c_ptr) :: first
    integer(c_int64_t) :: lo(3), extents(3)
    call view_shape(tile, n, 3, 8, first, lo, extents)
    call c_f_pointer(first, u, extents)
    u(lo(1):, lo(2):, lo(3):) => u
  end subroutine
end module
