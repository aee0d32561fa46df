"""Prints numpy_promotion.txt: NumPy's answers to the questions of package dtype."""

import numpy as np

DTYPES = [np.dtype(c) for c in "?bBhHiIlLefdFD"]

for a in DTYPES:
    print("dtype", a, a.kind, a.itemsize, np.zeros(1, a).real.dtype)
    for weak in (True, 1, 1.0, 1j):
        print("weak", a, type(weak).__name__, (np.zeros(1, a) + weak).dtype)
    for b in DTYPES:
        casts = (str(np.can_cast(a, b, rule)).lower() for rule in ("safe", "same_kind"))
        print("pair", a, b, np.promote_types(a, b), *casts)
