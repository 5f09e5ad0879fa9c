from importlib.resources import files

from kdc.dsl import parse, read
from kdc.geometry.exact import Geometry

HIDDEN = "latent L: Real ~ Normal(0, 1)"
SPECS = files("kdc.specs")


def geometry(body):
    return Geometry(parse(f"model M {{ {body} }}").model())


def shipped(name, model=None):
    return Geometry(read(SPECS / f"{name}.kdc").model(model))
