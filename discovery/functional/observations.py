import numpy as np
from kdc.core.knowledge import Constraints
def renumbered(known, columns):
    return Constraints(**{name: m[np.ix_(columns, columns)] for name, m in vars(known).items()})
