"""seat.c in Python, which loads the MPI library with dlopen."""

import importlib
import os


def cpus():
    return ",".join(map(str, sorted(os.sched_getaffinity(0))))


before = cpus()
os.sched_setaffinity(0, range(os.cpu_count()))
world = importlib.import_module("mpi4py.MPI").COMM_WORLD
line = f"rank={world.rank} size={world.size} before={before} cpus={cpus()}\n"
os.write(1, line.encode())
