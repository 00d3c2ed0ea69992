"""Rank 0 computes for 3 units, and rank 1 computes for 1 and waits for 2. Then both read for 1."""

import sys
import time

from mpi4py import MPI


def compute(until: float) -> None:
    while time.monotonic() < until:
        sum(range(20000))


def read(until: float) -> None:
    buffer = bytearray(1 << 23)
    with open("/dev/zero", "rb", buffering=0) as zeros:
        while time.monotonic() < until:
            zeros.readinto(buffer)


def main(unit: float) -> None:
    world = MPI.COMM_WORLD
    world.Barrier()
    compute(time.monotonic() + (3 * unit if world.rank == 0 else unit))
    world.allreduce(1)
    read(time.monotonic() + unit)


main(float(sys.argv[1]))
