"""Joins and leaves the group of processes that torchrun started."""

import os

import torch
from torch import distributed


def join(device: torch.device) -> torch.device:
    """Joins the group, if there is one, and returns this process's own device."""
    if "LOCAL_RANK" not in os.environ:
        return device
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    if not distributed.is_initialized():
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    return device


def leave() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()


def is_first() -> bool:
    """Whether this is the one process that writes results."""
    return int(os.environ.get("RANK", "0")) == 0
