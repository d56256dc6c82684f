#!/usr/bin/env python3
"""Prints this rank's seat, through librankseat and ctypes."""

import ctypes

NODE, PACKAGE, NUMA, GPU = range(4)


def main() -> None:
    library = ctypes.CDLL("librankseat.so.0")
    library.rankseat_cpus_of.restype = ctypes.c_char_p
    rank = library.rankseat_rank()
    if rank < 0:
        raise SystemExit('this process has no seat; start it with "rankseat run"')
    own, first = (library.rankseat_cpus_of(whose).decode() for whose in (rank, 0))
    print(
        f"rank {rank} of {library.rankseat_size()}: CPUs {own},",
        f"beside rank 0 on CPUs {first}, NUMA color {library.rankseat_color(NUMA)}",
    )


if __name__ == "__main__":
    main()
