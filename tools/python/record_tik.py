"""The tiksim command runs this to record a Python TIK operator: record_tik.py REQUEST PROGRAM."""

import sys
from pathlib import Path

from tiksim.tik.operators import record

sys.exit(record(Path(sys.argv[1]), Path(sys.argv[2])))
