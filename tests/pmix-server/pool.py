"""Runs a default MPIPoolExecutor, and prints the CPUs of the workers that it used."""

import os

from mpi4py.futures import MPIPoolExecutor


def own_cpus(_: int) -> str:
    return ",".join(map(str, sorted(os.sched_getaffinity(0))))


if __name__ == "__main__":
    with MPIPoolExecutor() as pool:
        print(*sorted(set(pool.map(own_cpus, range(64)))))
