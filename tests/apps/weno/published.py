"""Points of published curves, for the tests and for scripts/plot_flows.py."""

# Case M1.7R200 of Trettel and Larsson (2016), from github.com/atrettel/sheardata (CC BY 4.0).
FROM_WALL = [0.01, 0.02, 0.04, 0.07, 0.1, 0.2, 0.3, 0.5, 0.7, 1]
CHANNEL = {
    "u": [0.149, 0.283, 0.492, 0.683, 0.788, 0.929, 0.989, 1.064, 1.116, 1.149],
    "temperature": [1.111, 1.196, 1.304, 1.382, 1.416, 1.454, 1.466, 1.477, 1.481, 1.483],
}

# OpenSBLI's reference curve for Katzer's case: 1000 Cf, and the wall's pressure over the inlet's.
ALONG_PLATE = [50, 100, 125, 150, 200, 225, 250, 300, 350, 400]
FRICTION = [1.747, 1.397, 0.520, -0.185, -0.167, -0.338, -0.638, 0.202, 0.638, 0.741]
PRESSURE = [0.997, 1.000, 1.050, 1.128, 1.174, 1.181, 1.227, 1.357, 1.392, 1.402]

# The cylinder at Re 550 of Koumoutsakos and Leonard (1995), by way of PetIBM. Time is in diameters.
SINCE_START = [0.25, 0.4, 0.5, 1, 1.5, 2, 2.5, 3]
DRAG = [0.739, 0.704, 0.741, 1.113, 1.287, 1.207, 1.125, 1.063]
