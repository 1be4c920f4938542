# A laminar layer on an adiabatic plate at Mach 2. It enters as the similarity solution, where its
# displacement thickness is 1, and should stay that: Cf sqrt(Re X) = 0.63143, with a wall at 1.676194.
constants:
  Re: 950
  X: "x + 88.5"  # From the leading edge.
  Y: "y / sqrt(2 * X / Re)"
  U: {file: mach-2-layer.csv, column: u, at: Y}
  V: {file: mach-2-layer.csv, column: V, at: Y}
  T: {file: mach-2-layer.csv, column: T, at: Y}
grid: {cells: [160, 80], upper: [400, 40], stretch: {y: "sinh(3.5 * s)"}}
gas: {constant: 1/5.6, prandtl: 0.72, viscosity: 1/Re, sutherland: {reference: 1, constant: 110.4/288}}
scheme: {flux: hybrid, cfl: 1.3, positivity: false}
initial: &layer {velocity: [U, "V / sqrt(2 * Re * X)"], temperature: T, pressure: 1/5.6}
boundary:
  x: [{type: inlet, <<: *layer}, {type: outlet, pressure: 1/5.6}]
  y: [no-slip, {type: far-field, <<: *layer}]
time: {end: 2000, refresh: 16}
output:
  history: 100
  walls: true
  lines:
    profile: {at: {x: 300}}
