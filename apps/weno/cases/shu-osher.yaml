# A Mach 3 shock runs into a density wave (Shu and Osher 1989).
grid: {cells: [800], lower: [-5], upper: [5]}
initial:
  density: "x < -4 ? 3.857143 : 1 + 0.2 * sin(5 * x)"
  velocity: ["x < -4 ? 2.629369 : 0"]
  pressure: "x < -4 ? 10.33333 : 1"
boundary: {x: outflow}
time: {end: 1.8}
