# A Taylor-Green vortex breaks down into turbulence, at Re 1600 and Mach 0.1 (case C3.5 of the
# International Workshop on High-Order CFD Methods). Its dissipation peaks near t = 9.
constants:
  mach: 0.1
  p0: "1 / (gamma * mach^2)"
grid: {cells: [256, 256, 256], lower: [0, 0, 0], upper: [2*pi, 2*pi, 2*pi]}
gas: {viscosity: 1/1600, prandtl: 0.71}
# Smooth flow needs neither the limiter nor the CFL number of 0.5 that it relies on.
scheme: {cfl: 1.3, positivity: false}
initial:
  velocity: ["sin(x) * cos(y) * cos(z)", "-cos(x) * sin(y) * cos(z)", 0]
  pressure: "p0 + (cos(2*x) + cos(2*y)) * (cos(2*z) + 2) / 16"
  temperature: p0
boundary: periodic
time: {end: 10, refresh: 4}
output:
  history: 20
  picture: {field: vorticity, slice: {x: pi}}
