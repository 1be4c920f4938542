# A cylinder that starts suddenly, at Re 550 and Mach 0.1 (Koumoutsakos and Leonard 1995). The gas
# starts as potential flow, since a uniform stream would send out loud sound. The drag coefficient is
# twice the force along x.
constants:
  p0: 100 / gamma
  rr: "max(x^2 + y^2, 0.01)"
  U: "1 - 0.25 * (x^2 - y^2) / rr^2"
  V: "-0.5 * x * y / rr^2"
  P: "p0 + (1 - U^2 - V^2) / 2"
  S: "2 * s - 1"
grid:
  cells: [600, 600]
  lower: [-15, -15]
  upper: [15, 15]
  # Cells of 0.005 round the cylinder, which grow by up to 2.5% each.
  stretch: {x: &growth "1.5 * S + 13.5 * S^7", y: *growth}
gas: {viscosity: 1/550}
scheme: {cfl: 1.2, positivity: false}
initial: &potential {density: "(P / p0)^(1 / gamma)", velocity: [U, V], pressure: P}
boundary: {x: &far {type: far-field, <<: *potential}, y: *far}
bodies:
  - {name: cylinder, shape: "hypot(x, y) - 0.5", type: no-slip}
time: {end: 3, refresh: 16}
output:
  history: 16
