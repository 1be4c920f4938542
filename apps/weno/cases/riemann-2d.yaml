# Four shocks meet: configuration 3 of Lax and Liu (1998). The flow is symmetric about the diagonal.
constants:
  west: "x < 0.8"
  south: "y < 0.8"
grid: {cells: [400, 400], lower: [0, 0], upper: [1, 1]}
initial:
  density: "west && south ? 0.137993 : west || south ? 0.532258 : 1.5"
  velocity: ["west ? 1.206045 : 0", "south ? 1.206045 : 0"]
  pressure: "west && south ? 0.029032 : west || south ? 0.3 : 1.5"
boundary: outflow
time: {end: 0.8}
output: {picture: density}
