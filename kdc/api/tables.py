"""The one way in for data."""

from typing import Unpack

from kdc.core.table import Table
from kdc.io.tables.dataset import read_dataset
from kdc.io.tables.options import Data, DataOptions

__all__ = ["Data", "DataOptions", "as_table"]


def as_table(data: Data, **options: Unpack[DataOptions]) -> Table:
    """The data as numbers, with typed columns and regimes. A `Table` is returned as it is.

    >>> table = as_table({"obs": [[0.1, 1.2], [0.4, 0.3]], "x0": [[2.5, 3.1], [2.2, 2.9]]})
    >>> table.experiments[1]
    Experiment(label='x0', targets=('x0',))
    """
    return read_dataset(data, options).table
