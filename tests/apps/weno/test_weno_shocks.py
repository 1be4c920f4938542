import exact_riemann
import numpy as np
import pytest
from flows import ORDERS, arguments, centres, either_flux, reference_file, solve  # noqa: F401

# The two states, then from Toro's table 4.3: the middle pressure, velocity and two densities.
TORO = {
    "sod": ((1, 0, 1), (0.125, 0, 0.1), (0.30313, 0.92745, 0.42632, 0.26557)),
    "toro-2": ((1, -2, 0.4), (1, 2, 0.4), (0.00189, 0, 0.02185, 0.02185)),
    "toro-3": ((1, 0, 1000), (1, 0, 0.01), (460.894, 19.5975, 0.57506, 5.99924)),
    "toro-4": ((1, 0, 0.01), (1, 0, 100), (46.0950, -6.19633, 5.99242, 0.57511)),
    "toro-5": (
        (5.99924, 19.5975, 460.894),
        (5.99242, -6.19633, 46.095),
        (1691.64, 8.68975, 14.2823, 31.0426),
    ),
}


def riemann_errors(result, left, right, jump=0.5):
    """The mean errors of density, velocity and pressure, over the range of each."""
    x = centres([result.density.size])[0]
    exact = exact_riemann.profile(left, right, (x - jump) / result.time)
    found = np.array([result.density, result.velocity[0], result.pressure])
    return np.abs(found - exact).mean(axis=1) / np.ptp(exact, axis=1)


def assert_conserved(history, names=("mass", "energy")):
    for name in names:
        np.testing.assert_allclose(history[name], history[name][0], rtol=2e-15, atol=0)


