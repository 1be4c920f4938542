# Mach 3 over a wedge of 15 degrees. The exact shock stands at 32.240 degrees, with a pressure of
# 2.8216 and a density of 2.8454 behind it.
constants: {angle: 15 * pi / 180}
grid: {cells: [400, 200], upper: [2, 1]}
initial: &stream {density: 1.4, velocity: [3, 0], pressure: 1}
boundary:
  x: [{type: state, <<: *stream}, outflow]
  y: [slip, outflow]
bodies:
  - {name: wedge, shape: "y * cos(angle) - (x - 0.5) * sin(angle)", type: slip}
time: {end: 3, refresh: 8}
output:
  history: 100
  pictures: {pressure: {field: pressure}}
