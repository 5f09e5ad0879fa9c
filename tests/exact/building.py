from importlib.resources import files
from pathlib import Path

from kdc.dsl import parse, read
from kdc.geometry.exact import Geometry

HIDDEN = "latent L: Real ~ Normal(0, 1)"
FORK = f"{HIDDEN} X: Real ~ Normal(L, 1)  Y: Real ~ Normal(L, 1)"
BOW = f"{HIDDEN} X: Real ~ Normal(L, 1)  Y: Real ~ Normal(X + L, 1)"
FRONT_DOOR = f"{HIDDEN} X: Real ~ Normal(L, 1) M: Real ~ Normal(X, 1) Y: Real ~ Normal(M + L, 1)"
TWO_FORKS = f"""{HIDDEN} latent K: Real ~ Normal(0, 1)
    X: Real ~ Normal(L, 1)  M: Real ~ Normal(L + K, 1)  Y: Real ~ Normal(K, 1)"""
ROOT = Path(__file__).parents[2]
SPECS = files("kdc.specs")


def geometry(body):
    return Geometry(parse(f"model M {{ {body} }}").model())


def shipped(name, model=None):
    return Geometry(read(SPECS / f"{name}.kdc").model(model))
