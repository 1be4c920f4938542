"""The same equations written the plain way, on periodic grids, to compare the solver with."""

import numpy as np
from numpy.polynomial import Polynomial

# Balsara and Shu 2000; Castro, Costa and Don 2011.
LINEAR = {2: [1, 2], 3: [1, 6, 3], 4: [1, 12, 18, 4], 5: [1, 20, 60, 40, 5]}
GLOBAL = {2: [1, -1], 3: [1, 0, -1], 4: [1, 3, -3, -1], 5: [1, 2, -6, 2, 1]}


def reconstruct(values, weights, epsilon):
    """The value after the middle one of 2r - 1 cell means, which run along the first axis."""
    r = (len(values) + 1) // 2
    nodes, quadrature = np.polynomial.legendre.leggauss(r)
    powers = [Polynomial.basis(n) for n in range(r)]
    candidates, beta = [], []
    for k in range(r):
        cells = np.arange(k + 1 - r, k + 1)
        means = np.array([p.integ()(cells + 0.5) - p.integ()(cells - 0.5) for p in powers]).T
        fit = np.tensordot(np.linalg.inv(means), values[k : k + r], 1)
        candidates.append(np.tensordot([p(0.5) for p in powers], fit, 1))
        slopes = [
            np.tensordot(np.array([p.deriv(n)(nodes / 2) for p in powers]).T, fit, 1)
            for n in range(1, r)
        ]
        beta.append(sum(np.tensordot(quadrature / 2, slope**2, 1) for slope in slopes))
    tau = np.abs(np.tensordot(np.array(GLOBAL[r]), np.array(beta), 1))
    if weights == "js":
        alpha = 1 / (np.array(beta) + 1e-6) ** 2
    else:
        alpha = 1 + (tau / (np.array(beta) + epsilon)) ** (2 if r > 3 else 1)
    return np.tensordot(LINEAR[r], alpha * candidates, 1) / np.tensordot(LINEAR[r], alpha, 1)


def primitives(q, gamma):
    velocity = q[1:-1] / q[0]
    return q[0], velocity, (gamma - 1) * (q[-1] - q[0] * (velocity**2).sum(axis=0) / 2)


def face_fluxes(q, d, order, weights, gamma):
    """On the face after each cell along direction d, which is array axis -1 - d."""
    r, axes = (order + 1) // 2, len(q) - 2
    density, velocity, pressure = primitives(q, gamma)
    sound = np.sqrt(gamma * pressure / density)
    flux = velocity[d] * q
    flux[1 + d] += pressure
    flux[-1] += pressure * velocity[d]

    def stencil(field):
        return np.array([np.roll(field, -s, -1 - d) for s in range(1 - r, r + 1)])

    mean = stencil(q)[r - 1 : r + 1].mean(axis=0)
    v, c = mean[1:-1] / mean[0], stencil(sound)[r - 1 : r + 1].mean(axis=0)
    kinetic, one = (v**2).sum(axis=0) / 2, np.ones_like(c)
    unit = np.eye(axes).reshape(axes, axes, *[1] * axes)
    waves = [(0, np.array([one, *v, kinetic]))]
    for sign in (-1, 1):
        enthalpy = c**2 / (gamma - 1) + kinetic + sign * c * v[d]
        waves.append((sign, np.array([one, *(v + sign * c * unit[d]), enthalpy]) / 2))
    waves += [(0, c * np.array([0 * one, *(unit[t] * one), v[t]])) for t in range(axes) if t != d]

    right = np.array([mean[0] * c * vector for _, vector in waves])
    left = np.linalg.inv(np.moveaxis(right, (1, 0), (-2, -1)))
    fields, fluxes = (np.einsum("...kj,sj...->sk...", left, stencil(a)) for a in (q, flux))
    speeds = np.array([np.abs(stencil(velocity[d] + s * sound)).max(axis=0) for s, _ in waves])
    parts = [
        (q[1 + d], 1),
        (pressure, 1 / c),
        *((q[1 + t], speeds[0] / c) for t in range(axes) if t != d),
    ]
    jumps = [(np.roll(a, -1, -1 - d) - a) * scale / (mean[0] * c) for a, scale in parts]
    epsilon = 1e-40 + 1e-3 * sum(jump**2 for jump in jumps)
    unrest = 500 * np.abs(np.roll(pressure, -1, -1 - d) - pressure) / (mean[0] * c)
    least = np.min([2 * kinetic / c, c, unrest - c / 100], axis=0)
    speeds = np.maximum(speeds, [least * (sign == 0) for sign, _ in waves])
    plus, minus = (fluxes + speeds * fields) / 2, (fluxes - speeds * fields) / 2
    both = reconstruct(plus[:-1], weights, epsilon) + reconstruct(minus[:0:-1], weights, epsilon)
    return np.einsum("kj...,k...->j...", right, both)


def euler_step(q, widths, dt, order, weights, gamma):
    def advanced(u):
        faces = [face_fluxes(u, d, order, weights, gamma) for d in range(len(widths))]
        return u - dt * sum((f - np.roll(f, 1, -1 - d)) / widths[d] for d, f in enumerate(faces))

    return q / 3 + 2 / 3 * advanced(3 / 4 * q + advanced(advanced(q)) / 4)


def viscous_rates(velocity, temperature, viscosity, conductivity, lengths):
    """Of momentum and energy, by Fourier derivatives."""

    def slope(field, d):
        n = field.shape[-1 - d]
        waves = 2j * np.pi * np.fft.fftfreq(n, lengths[d] / n).reshape(n, *[1] * d)
        return np.fft.ifft(waves * np.fft.fft(field, axis=-1 - d), axis=-1 - d).real

    axes = range(len(lengths))
    swelling = sum(slope(velocity[d], d) for d in axes)
    rates = 0
    for d in axes:
        stress = viscosity * np.array([slope(velocity[k], d) + slope(velocity[d], k) for k in axes])
        stress[d] -= 2 / 3 * viscosity * swelling
        power = (stress * velocity).sum(axis=0) + conductivity * slope(temperature, d)
        rates = rates + slope(np.array([*stress, power]), d)
    return rates
