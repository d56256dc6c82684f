! Prints this rank's seat.
!
!     gfortran $(pkg-config --variable=fortran_module rankseat) seat.f90 $(pkg-config --libs rankseat)
program seat
  use rankseat
  implicit none
  print '(a, i0, a, i0, 5a, i0)', 'rank ', rankseat_rank(), ' of ', rankseat_size(), ': CPUs ', &
    rankseat_cpus(), ', beside rank 0 on CPUs ', rankseat_cpus_of(0), ', NUMA color ', &
    rankseat_color(RANKSEAT_NUMA)
end program
