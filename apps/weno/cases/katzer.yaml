# An oblique shock separates the layer of flat-plate.yaml (Katzer 1989, as OpenSBLI poses it). There
# the layer separates at x = 138.4 and reattaches at 288.4, and the pressure ends 1.402 times higher.
constants:
  Re: 950
  X: 88.5
  Y: "y / sqrt(2 * X / Re)"
  U: {file: mach-2-layer.csv, column: u, at: Y}
  V: {file: mach-2-layer.csv, column: V, at: Y}
  T: {file: mach-2-layer.csv, column: T, at: Y}
grid: {cells: [500, 250], upper: [400, 115], stretch: {y: "sinh(5 * s)"}}
gas: {constant: 1/5.6, prandtl: 0.72, viscosity: 1/Re, sutherland: {reference: 1, constant: 110.4/288}}
scheme: {cfl: 1.3, positivity: false}
initial: &layer {velocity: [U, "V / sqrt(2 * Re * X)"], temperature: T, pressure: 1/5.6}
boundary:
  x: [{type: inlet, <<: *layer}, outflow]
  y:
    - {type: no-slip, temperature: 1.676194}
    - if: "x < 40"
      then: {type: state, density: 1, velocity: [1, 0.00565], pressure: 1/5.6}
      else: {type: state, density: 1.129735, velocity: [0.966702, -0.052106], pressure: 0.211869}
time: {end: 10000, refresh: 32}
output:
  history: 1000
  walls: {interval: 2000}
  pictures: {pressure: {}, mach: {}}
