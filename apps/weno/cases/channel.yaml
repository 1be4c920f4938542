# Turbulent flow between cooled walls at Mach 1.7 (case M1.7R200 of Trettel and Larsson 2016). Their
# wall stress is 0.003520, their heat flux 0.003523, and the temperature at the centre 1.483.
constants:
  # Four waves that set the turbulence off, with no divergence.
  g: "1 - y^4"
  k1: "2*pi * 5/3"
  k2: "2*pi"
  k3: "-2*pi * 4/3"
  k4: "2*pi * 7/3"
  a1: "k1 * z"
  a2: "pi * x / 3 + k2 * z + 1"
  a3: "2 * pi * x / 3 + k3 * z + 4"
  a4: "pi * x + k4 * z + 9"
grid:
  cells: [160, 96, 128]
  lower: [0, -1, 0]
  upper: [6, 1, 3]
  stretch: {y: "tanh(1.4 * (2*s - 1))"}
gas: {constant: 0.2472, prandtl: 0.7, viscosity: 1/4500, power-law: {reference: 1, exponent: 0.75}}
# The streaks have sharp edges in the density, which the sensor would take for contacts.
scheme: {flux: hybrid, sensor: {jump: 0.1}, cfl: 1.3, positivity: false}
initial:
  pressure: 0.3591
  temperature: "1 + 0.48 * (1 - y^20)"
  velocity:
    - "1.127 * (1 - y^8)"
    - "0.06 * g^2 * (cos(a1) + cos(a2) + cos(a3) + cos(a4))"
    - "0.48 * y^3 * g * (sin(a1)/k1 + sin(a2)/k2 + sin(a3)/k3 + sin(a4)/k4)"
boundary: {x: periodic, y: {type: no-slip, temperature: 1}, z: periodic}
sources: {mass-flow: {x: 0.9884}}
time: {end: 400, refresh: 4}
output:
  history: 100
  statistics: {start: 100, every: 10, over: [x, z]}
  spectra:
    streaks: {along: z, at: {y: -0.94}, every: 500}
  pictures:
    temperature: {slice: {z: 1.5}, interval: 100}
    streaks: {field: u, slice: {y: -0.94}, interval: 100}
