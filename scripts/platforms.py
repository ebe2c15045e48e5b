"""Downloads what an install would take on each platform: `python -m scripts.platforms`.

It shows that the wheels exist, not that they run.
"""

import json
import re
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

import typer

_ROOT = Path(__file__).parent.parent
_SYSTEMS = {"linux": "Linux", "darwin": "Darwin", "win32": "Windows"}
_NOTABLE = ("torch", "mediapipe", "opencv_contrib_python", "onnxruntime")

# `--platform` chooses the wheels, but pip still judges markers by the machine that it runs on.
_PIP_ELSEWHERE = """
import json, runpy, sys
from pip._vendor.packaging import markers
environment = markers.default_environment() | json.loads(sys.argv.pop(1))
markers.default_environment = environment.copy
runpy.run_module("pip", run_name="__main__")
"""


@dataclass(frozen=True)
class Platform:
    system: str  # as in `sys.platform`
    machine: str
    kernel: str
    tags: tuple[str, ...]

    def markers(self, python: str) -> dict[str, str]:
        return {
            "os_name": "nt" if self.system == "win32" else "posix",
            "platform_machine": self.machine,
            "platform_release": self.kernel,
            "platform_system": _SYSTEMS[self.system],
            "python_full_version": f"{python}.0",
            "python_version": python,
            "sys_platform": self.system,
        }


def _linux(machine: str) -> Platform:
    """With glibc 2.28."""
    kinds = ["1", "2010", "2014", *(f"_2_{minor}" for minor in range(5, 29))]
    return Platform(
        "linux", machine, "6.8.0-generic", tuple(f"manylinux{k}_{machine}" for k in kinds)
    )


PLATFORMS = {
    "Linux, x86-64": _linux("x86_64"),
    "Linux, Arm": _linux("aarch64"),
    "Linux, musl": Platform("linux", "x86_64", "6.8.0-lts", ("musllinux_1_2_x86_64",)),
    "macOS 15, Apple silicon": Platform("darwin", "arm64", "24.6.0", ("macosx_15_0_arm64",)),
    "macOS 14, Apple silicon": Platform("darwin", "arm64", "23.6.0", ("macosx_14_0_arm64",)),
    "macOS 13, Apple silicon": Platform("darwin", "arm64", "22.6.0", ("macosx_13_0_arm64",)),
    "macOS 15, Intel": Platform("darwin", "x86_64", "24.6.0", ("macosx_15_0_x86_64",)),
    "Windows, x86-64": Platform("win32", "AMD64", "11", ("win_amd64",)),
    "Windows on Arm, Arm Python": Platform("win32", "ARM64", "11", ("win_arm64",)),
    # Python reports the processor's machine, even when it is emulated.
    "Windows on Arm, x86-64 Python": Platform("win32", "ARM64", "11", ("win_amd64",)),
}


def download(platform: Platform, python: str, requirements: list[str]) -> str:
    """The notable packages that it gets, or pip's reason for failing."""
    with tempfile.TemporaryDirectory() as folder:
        command = [
            *(sys.executable, "-c", _PIP_ELSEWHERE, json.dumps(platform.markers(python))),
            *("download", "--only-binary", ":all:", "--python-version", python, "--dest", folder),
            *(f"--platform={tag}" for tag in platform.tags),
            *("-c", str(_ROOT / "constraints.txt"), *requirements),
        ]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            return "fails: " + " ".join(re.findall("^ERROR: (.*)", done.stderr, re.MULTILINE)[:1])
        versions = dict(wheel.name.split("-")[:2] for wheel in Path(folder).iterdir())
    return ", ".join(f"{name} {versions[name]}" for name in _NOTABLE if name in versions)


def main(python: str = "3.14 3.15") -> None:
    project = tomllib.loads((_ROOT / "pyproject.toml").read_text())["project"]
    extras = [item for extra in project["optional-dependencies"].values() for item in extra]
    requirements = project["dependencies"] + [r for r in extras if not r.startswith("stgcn[")]
    for name, platform in PLATFORMS.items():
        for version in python.split():
            print(f"{name}, {version}: {download(platform, version, requirements)}", flush=True)


if __name__ == "__main__":
    typer.run(main)
