"""Starts two workers, for the debugger's tests. Its argument is a start method of multiprocessing, or ranked."""

import multiprocessing
import os
import sys


def work(number: int) -> None:
    square = number * number  # @work
    if square == 99 * 99:
        raise KeyError(number)  # @raise
    # One write keeps the workers' lines apart.
    sys.stdout.write(f"square {square}\n")


if __name__ == "__main__" and sys.argv[1] == "ranked":
    work(int(os.environ["RANK"]))
elif __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    workers = [multiprocessing.Process(target=work, args=(7,)) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()  # @join
    breakpoint()
    print("joined", sorted(worker.exitcode or 0 for worker in workers))  # @joined