@pytest.mark.parametrize("name", TORO)
def test_the_exact_solver_gives_toros_table(name):
    left, right, table = TORO[name]
    p, u = exact_riemann.middle(left, right)
    densities = exact_riemann.profile(left, right, [u - 1e-9, u + 1e-9])[0]
    np.testing.assert_allclose([p, u, *densities], table, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("name", TORO)
@pytest.mark.parametrize("order", ORDERS)
def test_toros_problems(programs, name, order):
    result = solve(programs, name, 1, scheme_order=order)
    assert riemann_errors(result, *TORO[name][:2]).max() < (0.015 if order == 3 else 0.009)


@pytest.mark.parametrize("order", ORDERS)
def test_a_strong_shock_in_single_precision_with_js_weights(programs, order):
    scheme = {"order": order, "weights": "js", "precision": "float32"}
    result = solve(programs, "toro-3", 1, scheme=scheme)
    assert result.density.dtype == np.float32
    assert riemann_errors(result, *TORO["toro-3"][:2]).max() < (0.02 if order == 3 else 0.012)


@pytest.mark.parametrize(("density", "speed"), [(1.2, 340), (1e-27, 1e4), (1e20, 1e-3)])
def test_units_do_not_matter_even_at_order_9_in_single_precision(programs, density, speed):
    scheme = {"order": 9, "precision": "float32"}
    initial = {
        "density": f"{density} * (x < 0.5 ? 1 : 0.125)",
        "pressure": f"{density * speed**2} * (x < 0.5 ? 1 : 0.1)",
    }
    scaled = solve(programs, "sod", 1, scheme=scheme, initial=initial, time_end=0.25 / speed)
    plain = solve(programs, "sod", 1, scheme_order=9)
    assert np.abs(scaled.density / density - plain.density).mean() < 2e-5


@pytest.mark.parametrize("order", [5, 9])
def test_the_limiter_carries_a_pressure_ratio_of_a_billion(programs, order):
    left, right = (2, 0, 1e9), (1e-3, 0, 1)
    settings = {
        "initial": {"density": "x < 0.5 ? 2 : 1e-3", "pressure": "x < 0.5 ? 1e9 : 1"},
        "scheme_order": order,
        "time_end": 4e-6,
    }
    errors = riemann_errors(solve(programs, "sod", 1, **settings), left, right)
    assert errors[0] < 0.002
    assert errors[2] < 0.002


def test_a_vacuum_opens_symmetrically(programs):
    settings = {"initial_velocity": ["x < 0.5 ? -20 : 20"], "time_end": 0.02, "scheme_order": 7}
    result = solve(programs, "toro-2", 1, **settings)
    assert 0 < result.density.min() < 1e-3
    np.testing.assert_array_equal(result.density, result.density[::-1])


def test_a_viscous_blast_needs_the_limiter(programs):
    settings = {"grid_cells": [200], "gas_viscosity": 0.01, "time_end": 0.005}
    assert_conserved(solve(programs, "woodward-colella", 1, **settings).history)
    without = arguments("woodward-colella", settings | {"scheme_positivity": False})
    assert "set scheme.positivity to true" in programs.start("weno", *without, "-o", "bare").stderr


def test_a_mach_2000_jet_enters_gas_at_rest(programs):
    jet = {"type": "state", "density": 5, "velocity": [800, 0], "pressure": 0.4127}
    case = {
        "grid": {"cells": [60, 20], "upper": [1, 0.25]},
        "gas": {"gamma": "5/3"},
        "initial": {"density": 0.5, "pressure": 0.4127},
        "boundary": {
            "x": [{"if": "y < 0.05", "then": jet, "else": "slip"}, "outflow"],
            "y": ["slip", "outflow"],
        },
        "time": {"end": 0.001},
    }
    result = solve(programs, case)
    assert result.history["dt"][1] == pytest.approx(0.5 / 60 / 800, rel=0.01)
    # Its head moves at the speed at which the two momentum fluxes balance, or a little faster.
    head = (result.velocity[0, 0] > 100).sum() / 60
    assert head == pytest.approx(0.8 / (1 + np.sqrt(0.1)), abs=0.12)


@pytest.mark.parametrize("order", ORDERS)
def test_woodward_colella_keeps_its_mass_and_energy(programs, order):
    result = solve(programs, "woodward-colella", 1, scheme_order=order, grid_cells=[400])
    assert_conserved(result.history)
    # The converged peak is about 6.5, at x = 0.78.
    assert centres([400])[0][result.density.argmax()] == pytest.approx(0.78, abs=0.01)
    assert 4.5 < result.density.max() < 6.7


def test_shu_osher_agrees_with_athena(programs):
    reference = np.loadtxt(reference_file("shu_osher_athena_1600.txt"))
    initial = {
        "density": "x < 1 ? 3.857143 : 1 + 0.2 * sin(5 * x)",
        "velocity": ["x < 1 ? 2.629369 : 0"],
        "pressure": "x < 1 ? 10.33333 : 1",
    }
    result = solve(programs, "shu-osher", 1, grid={"cells": [1600], "upper": [10]}, initial=initial)
    assert np.abs(result.density - reference[:, 2]).mean() < 0.007  # Athena++ is of second order.


@pytest.mark.parametrize("order", ORDERS)
def test_double_mach_reflection(programs, order):
    result = solve(programs, "double-mach", 2, scheme_order=order, grid_cells=[120, 30])
    x, y = centres([120, 30], 0, [4, 1])
    fronts = [x[row][result.density[row] > 3].max() for row in (0, -1)]
    assert fronts[0] == pytest.approx(2.78, abs=0.07)  # The foot of the Mach stem.
    assert fronts[1] == pytest.approx(1 / 6 + (y[-1, 0] + 4) / np.sqrt(3), abs=0.05)


@pytest.mark.parametrize(("order", "viscosity"), [(3, 0), (5, 0), (7, 0), (9, 0), (5, 1e-3)])
def test_the_2d_riemann_problem_is_symmetric_to_the_bit(programs, order, viscosity):
    result = solve(
        programs, "riemann-2d", 2, grid_cells=[50, 50], scheme_order=order, gas_viscosity=viscosity
    )
    assert result.velocity.min() < -0.1
    np.testing.assert_array_equal(result.density, result.density.T)
    np.testing.assert_array_equal(result.pressure, result.pressure.T)
    np.testing.assert_array_equal(result.velocity[0], result.velocity[1].T)


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize(
    "face",
    ["periodic", "slip", "no-slip", {"if": "x + y < 0.6", "then": "slip", "else": "no-slip"}],
    ids=["periodic", "slip", "no-slip", "mixed"],
)
def test_a_viscous_blast_in_a_closed_box_keeps_its_mass_and_energy(programs, axes, face):
    case = {
        "grid": {"cells": [14, 11, 2][:axes], "upper": [1, 1, 0.2][:axes]},
        "gas": {"viscosity": 0.02, "sutherland": {"reference": 1, "constant": 0.4}},
        "initial": {
            "density": "1 + x * y + z",
            "velocity": ["sin(5 * y)", "x", "y - x"][:axes],
            "pressure": "hypot(x - 0.3, y - 0.4) < 0.2 ? 20 : 1",
        },
        "boundary": dict.fromkeys("xyz"[:axes], face),
        "time": {"steps": 150},
    }
    history = solve(programs, case).history
    assert np.ptp(history["kinetic_energy"]) > 0.1
    assert_conserved(history)
