"""An MPI program for the debugger's tests. Its argument says how it ends: well, raise or hang."""

import sys

from mpi4py import MPI

world = MPI.COMM_WORLD
rank = world.Get_rank()


class Model:
    def __init__(self) -> None:
        self.weights = [0.5, float(rank)]

    def forward(self, x: int) -> int:
        doubled = 2 * x  # @forward
        return doubled


def main(ending: str) -> int:
    model, total, nothing = Model(), 0, None
    for step in range(4):
        total += model.forward(step + rank)  # @loop
    print("total", total, nothing)  # @print
    if ending == "raise" and rank == 1:
        raise ValueError(f"bad total {total}")  # @raise
    if ending == "hang" and rank == 0:
        world.recv(source=1)  # @receive
    elif ending == "hang":
        world.Barrier()  # @barrier
    return 3 if total == 99 else 0  # @end


sys.exit(main(sys.argv[1]))
