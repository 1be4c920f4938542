# Two blast waves between walls (Woodward and Colella 1984).
grid: {cells: [800], lower: [0], upper: [1]}
initial:
  density: 1
  velocity: [0]
  pressure: "x < 0.1 ? 1000 : x < 0.9 ? 0.01 : 100"
boundary: {x: slip}
time: {end: 0.038}
