// How one launch's blocks filled the multiprocessors, as a layout and in words.

class BlockSchedule {
  constructor(launch) {
    Object.assign(this, launch);
    const { sm, start, end } = launch;
    this.count = sm.length;
    this.length = end.reduce((most, time) => Math.max(most, time), 1e-3);
    // CUDA does not promise that multiprocessors are numbered without gaps, so gaps are closed.
    const used = [...new Set(sm)].sort((a, b) => a - b);
    const dense = !used.length || (used[0] >= 0 && used.at(-1) < this.multiprocessors);
    const rowOf = new Map(used.map((number, index) => [number, dense ? number : index]));
    this.used = used.length;
    this.rows = Array.from({ length: Math.max(this.multiprocessors, used.length, 1) }, () => []);
    const order = [...sm.keys()].sort((a, b) => start[a] - start[b] || end[a] - end[b]);
    for (const block of order) this.rows[rowOf.get(sm[block])].push(block);
    this.slot = new Uint32Array(this.count);
    this.slots = 1;
    for (const row of this.rows) this.stack(row);
    this.findTail();
  }

  stack(row) {
    const freeAt = [];
    for (const block of row) {
      const free = freeAt.findIndex((time) => time <= this.start[block]);
      this.slot[block] = free < 0 ? freeAt.length : free;
      freeAt[this.slot[block]] = this.end[block];
    }
    this.slots = Math.max(this.slots, freeAt.length);
  }

  // The tail begins when the running blocks fall for good to half of their peak.
  findTail() {
    const starts = Float64Array.from(this.start).sort();
    const ends = Float64Array.from(this.end).sort();
    let started = 0;
    const runningBefore = ends.map((time, ended) => {
      while (started < starts.length && starts[started] < time) started++;
      return started - ended;
    });
    this.peak = runningBefore.reduce((most, running) => Math.max(most, running), 1);
    const last = runningBefore.findLastIndex((running) => running > this.peak / 2);
    this.tail = last < 0 ? 0 : this.length - ends[last];
  }

  busyShare(block) {
    return this.busy && this.threads ? clamp(this.busy[block] / this.threads, 0, 1) : 1;
  }

  // Each is a sentence, and whether it tells of a loss.
  verdicts() {
    const { count, total, threads, used, length, peak, tail } = this;
    const all = this.rows.length;
    const cut = count < total;
    const said = [[
      `${counted(count, "block")} of ${counted(threads, "thread")} ran in ${timeText(length)}, ` +
      `at most ${grouped(peak)} at a time.`,
    ]];
    if (cut) {
      said.push([`Only ${grouped(count)} of the grid's ${grouped(total)} blocks were recorded, ` +
        "so the end of the picture is not the end of the kernel."]);
    }
    if (used === all) {
      said.push(["Every multiprocessor had work."]);
    } else if (cut) {
      said.push([`The recorded blocks ran on ${used} of ${counted(all, "multiprocessor")}.`]);
    } else {
      const advice = count < all ? " The grid has too few blocks for this GPU." : "";
      const empty = `${all - used} of ${counted(all, "multiprocessor")} stayed empty.`;
      said.push([empty + advice, true]);
    }
    if (!cut && tail >= 0.1 * length) {
      said.push([`The last wave is ragged: for the final ${timeText(tail)}, ` +
        `${percentText(tail / length)} of the kernel, at most half as many blocks ran as at the ` +
        "peak. More and shorter blocks would even it out.", true]);
    } else if (!cut) {
      said.push(["No ragged last wave held up the end."]);
    }
    if (this.busy && count) {
      const idle = this.busy.reduce((sum, _, block) => sum + 1 - this.busyShare(block), 0) / count;
      const partial = this.busy.filter((busy) => busy < threads).length;
      said.push(partial === 0 ? ["Every thread of these blocks had work."] : [
        `${percentText(idle)} of the threads had no work. These idle lanes are in ` +
        `${counted(partial, "block")}, and take up room all the same.`, idle >= 0.1]);
    }
    return said;
  }
}
