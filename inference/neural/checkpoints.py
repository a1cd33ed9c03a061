"""The network's weights as safetensors, a format that holds numbers and never code."""

from functools import lru_cache
from importlib.resources import files

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from ableloop.inference.neural.network import RuleNetwork
from ableloop.logic.errors import InputError

SHIPPED = str(files("ableloop.inference.neural") / "proposer.safetensors")


def packed(tensors: dict[str, Tensor], recipe: dict[str, str]) -> bytes:
    return safetensors.torch.save({name: value.cpu() for name, value in tensors.items()}, recipe)


def read(path: str) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The tensors, and the recipe that was stored with them."""
    try:
        with safe_open(path, "pt") as file:
            return {
                name: file.get_tensor(name) for name in file.offset_keys()
            }, file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} is not a checkpoint ({error}). Check the path.") from None


@lru_cache(maxsize=4)
def trained(path: str) -> RuleNetwork:
    network, (tensors, _) = RuleNetwork(), read(path)
    try:
        network.load_state_dict({name: tensors[name] for name in network.state_dict()})
    except (KeyError, RuntimeError):
        raise InputError(f"{path} holds another model. Make one with `ableloop train`.") from None
    return network.eval()
