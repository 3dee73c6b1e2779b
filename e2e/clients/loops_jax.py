"""Some programs of the folder loops as JAX's array code. It prints what loops.py prints of a gradient in a cell."""

import sys
import time
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)

Program = tuple[Callable[[jax.Array], jax.Array], np.ndarray]


def burgers() -> Program:
    def step(u: jax.Array, _: None) -> tuple[jax.Array, None]:
        left, right = jnp.roll(u, 1), jnp.roll(u, -1)
        slope = jnp.where(u > 0, u - left, right - u)
        return u - 0.05 * u * slope + 0.1 * (left - 2 * u + right), None

    def energy(start: jax.Array) -> jax.Array:
        return jnp.sum(jax.lax.scan(step, start, length=2000)[0] ** 2)

    return energy, 0.2 + np.sin(2 * np.pi * np.arange(400) / 400)


def pairs() -> Program:
    def energy(x: jax.Array) -> jax.Array:
        atoms = x.reshape(-1, 3)
        below = jnp.tri(len(atoms), k=-1, dtype=bool)
        square = jnp.where(below, jnp.sum((atoms[:, None] - atoms[None]) ** 2, axis=2), 1)
        sixth = 1 / square**3
        return jnp.sum(4 * (sixth**2 - sixth))

    i = np.arange(1000)
    return energy, np.stack([1.1 * (i % 10) + 0.05 * np.sin(i), 1.1 * (i // 10 % 10), 1.1 * (i // 100)], 1).ravel()


def huber() -> Program:
    i = np.arange(100000)
    t = i / 20000
    heights = np.exp(-t / 2) * np.cos(3 * t) + np.sin(i) / 2

    def loss(p: jax.Array) -> jax.Array:
        miss = jnp.abs(p[0] * jnp.exp(-p[1] * t) * jnp.cos(p[2] * t) - heights)
        return jnp.sum(jnp.where(miss <= 0.3, miss**2 / 2, 0.3 * (miss - 0.15)))

    return loss, np.array([0.8, 0.4, 2.7])


def main() -> None:
    f, x = {"burgers": burgers, "pairs": pairs, "huber": huber}[sys.argv[1]]()
    gradient = jax.jit(jax.grad(f))
    v = x * np.sin(np.arange(len(x)) + 1)
    seconds, slopes = [], []
    for call in range(20):
        moved = x + 1e-4 * call * v
        began = time.perf_counter()
        slopes.append(float(np.asarray(gradient(moved)) @ v))
        seconds.append(time.perf_counter() - began)
    print(seconds[0], min(seconds), slopes[0])


if __name__ == "__main__":
    main()
