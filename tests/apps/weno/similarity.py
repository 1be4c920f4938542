"""The adiabatic boundary layer at Mach 2. As a program, prints apps/weno/cases/mach-2-layer.csv."""

import numpy as np

PRANDTL, SUTHERLAND, STEP = 0.72, 110.4 / 288, 0.01


def slopes(state):
    """Of f, u = f', C f'', T, C T' / Pr, and Y, which is the integral of T."""
    f, u, stress, heat, flux, _ = state
    c = np.sqrt(heat) * (1 + SUTHERLAND) / (heat + SUTHERLAND)
    rise = PRANDTL * flux / c
    return np.array([u, stress / c, -f * stress / c, rise, -f * rise - 1.6 * stress**2 / c, heat])


def shoot(stress, heat):
    rows = [np.array([0, 0, stress, heat, 0, 0])]
    for _ in range(700):
        a = slopes(rows[-1])
        b = slopes(rows[-1] + STEP / 2 * a)
        c = slopes(rows[-1] + STEP / 2 * b)
        rows.append(rows[-1] + STEP / 6 * (a + 2 * b + 2 * c + slopes(rows[-1] + STEP * c)))
    return np.array(rows).T


def layer():
    """Y = y sqrt(Re / 2 X), u, V = v sqrt(2 Re X) and T; and Cf sqrt(Re X)."""
    wall = np.array([0.45, 1.7])
    for _ in range(5):
        miss = [shoot(*(wall + shift))[[1, 3], -1] - 1 for shift in [[0, 0], *1e-6 * np.eye(2)]]
        wall -= np.linalg.solve(np.transpose(miss[1:] - miss[0]) / 1e-6, miss[0])
    f, u, _, heat, _, height = shoot(*wall)
    return np.array([height, u, height * u - heat * f, heat]), np.sqrt(2) * wall[0]


if __name__ == "__main__":
    print("# The adiabatic layer at Mach 2, from tests/apps/weno/similarity.py.")
    print("# Y is y sqrt(Re / 2 X), and V is v sqrt(2 Re X).\nY,u,V,T")
    table = layer()[0].T
    for row in [*table[:400:4], *table[400::20]]:
        print(",".join(f"{value:.7g}" for value in row))
