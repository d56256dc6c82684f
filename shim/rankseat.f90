! rankseat.h for Fortran. Compile this file with your own compiler, and link with -lrankseat.
! Where C returns NULL, a string is empty.
module rankseat
  use, intrinsic :: iso_c_binding
  implicit none
  private

  integer(c_int), parameter, public :: RANKSEAT_NODE = 0, RANKSEAT_PACKAGE = 1, RANKSEAT_NUMA = 2, &
                                       RANKSEAT_GPU = 3

  public :: rankseat_rank, rankseat_size, rankseat_local_rank, rankseat_local_rank_of
  public :: rankseat_color, rankseat_index, rankseat_count, rankseat_color_of
  public :: rankseat_cpus, rankseat_numa_nodes, rankseat_gpus, rankseat_gpu_bus_ids
  public :: rankseat_network_device
  public :: rankseat_host_of, rankseat_cpus_of, rankseat_numa_nodes_of, rankseat_gpus_of

  interface
    integer(c_int) function rankseat_rank() bind(c)
      import
    end function
    integer(c_int) function rankseat_size() bind(c)
      import
    end function
    integer(c_int) function rankseat_local_rank() bind(c)
      import
    end function
    integer(c_int) function rankseat_color(scope) bind(c)
      import
      integer(c_int), value :: scope
    end function
    integer(c_int) function rankseat_index(scope) bind(c)
      import
      integer(c_int), value :: scope
    end function
    integer(c_int) function rankseat_count(scope) bind(c)
      import
      integer(c_int), value :: scope
    end function
    integer(c_int) function rankseat_local_rank_of(rank) bind(c)
      import
      integer(c_int), value :: rank
    end function
    integer(c_int) function rankseat_color_of(rank, scope) bind(c)
      import
      integer(c_int), value :: rank, scope
    end function
    type(c_ptr) function c_cpus() bind(c, name="rankseat_cpus")
      import
    end function
    type(c_ptr) function c_numa_nodes() bind(c, name="rankseat_numa_nodes")
      import
    end function
    type(c_ptr) function c_gpus() bind(c, name="rankseat_gpus")
      import
    end function
    type(c_ptr) function c_gpu_bus_ids() bind(c, name="rankseat_gpu_bus_ids")
      import
    end function
    type(c_ptr) function c_network_device() bind(c, name="rankseat_network_device")
      import
    end function
    type(c_ptr) function c_host_of(rank) bind(c, name="rankseat_host_of")
      import
      integer(c_int), value :: rank
    end function
    type(c_ptr) function c_cpus_of(rank) bind(c, name="rankseat_cpus_of")
      import
      integer(c_int), value :: rank
    end function
    type(c_ptr) function c_numa_nodes_of(rank) bind(c, name="rankseat_numa_nodes_of")
      import
      integer(c_int), value :: rank
    end function
    type(c_ptr) function c_gpus_of(rank) bind(c, name="rankseat_gpus_of")
      import
      integer(c_int), value :: rank
    end function
    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  function from_c(pointer) result(text)
    type(c_ptr), intent(in) :: pointer
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    text = ''
    if (.not. c_associated(pointer)) return
    call c_f_pointer(pointer, letters, [strlen(pointer)])
    text = transfer(letters, repeat(' ', size(letters)))
  end function

  function rankseat_cpus() result(text)
    character(:), allocatable :: text
    text = from_c(c_cpus())
  end function

  function rankseat_numa_nodes() result(text)
    character(:), allocatable :: text
    text = from_c(c_numa_nodes())
  end function

  function rankseat_gpus() result(text)
    character(:), allocatable :: text
    text = from_c(c_gpus())
  end function

  function rankseat_gpu_bus_ids() result(text)
    character(:), allocatable :: text
    text = from_c(c_gpu_bus_ids())
  end function

  function rankseat_network_device() result(text)
    character(:), allocatable :: text
    text = from_c(c_network_device())
  end function

  function rankseat_host_of(rank) result(text)
    integer, intent(in) :: rank
    character(:), allocatable :: text
    text = from_c(c_host_of(int(rank, c_int)))
  end function

  function rankseat_cpus_of(rank) result(text)
    integer, intent(in) :: rank
    character(:), allocatable :: text
    text = from_c(c_cpus_of(int(rank, c_int)))
  end function

  function rankseat_numa_nodes_of(rank) result(text)
    integer, intent(in) :: rank
    character(:), allocatable :: text
    text = from_c(c_numa_nodes_of(int(rank, c_int)))
  end function

  function rankseat_gpus_of(rank) result(text)
    integer, intent(in) :: rank
    character(:), allocatable :: text
    text = from_c(c_gpus_of(int(rank, c_int)))
  end function
end module
