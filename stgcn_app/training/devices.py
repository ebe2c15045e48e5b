"""Which device to compute on."""

import torch

from pose import InputError
from stgcn_app.training.settings import Hardware, StepForm


def choose_device(wanted: str = "auto") -> str:
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    usable = [name for name in present if present[name]]
    if wanted not in ("auto", *usable):
        raise InputError(
            f"the device '{wanted}' is not available; this machine has {', '.join(usable)}"
        )
    return usable[0] if wanted == "auto" else wanted


def check_hardware(hardware: Hardware) -> None:
    """Refuse what this machine cannot do, before anything is written."""
    device, count = choose_device(hardware.device), torch.cuda.device_count()
    if device == "cuda" and hardware.devices > count:
        raise InputError(f"this machine has {count} GPUs, not {hardware.devices}")
    if device == "mps" and hardware.devices * hardware.nodes > 1:
        raise InputError("Apple's GPU trains in one process; for several, add --device cpu")
    choose_step(hardware)


def choose_step(hardware: Hardware) -> StepForm:
    if choose_device(hardware.device) == "cuda" and hardware.devices * hardware.nodes == 1:
        return hardware.step
    if hardware.step not in ("auto", "eager"):
        raise InputError(f"--step {hardware.step} needs training on exactly one CUDA GPU")
    return "eager"
