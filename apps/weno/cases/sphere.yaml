# A sphere at Mach 2 and Re 300. The drag coefficient is 8 / pi times the force along x. For a body
# of your own, add --set 'bodies[0].shape={file: part.stl}'.
grid:
  cells: [192, 128, 128]
  lower: [-1.5, -3, -3]
  upper: [4.5, 3, 3]
  stretch: {y: &growth "sinh(1.5 * (2 * s - 1))", z: *growth}
gas: {constant: 1/5.6, viscosity: 1/300, power-law: {reference: 1, exponent: 0.76}}
initial: &stream {density: 1, velocity: [1, 0, 0], temperature: 1}
boundary: {x: [{type: state, <<: *stream}, outflow], y: outflow, z: outflow}
bodies:
  - {name: sphere, shape: "hypot(hypot(x, y), z) - 0.5", type: no-slip}
scheme: {cfl: 1}
time: {end: 8}
output:
  history: 10
  pictures: {mach: {field: mach, slice: {z: 0}}}
