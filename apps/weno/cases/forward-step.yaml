# A wind tunnel at Mach 3 with a step (Woodward and Colella 1984). At the end, the Mach stem stands
# over the step's edge.
grid: {cells: [480, 160], upper: [3, 1]}
initial: &stream {density: 1.4, velocity: [3, 0], pressure: 1}
boundary:
  x: [{type: state, <<: *stream}, outflow]
  y: slip
bodies:
  - {name: step, shape: "max(0.6 - x, y - 0.2)", type: slip}
time: {end: 4}
output:
  history: 10
  pictures: {density: {field: density}}
