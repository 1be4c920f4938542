"""The exact solution of a Riemann problem (Toro, chapter 4). States are (density, u, pressure)."""

import numpy as np

GAMMA = 1.4
RATIO = (GAMMA - 1) / (GAMMA + 1)
POWER = (GAMMA - 1) / (2 * GAMMA)


def sound(state):
    return np.sqrt(GAMMA * state[2] / state[0])


def velocity_change(p, state):
    density, _, pressure = state
    if p > pressure:
        return (p - pressure) * np.sqrt((1 - RATIO) / density / (p + RATIO * pressure))
    return 2 * sound(state) / (GAMMA - 1) * ((p / pressure) ** POWER - 1)


def middle(left, right):
    """The pressure and the velocity between the two waves."""
    low, high = 1e-30, 1e30
    for _ in range(200):
        p = np.sqrt(low * high)
        gap = velocity_change(p, left) + velocity_change(p, right) + right[1] - left[1]
        low, high = (low, p) if gap > 0 else (p, high)
    return p, left[1] - velocity_change(p, left)


def left_of_contact(state, p, u, speed):
    density, velocity, pressure = state
    c, jump = sound(state), p / pressure
    if jump > 1:
        shock = velocity - c * np.sqrt((1 - POWER) * jump + POWER)
        return state if speed < shock else (density * (jump + RATIO) / (RATIO * jump + 1), u, p)
    speed = np.clip(speed, velocity - c, u - c * jump**POWER)
    local = (1 - RATIO) * c + RATIO * (velocity - speed)
    return (
        density * (local / c) ** (2 / (GAMMA - 1)),
        speed + local,
        pressure * (local / c) ** (1 / POWER),
    )


def profile(left, right, speeds):
    """Density, velocity and pressure at each x / t."""
    p, u = middle(left, right)
    flip = np.array([1, -1, 1])
    return np.array(
        [
            left_of_contact(left, p, u, s)
            if s < u
            else flip * left_of_contact(flip * right, p, -u, -s)
            for s in speeds
        ]
    ).T
