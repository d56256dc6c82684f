# The mpirun dialect and its mapper.
