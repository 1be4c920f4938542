# Two strong shocks collide.
# Toro, Riemann Solvers and Numerical Methods for Fluid Dynamics, chapter 4, test 5.
grid: {cells: [400], lower: [0], upper: [1]}
initial:
  density: "x < 0.5 ? 5.99924 : 5.99242"
  velocity: ["x < 0.5 ? 19.5975 : -6.19633"]
  pressure: "x < 0.5 ? 460.894 : 46.0950"
boundary: {x: outflow}
time: {end: 0.035}
