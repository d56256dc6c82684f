! seat.c in Fortran, through mpif.h, or the module that MODULE names.
program seat
  use iso_c_binding
#ifdef MODULE
  use MODULE
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  interface
    integer(c_int) function sched_setaffinity(pid, size, mask) bind(c)
      import
      integer(c_int), value :: pid
      integer(c_size_t), value :: size
      integer(c_long) :: mask
    end function
  end interface
  integer :: rank, size, failure
  character(256) :: before

  before = cpus()
  failure = sched_setaffinity(0, 8_c_size_t, -1_c_long)
  call MPI_Init(failure)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, failure)
  call MPI_Comm_size(MPI_COMM_WORLD, size, failure)
  print '(a, i0, a, i0, 4a)', 'rank=', rank, ' size=', size, ' before=', trim(before), ' cpus=', trim(cpus())
  call MPI_Finalize(failure)

contains

  character(256) function cpus()
    character(*), parameter :: key = 'Cpus_allowed_list:'
    integer :: unit
    open (newunit=unit, file='/proc/self/status', action='read')
    cpus = ''
    do while (index(cpus, key) /= 1)
      read (unit, '(a)') cpus
    end do
    close (unit)
    cpus = cpus(len(key) + 2:)
  end function
end program
