"""The flow engine: charts learned by conditional flow matching. Its modules import torch."""
