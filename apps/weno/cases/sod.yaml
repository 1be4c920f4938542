# Sod's shock tube: a rarefaction, a contact and a shock.
# Toro, Riemann Solvers and Numerical Methods for Fluid Dynamics, chapter 4, test 1.
grid: {cells: [400], lower: [0], upper: [1]}
initial:
  density: "x < 0.5 ? 1 : 0.125"
  velocity: [0]
  pressure: "x < 0.5 ? 1 : 0.1"
boundary: {x: outflow}
time: {end: 0.25}
