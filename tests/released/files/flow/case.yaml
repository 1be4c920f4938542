constants: {swirl: 0.1 * sin(2 * pi * x)}
grid: {cells: [12, 8], upper: [1, 0.5]}
gas: {viscosity: 0.002, constant: 2}
initial: {density: 1 + swirl, velocity: [0.3, swirl * sin(2 * pi * y)], temperature: 0.5}
boundary: {x: periodic, y: [slip, {type: no-slip, velocity: [0.3, 0]}]}
time: {end: 0.05}
output: {interval: 0.02}
