// The picture of one launch: a row for each multiprocessor, below a curve of the whole GPU.

const CURVE_HEIGHT = 44;
const BLOCK_ROWS_TOP = AXIS_HEIGHT + CURVE_HEIGHT + 20;

// Blocks can be far smaller than a pixel, where the canvas's own blending would lose area.
function addArea(areas, columns, left, right, top, bottom) {
  for (let y = Math.floor(top); y < bottom; y++) {
    const down = Math.min(bottom, y + 1) - Math.max(top, y);
    for (let x = Math.floor(left); x < right; x++) {
      areas[y * columns + x] += down * (Math.min(right, x + 1) - Math.max(left, x));
    }
  }
}

class BlockChart {
  constructor({ blocks, summary }) {
    byId("no-blocks").hidden = blocks.length > 0;
    byId("some-blocks").hidden = blocks.length === 0;
    if (!blocks.length) return;
    this.surface = new Surface(byId("blocks"));
    const choice = byId("launch");
    for (const { name, rank } of blocks) {
      choice.append(element("option", "", `${shortened(name, 80)}, ${summary.ranks[rank].name}`));
    }
    byId("blocks-legend").append(keyed("computing", "Threads with work"),
      keyed("idle", "Threads without work"), keyed("line", "Unused"));
    choice.onchange = () => {
      this.choose(blocks[choice.selectedIndex]);
      this.draw();
    };
    byId("tall").onchange = () => this.draw();
    this.surface.canvas.onpointermove = (event) => this.describe(event);
    this.surface.canvas.onpointerleave = hideTip;
    this.choose(blocks[0]);
  }

  choose(launch) {
    this.schedule = new BlockSchedule(launch);
    byId("verdict").replaceChildren(
      ...this.schedule.verdicts().map(([words, loss]) => element("li", loss ? "loss" : "", words)));
  }

  draw() {
    const { surface, schedule } = this;
    if (!schedule) return;
    const count = schedule.rows.length;
    const compact = clamp(Math.floor(680 / count), 4, 40);
    const tall = Math.max(2 * compact, Math.min(4 * schedule.slots + 1, 65));
    // Browsers refuse canvases much taller than this.
    const most = Math.max(1, Math.floor(15000 / count));
    const wanted = byId("tall").checked ? tall : compact;
    this.pitch = clamp(Math.round(wanted * devicePixelRatio), 2, Math.max(2, most));
    this.rowHeight = this.pitch / devicePixelRatio;
    surface.begin(Math.ceil(BLOCK_ROWS_TOP + count * this.rowHeight + 12));
    [this.left, this.width] = [surface.left, surface.plotWidth];
    surface.axis(0, schedule.length);
    this.drawCurve();
    const every = [1, 2, 5, 10, 20, 50].find((rows) => rows * this.rowHeight >= 18) ?? 100;
    const image = new ImageData(surface.pixels(this.width), this.pitch - 1);
    schedule.rows.forEach((row, index) => {
      const top = surface.pixels(BLOCK_ROWS_TOP) + index * this.pitch;
      this.paintRow(row, image);
      surface.context.putImageData(image, surface.pixels(this.left), top);
      if (index % every) return;
      const name = index === 0 && this.left > 100 ? "multiprocessor 0" : String(index);
      surface.text("quiet", name, this.left - 8, BLOCK_ROWS_TOP + (index + 0.5) * this.rowHeight,
        { align: "right", size: 11 });
    });
  }

  drawCurve() {
    const { surface, schedule } = this;
    const columns = surface.pixels(this.width);
    const scale = columns / schedule.length;
    const [working, present] = [new Float32Array(columns), new Float32Array(columns)];
    for (let block = 0; block < schedule.count; block++) {
      const [left, right] = [schedule.start[block] * scale, schedule.end[block] * scale];
      addArea(present, columns, left, right, 0, 1);
      addArea(working, columns, left, right, 0, schedule.busyShare(block));
    }
    const top = AXIS_HEIGHT + 10;
    const room = schedule.slots * schedule.rows.length;
    surface.text("quiet", "whole GPU", this.left - 8, top + CURVE_HEIGHT / 2,
      { align: "right", size: 11 });
    surface.box("line", this.left, top, this.width, CURVE_HEIGHT);
    for (const [colour, blocks] of [["idle", present], ["computing", working]]) {
      blocks.forEach((running, column) => {
        const height = (CURVE_HEIGHT * running) / room;
        const x = this.left + column / surface.ratio;
        if (surface.pixels(height)) surface.box(colour, x, top + CURVE_HEIGHT - height, 0, height);
      });
    }
  }

  paintRow(row, { width, height, data }) {
    const { schedule } = this;
    const { theme } = this.surface;
    const scale = width / schedule.length;
    const slotHeight = height / schedule.slots;
    const [working, idle] = [new Float32Array(width * height), new Float32Array(width * height)];
    for (const block of row) {
      const [left, end] = [schedule.start[block] * scale, schedule.end[block] * scale];
      const right = end - left >= 8 ? end - 1 : end;
      const bottom = height - schedule.slot[block] * slotHeight;
      const thickness = slotHeight >= 4 && schedule.slots > 1 ? slotHeight - 1 : slotHeight;
      const level = bottom - thickness * schedule.busyShare(block);
      addArea(working, width, left, right, level, bottom);
      addArea(idle, width, left, right, bottom - thickness, level);
    }
    const [ground, green, red] = [theme.line, theme.computing, theme.idle].map(channels);
    for (let pixel = 0; pixel < working.length; pixel++) {
      for (let c = 0; c < 3; c++) {
        data[4 * pixel + c] =
          ground[c] + (green[c] - ground[c]) * working[pixel] + (red[c] - ground[c]) * idle[pixel];
      }
      data[4 * pixel + 3] = 255;
    }
  }

  describe(event) {
    const { schedule } = this;
    const { start, end, slot, slots, busy, threads } = schedule;
    const { x, y } = this.surface.pointer(event);
    const place = (y - BLOCK_ROWS_TOP) / this.rowHeight;
    const row = schedule.rows[Math.floor(place)];
    const time = ((x - this.left) / this.width) * schedule.length;
    if (!row || time < 0 || time > schedule.length) return hideTip();
    const name = `Multiprocessor ${row.length ? schedule.sm[row[0]] : Math.floor(place)}`;
    const running = row.filter((block) => start[block] <= time && time < end[block]);
    if (!running.length) {
      return showTip(event, "line", `${name} is empty here`, [["Blocks in all", row.length]]);
    }
    const distance = (block) => Math.abs(slot[block] + 0.5 - (1 - (place % 1)) * slots);
    const block = running.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    return showTip(event, "computing", `Block ${grouped(block)}`, [
      ["Ran on", name],
      ["Start", timeText(start[block])],
      ["Duration", timeText(end[block] - start[block])],
      ...(busy ? [["Threads with work", `${busy[block]} of ${threads}`]] : []),
      ["Blocks here at once", running.length],
    ]);
  }
}
