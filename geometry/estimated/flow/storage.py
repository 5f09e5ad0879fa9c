"""A fitted flow as a NumPy archive: arrays of weights and one JSON text. Nothing is pickled."""

import json
from dataclasses import asdict
from io import BytesIO
from os import PathLike
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import torch

from kdc.core.errors import InputError
from kdc.core.table import Experiment
from kdc.geometry.estimated.axis import Axis
from kdc.geometry.estimated.flow.model import FOLDS, Flow, Variable
from kdc.geometry.estimated.flow.network import Network, Weights
from kdc.geometry.estimated.flow.training import choose_device

FORMAT, VERSION = "kdc flow", 1
MOST_BYTES = 2**31  # unpacked: 1,000 variables in 1,000 regimes take a quarter of it
ARRAYS = (*Weights._fields, "source", "mask", "freedom")
DAMAGE = (BadZipFile, EOFError, ValueError, LookupError, TypeError, RuntimeError)


def flow_bytes(flow: Flow) -> bytes:
    header = {
        "format": FORMAT,
        "version": VERSION,
        "variables": [asdict(each) for each in flow.variables],
        "experiments": [asdict(each) for each in flow.experiments],
        "control": flow.control,
        "seed": flow.seed,
    }
    arrays: dict[str, Any] = {
        f"{name}{fold}": tensor.cpu().numpy()
        for fold, network in enumerate(flow.networks)
        for name, tensor in zip(ARRAYS, (*network.weights, *network[1:]), strict=True)
    }
    buffer = BytesIO()
    np.savez_compressed(buffer, header=json.dumps(header), **arrays)
    return buffer.getvalue()


def load_flow(path: str | PathLike[str], device: str = "cpu") -> Flow:
    place = choose_device(device)
    try:
        with ZipFile(path) as archive:
            if sum(each.file_size for each in archive.infolist()) > MOST_BYTES:
                raise InputError(f"{path} unpacks to over {MOST_BYTES // 2**30} GiB, the limit.")
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(str(arrays["header"]))
            if header["format"] != FORMAT or header["version"] > VERSION:
                raise InputError(f"{path} was saved by a later release of kdc. Upgrade to read it.")
            return _checked(_flow(header, arrays, place))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except DAMAGE:
        raise InputError(f"{path} is not a fit that --save wrote, or it is damaged.") from None


def _flow(header: dict[str, Any], arrays: Any, device: torch.device) -> Flow:
    networks = []
    for fold in range(FOLDS):
        *weights, source, mask, freedom = (
            torch.from_numpy(arrays[f"{name}{fold}"]).to(device) for name in ARRAYS
        )
        networks.append(Network(Weights(*weights), source, mask, freedom))
    return Flow(
        tuple(_variable(**each) for each in header["variables"]),
        tuple(
            Experiment(each["label"], None if each["targets"] is None else tuple(each["targets"]))
            for each in header["experiments"]
        ),
        header["control"],
        tuple(networks),
        header["seed"],
    )


def _variable(
    name: str, as_input: Any, as_response: Any, inputs: Any, points: Any, levels: Any = ()
) -> Variable:
    return Variable(
        name,
        Axis(**as_input) if isinstance(as_input, dict) else tuple(as_input),
        as_response and Axis(**as_response),
        tuple(inputs),
        tuple(points),
        tuple(levels),
    )


def _checked(flow: Flow) -> Flow:
    """Chart one point, so that parts which do not fit together fail now."""
    point = np.zeros((1, len(flow.variables)))
    for variable in flow.flowing:
        if not np.isfinite(flow.coordinates(flow.control, variable, point).z).all():
            raise ValueError("the weights are not finite")
    return flow
