# A reflected shock meets the boundary layer behind it, at Re 200 (Daru and Tenaud 2001). At the end
# the highest density on the floor is 117.645, at x = 0.8617 (Zhou, Xu and Liu 2018).
constants:
  rho: "x < 0.5 ? 120 : 1.2"
grid: {cells: [750, 375], lower: [0, 0], upper: [1, 0.5]}
gas: {viscosity: 1/200, prandtl: 0.73}
scheme: {cfl: 0.9}
initial: {density: rho, pressure: rho / gamma}
boundary: {x: no-slip, y: [no-slip, slip]}
time: {end: 1, refresh: 4}
output: {picture: schlieren, history: 20}
