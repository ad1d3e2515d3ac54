# SPDX-License-Identifier: MIT
"""How much memory a process has needed, as Linux tells it."""

from pathlib import Path


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024
