"""What examples/mpi/hello.c does, in Python."""

from mpi4py import MPI

world = MPI.COMM_WORLD
total = world.reduce(world.rank)
if world.rank == 0:
    print(f"{world.size} ranks, whose numbers add up to {total}")
