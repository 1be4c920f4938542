# A smooth vortex that the flow (1, 1) carries unchanged (Shu 1998). It is back where it began at
# t = 20. The box is this large because the vortex's tail is still 2e-5 at a radius of 5.
constants:
  strength: 5
  bump: "exp((1 - x^2 - y^2) / 2)"
  rho: "(1 - (gamma - 1) * strength^2 / (8 * gamma * pi^2) * bump^2)^(1 / (gamma - 1))"
  swirl: "strength / (2 * pi) * bump"
grid: {cells: [200, 200], lower: [-10, -10], upper: [10, 10]}
initial:
  density: rho
  velocity: ["1 - swirl * y", "1 + swirl * x"]
  pressure: "rho^gamma"
boundary: periodic
time: {end: 20}
output: {picture: vorticity}
