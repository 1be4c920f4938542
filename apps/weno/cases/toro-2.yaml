# Two rarefactions that leave a near vacuum.
# Toro, Riemann Solvers and Numerical Methods for Fluid Dynamics, chapter 4, test 2.
grid: {cells: [400], lower: [0], upper: [1]}
initial:
  density: 1
  velocity: ["x < 0.5 ? -2 : 2"]
  pressure: 0.4
boundary: {x: outflow}
time: {end: 0.15}
