"""Writes numpy_loops.txt.gz, NumPy's results for the loops. Run it here, on x86-64.

A line is: function, operands' dtype, result's dtype, then the result and each
operand as hexadecimal bytes.
"""

import gzip
import os
import warnings

# NumPy's wider vector loops fuse complex products.
os.environ["NPY_DISABLE_CPU_FEATURES"] = "X86_V3 X86_V4 AVX512_ICL AVX512_SPR"
import numpy as np

warnings.simplefilter("ignore")
rng = np.random.default_rng(1)
DTYPES = [np.dtype(c) for c in "?bBhHiIlLefdFD"]
SPECIAL = [0.0, -0.0, 1, -1, np.inf, -np.inf, np.nan]
EDGES = [0.5, -0.99, 127.5, 128, -129, 255.9, 256, 2049, 32768, 65504, 65519.99, 65520, 2**-25,
         2**-24, 1e-40, 5e-324, 1 + 2**-11 + 2**-40, 2**24 + 1, 2**31 - 1, 2**31, -(2**31), 3e9,
         2**32, 2**63, -(2**63), 1e19, 2**64, 1e30, -1e30, 1e300]


def sample(t):
    if t.kind == "b":
        return np.array([False, True])
    if t.kind in "iu":
        edges = [0, 1, -1, 127, 128, 2049, 65519, 65520, 2**15, 2**24 + 1, 2**31 - 1, 2**31,
                 2**53 + 1, 2**60 + 2**36 + 1, 2**63 - 1, -(2**63), -(2**63) + 2**39 + 1]
        return np.append(edges, rng.integers(-(2**63), 2**63 - 1, 6)).astype(t)
    if t.kind == "f":
        return np.array(SPECIAL + EDGES + list(100 * rng.standard_normal(6)), float).astype(t)
    grid = [complex(re, im) for re in SPECIAL for im in SPECIAL]
    return np.array(grid + [complex(re, rng.normal()) for re in EDGES + list(rng.normal(size=20))]).astype(t)


def pairs(values):
    a, b = (x.ravel() for x in np.meshgrid(values, values))
    keep = rng.permutation(len(a))[:160]
    corner = [x.ravel() for x in np.meshgrid(values[:7], values[:7])]
    return np.append(a[keep], corner[0]), np.append(b[keep], corner[1])


def line(name, result, *operands):
    data = (x.tobytes().hex() for x in (result, *operands))
    return " ".join([name, operands[0].dtype.name, result.dtype.name, *data]) + "\n"


lines = []
for t in DTYPES:
    x = sample(t)
    a, b = pairs(x)
    for to in DTYPES:
        # Beyond this range, NumPy's uint32 depends on an element's place in the array.
        v = x[(x.real >= -(2.0**31)) & (x.real < 2.0**32) & np.isfinite(x)] if t.kind in "fc" and to == "u4" else x
        lines.append(line("cast", v.astype(to), v))
    for name in ("negative", "conjugate", "add", "subtract", "multiply", "divide", "minimum", "maximum",
                 "logical_and", "logical_or", "logical_xor", "bitwise_and", "bitwise_or", "bitwise_xor"):
        f = getattr(np, name)
        operands = (x,) if f.nin == 1 else (a, b)
        if name in ("minimum", "maximum") and t.kind == "f":  # NumPy leaves the sign of zero open
            operands = [v[(a != 0) | (b != 0)] for v in operands]
        try:
            result = f(*operands)
        except TypeError:
            continue
        if name.startswith("logical"):
            result = result.astype(t)
        if result.dtype == t:
            lines.append(line(name, result, *operands))

with open("numpy_loops.txt.gz", "wb") as out:
    out.write(gzip.compress("".join(lines).encode(), mtime=0))
