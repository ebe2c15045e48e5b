"""Training from the studio: `stgcn train` in a process of its own, so that the page stays live."""

import asyncio
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from pose.support.parallel import usable_cores


@dataclass
class Training:
    running: bool = False
    progress: float = 0.0  # 0 to 1
    message: str = ""

    async def run(self, takes: Path, out: Path) -> bool:
        """Whether it made a model."""
        self.progress, self.message = 0.0, "Reading the takes"
        process = await asyncio.create_subprocess_exec(
            *(
                sys.executable,
                "-m",
                "stgcn_app",
                "train",
                takes.absolute(),
                "--out",
                out.absolute(),
            ),
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            env=os.environ
            | {"OMP_NUM_THREADS": str(max(1, usable_cores() - 1)), "PYTHONUTF8": "1"},
        )
        assert process.stdout
        outcome = "Training stopped unexpectedly"
        try:
            async for raw in process.stdout:
                line = raw.decode(errors="replace").strip()
                if epoch := re.match(r"Epoch (\d+)/(\d+)", line):
                    self.progress, self.message = int(epoch[1]) / int(epoch[2]), epoch[0]
                elif line.startswith(("Validation", "error")):
                    outcome = line
            self.message = outcome
            return await process.wait() == 0
        finally:
            if process.returncode is None:
                process.kill()
