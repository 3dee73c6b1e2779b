"""Writes array-ops.jsonl to standard output. It needs JAX, and the tests do not run it."""

import importlib
import json
from collections.abc import Callable
from typing import Any

jax: Any = importlib.import_module("jax")
jnp: Any = importlib.import_module("jax.numpy")
linalg: Any = importlib.import_module("jax.scipy.linalg")
np: Any = importlib.import_module("numpy")

jax.config.update("jax_enable_x64", True)
random = np.random.default_rng(1)


def real(*shape: int) -> Any:
    return random.uniform(-2, 2, shape).round(2)


def cplx(*shape: int) -> Any:
    return real(*shape) + 1j * real(*shape)


def like(x: Any) -> Any:
    return (cplx if np.iscomplexobj(x) else real)(*np.shape(x))


def stored(x: Any) -> dict[str, Any]:
    x = np.asarray(x)
    data = [[z.real, z.imag] if np.iscomplexobj(x) else z for z in x.ravel().tolist()]
    return {"dtype": str(x.dtype), "shape": list(x.shape), "data": data}


def row(op: str, f: Callable[..., Any], *x: Any, **params: Any) -> None:
    tangents = tuple(like(v) for v in x)
    y, jvp = jax.jvp(f, x, tangents)
    cotangent = like(y)

    def pull(*x: Any) -> list[Any]:  # JAX transposes without conjugating
        return [jnp.conj(v) for v in jax.vjp(f, *x)[1](jnp.conj(cotangent))]

    vjp, second = jax.jvp(pull, x, tangents)
    lists = {"inputs": x, "tangents": tangents, "vjp": vjp, "jvp_of_vjp": second}
    singles = {"output": y, "jvp": jvp, "cotangent": cotangent}
    fields = {name: [stored(v) for v in values] for name, values in lists.items()}
    print(json.dumps({"op": op, "params": params, **fields, **{name: stored(v) for name, v in singles.items()}}))


def phase(z: Any) -> Any:
    return z / jnp.abs(z)


def anchors(vectors: Any) -> Any:
    return phase(vectors[jnp.argmax(jnp.abs(vectors), axis=0), jnp.arange(vectors.shape[1])])


def eigenvectors(a: Any) -> Any:
    vectors = jnp.linalg.eigh(a)[1]
    return vectors / anchors(vectors)


def qr(a: Any) -> Any:
    q, r = jnp.linalg.qr(a)
    signs = phase(jnp.diagonal(r))
    return jnp.concatenate([(q * signs).ravel(), (r / signs[:, None]).ravel()])


def svd(a: Any) -> Any:
    u, _, vh = jnp.linalg.svd(a, full_matrices=False)
    turn = anchors(u)
    return jnp.concatenate([(u / turn).ravel(), (vh * turn[:, None]).ravel()])


def conv(x: Any, w: Any, strides: list[int], pads: list[int]) -> None:
    def f(x: Any, w: Any) -> Any:
        return jax.lax.conv_general_dilated(x, w, strides, [(pad, pad) for pad in pads])

    row("conv", f, x, w, strides=strides, low=pads)


for make in (real, cplx):
    row("fft", jnp.fft.fft, make(2, 17))
    row("ifft", lambda x: jnp.fft.ifftn(x, axes=(0, 2)), make(3, 2, 4), axes=[0, 2])
    conv(make(2, 2, 7), make(3, 2, 3), [2], [3])
    row("logdet", lambda a: jnp.linalg.slogdet(a)[1], make(2, 3, 3))
    row("expm", linalg.expm, make(3, 3))
    row("solve_lower", lambda a, b: linalg.solve_triangular(a, b, lower=True), make(3, 3), make(3, 2))
    row("solve_upper", lambda a, b: linalg.solve_triangular(a, b, lower=False), make(3, 3), make(3))
    row("eigenvectors", eigenvectors, make(4, 4))
    row("qr", qr, make(4, 3))
    row("qr", qr, make(2, 3))
    row("svd", svd, make(4, 3))
conv(real(1, 2, 4, 5), real(2, 2, 2, 3), [1, 2], [0, 1])
conv(real(1, 1, 3, 2, 3), real(1, 1, 2, 2, 1), [1, 3, 1], [1, 0, 1])
row("expm", linalg.expm, np.array([[-49.0, 24], [-64, 31]]))
row("sort", lambda x: jnp.sort(x, axis=0, stable=True), np.array([[3.0, 1], [1, 1], [2, 0], [1, 5]]), axis=0)
row("filter_positive", lambda x: x[np.array([True, False, True])], np.array([[1.0, 2], [-1, 3], [4, -5]]))
row("solve", jnp.linalg.solve, cplx(3, 3), cplx(3, 2))
row("inv", jnp.linalg.inv, cplx(2, 2, 2))
row("det", jnp.linalg.det, cplx(4, 4))
row("cholesky", jnp.linalg.cholesky, cplx(3, 3) + 8 * np.eye(3))
row("eigvalsh", jnp.linalg.eigvalsh, cplx(3, 3))
row("svdvals", lambda a: jnp.linalg.svd(a, full_matrices=False)[1], cplx(2, 4))
