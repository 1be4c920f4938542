# A strong shock to the left.
# Toro, Riemann Solvers and Numerical Methods for Fluid Dynamics, chapter 4, test 4.
grid: {cells: [400], lower: [0], upper: [1]}
initial:
  density: 1
  velocity: [0]
  pressure: "x < 0.5 ? 0.01 : 100"
boundary: {x: outflow}
time: {end: 0.035}
