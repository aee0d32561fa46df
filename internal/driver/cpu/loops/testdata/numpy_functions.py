"""Writes numpy_functions.txt.gz, NumPy's results for the functions beyond plain
arithmetic, in the format of numpy_loops.py. Run it here, on x86-64.
"""

import gzip
import os
import warnings

# NumPy's wider vector loops fuse complex products.
os.environ["NPY_DISABLE_CPU_FEATURES"] = "X86_V3 X86_V4 AVX512_ICL AVX512_SPR"
import numpy as np

warnings.simplefilter("ignore")
rng = np.random.default_rng(1)
SPECIAL = [0.0, -0.0, 1, -1, 2, -3, 0.5, np.inf, -np.inf, np.nan]
EDGES = [2.5, -1.5, 0.1, 1000, 1e-9, 1 - 1e-9, 1 + 1e-9, np.pi, np.pi / 2, 89, -710.2, 1e22, 1e-40, 5e-324, 1e308]
NAMES = [
    "floor_divide", "remainder", "fmod", "power", "reciprocal", "absolute", "sign", "maximum", "minimum", "gcd",
    "bitwise_and", "bitwise_or", "bitwise_xor", "invert", "left_shift", "right_shift", "bitwise_count", "equal",
    "not_equal", "less", "less_equal", "greater", "greater_equal", "isinf", "isfinite", "signbit", "floor", "ceil",
    "trunc", "rint", "copysign", "nextafter", "ldexp", "mantissa", "exponent", "sqrt", "exp", "exp2", "expm1",
    "log", "log2", "log10", "log1p", "sin", "cos", "tan", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh",
    "arcsinh", "arccosh", "arctanh", "cbrt", "arctan2", "hypot", "logaddexp", "logaddexp2",
]


def sample(t):
    if t.kind == "b":
        return np.array([False, True])
    if t.kind in "iu":
        info = np.iinfo(t)
        return np.append(np.array([0, 1, -1, 2, 6, -9, info.bits]).astype(t), np.array([info.min, info.max], t))
    if t.kind == "f":
        return np.array(SPECIAL + EDGES + list(rng.normal(size=8))).astype(t)
    grid = [complex(re, im) for re in SPECIAL for im in SPECIAL]
    return np.array(grid + [1e-9 - 2e-9j, 1e20 + 3e19j, 30 - 1j] + list(rng.normal(size=24).view(complex))).astype(t)


def compute(name, x, a, b):
    if name in ("mantissa", "exponent"):
        return np.frexp(x)[int(name == "exponent")], x
    if name == "ldexp":
        a = a.astype(np.ldexp(a, 0).dtype)
        n = rng.choice([0, 1, -3, 14, -140, 1030, -1070, 5000], len(a))
        return np.ldexp(a, n), a, n.astype(a.dtype)
    keep = np.ones(len(a), bool)
    if name == "power" and a.dtype.kind == "i":
        keep = b >= 0
    if name == "power" and a.dtype.kind == "c":  # C leaves the infinities open, and the error grows with the operands
        keep = (abs(a) < 4) & (abs(b) < 4)
    if name in ("maximum", "minimum", "nextafter"):  # NumPy leaves the sign of zero open
        keep = (a != 0) | (b != 0)
    f = getattr(np, name)
    operands = (x,) if f.nin == 1 else (a[keep], b[keep])
    return f(*operands), *operands


lines = []
for t in map(np.dtype, "?bBhHiIlLefdFD"):
    x = sample(t)
    corner = np.meshgrid(x[:10], x[:10])
    a, b = (np.append(v, rng.choice(x, 60 * (t.kind in "fc"))) for v in corner)
    for name in NAMES:
        try:
            result, *operands = compute(name, x, a, b)
        except TypeError:
            continue
        data = (v.tobytes().hex() for v in (result, *operands))
        lines.append(" ".join([name, operands[0].dtype.name, result.dtype.name, *data]) + "\n")

with open("numpy_functions.txt.gz", "wb") as out:
    out.write(gzip.compress("".join(lines).encode(), mtime=0))
