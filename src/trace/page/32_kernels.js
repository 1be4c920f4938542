// The table of kernels.

const KERNELS_AT_FIRST = 12;
const KERNELS_MORE = 100;

const OCCUPANCY_LIMITS = {
  registers: "limited by registers",
  "shared memory": "limited by shared memory",
  warps: "as full as it can be",
  blocks: "limited by small blocks",
  grid: "limited by a small grid",
};

function shapeText(sizes) {
  const shown = [...sizes];
  while (shown.length > 1 && shown.at(-1) === 1) shown.pop();
  return shown.map(grouped).join(" \u00d7 ");
}

const wavesText = (waves) =>
  counted(waves >= 100 ? Math.round(waves) : Number(waves.toPrecision(3)), "wave");
const note = (text) => element("small", "", text);
const cellOf = (value, parts) =>
  value === null ? element("td", "quiet", "\u2013") : element("td", "", ...parts(value));

function kernelRow(kernel, allSeconds, find) {
  const { launch, name, calls, seconds, waves, limit, ceiling } = kernel;
  const title = launch || name;
  const link = element("button", "", shortened(title, 300));
  link.onclick = () => find(title);
  const both = launch && name ? element("small", "function", shortened(name, 300)) : null;
  const first = element("td", "", link, both);
  first.title = shortened(name || launch, 2000);
  const share = allSeconds > 0 ? seconds / allSeconds : 0;
  const each = calls > 1 ? note(`${secondsText(seconds / calls)} each`) : null;
  return element("tr", "",
    first,
    element("td", "", secondsText(seconds), note(`${percentText(share)} of all kernels`)),
    element("td", "", grouped(calls), each),
    cellOf(kernel.grid, (grid) => [shapeText(grid), waves === null ? null : note(wavesText(waves))]),
    cellOf(kernel.block, ([x, y, z]) => [shapeText([x, y, z]), note(counted(x * y * z, "thread"))]),
    cellOf(kernel.registers, (registers) => [grouped(registers)]),
    cellOf(kernel.shared_bytes, (bytes) => [sizeText(bytes)]),
    cellOf(kernel.occupancy, (occupancy) => [
      percentText(occupancy),
      meter(occupancy),
      Object.hasOwn(OCCUPANCY_LIMITS, limit) ? note(OCCUPANCY_LIMITS[limit]) : null,
    ]),
    cellOf(kernel.bandwidth, (rate) => [
      rateText(rate),
      ceiling ? meter(rate / ceiling) : null,
      ceiling ? note(`${percentText(rate / ceiling)} of ${rateText(ceiling)}`) : null,
    ]));
}

function showKernels({ kernels }, find) {
  byId("no-kernels").hidden = kernels.length > 0;
  byId("some-kernels").hidden = kernels.length === 0;
  byId("kernel-tools").hidden = kernels.length <= KERNELS_AT_FIRST;
  const headings = ["Kernel", "Time, all ranks", "Calls", "Grid", "Block", "Registers",
    "Shared memory", "Occupancy", "Bandwidth"].map((heading) => element("th", "", heading));
  const body = element("tbody");
  byId("kernels").append(element("thead", "", element("tr", "", ...headings)), body);
  const allSeconds = kernels.reduce((sum, kernel) => sum + kernel.seconds, 0);
  const list = (most) => {
    const wanted = byId("kernel-filter").value.toLowerCase();
    const kept = kernels.filter(({ launch, name }) =>
      `${launch}\n${name}`.toLowerCase().includes(wanted));
    const shown = kept.slice(0, most);
    body.replaceChildren(...shown.map((kernel) => kernelRow(kernel, allSeconds, find)));
    byId("kernel-count").textContent =
      `Showing ${grouped(shown.length)} of ${counted(kept.length, "kernel")}`;
    byId("more-kernels").hidden = shown.length === kept.length;
  };
  byId("kernel-filter").oninput = () => list(KERNELS_AT_FIRST);
  byId("more-kernels").onclick = () => list(body.rows.length + KERNELS_MORE);
  list(KERNELS_AT_FIRST);
}
