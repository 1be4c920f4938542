// What each colour stands for, and its value in the current theme.

const STATES = {
  computing: { title: "Computing", meaning: "The device runs a kernel" },
  upload: { title: "Upload", meaning: "The device waits for data from the host's memory" },
  download: { title: "Download", meaning: "The device waits for results to reach the host" },
  neighbour: { title: "Neighbour", meaning: "The device waits for another rank" },
  disk: { title: "Disk", meaning: "The device waits for a file to be read or written" },
  host: { title: "Host", meaning: "The device waits for the CPU to give it work" },
};

// Work has the colour of the state that it causes. The order is the order of stacking.
const SPAN_COLOURS = {
  computing: "Computing",
  copy: "Copy on the device",
  upload: "Upload",
  download: "Download",
  neighbour: "Neighbour",
  disk: "Disk",
  host: "Host",
  wait: "Host waits",
  pass: "Pass",
};

const KINDS = {
  kernel: { colour: "computing", meaning: "Kernel" },
  upload: { colour: "upload", meaning: "Copy from the host to the device" },
  download: { colour: "download", meaning: "Copy from the device to the host" },
  copy: { colour: "copy", meaning: "Copy on the device" },
  message: { colour: "neighbour", meaning: "Message between ranks" },
  file: { colour: "disk", meaning: "File access" },
  wait: { colour: "wait", meaning: "The host waits" },
  call: { colour: "host", meaning: "Call to CUDA" },
  pass: { colour: "pass", meaning: "Pass over the data" },
  host: { colour: "host", meaning: "Work on the host" },
};
for (const [colour, { meaning }] of Object.entries(STATES)) {
  KINDS[`state-${colour}`] = { colour, meaning, derived: true };
}

const kindOf = (label) => (Object.hasOwn(KINDS, label.kind) ? KINDS[label.kind] : KINDS.host);

function currentTheme() {
  const style = getComputedStyle(document.body);
  const others = ["card", "track", "line", "text", "quiet", "ink", "idle"];
  const theme = { font: style.fontFamily };
  for (const name of [...Object.keys(SPAN_COLOURS), ...others]) {
    theme[name] = style.getPropertyValue(`--${name}`).trim();
  }
  return theme;
}

const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

// As one word of an ImageData.
function pixelOf(colour, ground = colour, strength = 1) {
  const under = channels(ground);
  const mixed = channels(colour).map((value, i) => under[i] + (value - under[i]) * strength);
  return new Uint32Array(Uint8ClampedArray.of(...mixed, 255).buffer)[0];
}
