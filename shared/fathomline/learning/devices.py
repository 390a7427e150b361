"""Where a network runs."""

import torch

from fathomline.errors import InputError
from fathomline.settings import ModelSettings


def claim_device(settings: ModelSettings) -> torch.device:
    torch.set_num_threads(settings.threads)
    if settings.device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    device = torch.device(settings.device)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        cause = (
            f"torch sees {torch.cuda.device_count()} GPUs"
            if torch.version.cuda
            else "this build of torch has no CUDA"
        )
        raise InputError(f'device is "{device}", but {cause}. Use "auto" to run without one.')
    return device
