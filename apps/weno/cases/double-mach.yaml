# A Mach 10 shock meets a wedge of 30 degrees, whose face lies along the bottom from x = 1/6
# (Woodward and Colella 1984).
constants:
  shocked: "x < 1/6 + (y + 20 * t) / sqrt(3)"
  rho: "shocked ? 8 : 1.4"
  u: "shocked ? 8.25 * cos(pi / 6) : 0"
  v: "shocked ? -8.25 * sin(pi / 6) : 0"
  p: "shocked ? 116.5 : 1"
grid: {cells: [960, 240], lower: [0, 0], upper: [4, 1]}
initial: {density: rho, velocity: [u, v], pressure: p}
boundary:
  x:
    - {type: state, density: rho, velocity: [u, v], pressure: p}
    - outflow
  y:
    - if: "x < 1/6"
      then: {type: state, density: 8, velocity: [7.144709581, -4.125], pressure: 116.5}
      else: slip
    - {type: state, density: rho, velocity: [u, v], pressure: p}
time: {end: 0.2}
output: {picture: density}
