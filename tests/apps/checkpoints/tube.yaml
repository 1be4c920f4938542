grid: {cells: [16], upper: [1]}
initial: {density: 1 + x, velocity: [0.5], pressure: 1}
boundary: periodic
time: {steps: 5}
