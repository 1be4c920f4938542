# Mach 3 past a cylinder of radius 1, of which the front's upper half is computed. The pressure at
# its nose is 12.061, and the shock stands 0.70 before it.
grid: {cells: [240, 400], lower: [-3, 0], upper: [0, 5]}
initial: &stream {density: 1.4, velocity: [3, 0], pressure: 1}
boundary:
  x: [{type: state, <<: *stream}, outflow]
  y: [slip, outflow]
bodies:
  - {name: cylinder, shape: "hypot(x, y) - 1", type: slip}
time: {end: 20, refresh: 4}
output:
  history: 100
  pictures: {mach: {field: mach}}
