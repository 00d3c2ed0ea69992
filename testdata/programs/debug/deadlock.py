"""Rank 1 waits for a message, or with the argument "crash" crashes, while the others wait for rank 1."""

import ctypes
import os
import sys
import threading

from mpi4py import MPI


def read_mesh() -> None:
    if sys.argv[1:] == ["crash"]:
        ctypes.string_at(8)  # @crash
    MPI.COMM_WORLD.Recv(bytearray(1), source=0)  # @receive


def idle() -> None:
    threading.Event().wait()  # @idle


# Ranks that wait in MPI keep their cores busy.
os.nice(19)
threading.Thread(target=idle, daemon=True).start()
print("rank", MPI.COMM_WORLD.rank, "is ready", flush=True)
if MPI.COMM_WORLD.rank == 1:
    read_mesh()  # @read
MPI.COMM_WORLD.Barrier()  # @barrier
