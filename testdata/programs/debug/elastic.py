"""Stands in for torchrun, which is too large for the tests to install: elastic.py COUNT SCRIPT [ARGUMENT]...

Like torchrun, it starts each worker in a session of its own, and gives it its rank in variables.
"""

import os
import subprocess
import sys

count = sys.argv[1]
workers = [
    subprocess.Popen(
        [sys.executable, "-u", *sys.argv[2:]],
        env={**os.environ, "TORCHELASTIC_RUN_ID": "none", "RANK": str(rank), "WORLD_SIZE": count},
        start_new_session=True,
    )
    for rank in reversed(range(int(count)))
]
codes = [worker.wait() for worker in workers]
sys.exit(1 if any(codes) else 0)
