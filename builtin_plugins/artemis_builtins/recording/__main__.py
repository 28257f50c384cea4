"""The programs that handle video, away from the task: `record`, and `finish JOURNAL OUTPUT`."""

import os
import sys
from pathlib import Path

from artemis_builtins.recording import finishing, recorder

if sys.argv[1] == "record":
    recorder.main()
else:
    finishing.main(Path(sys.argv[2]), Path(sys.argv[3]))
# All is written. Neither a source's stray thread nor tearing modules down may delay the task.
os._exit(0)
