// Numbers as text.
"use strict";

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const grouped = (number) => number.toLocaleString("en-US");
const counted = (number, noun, plural = noun + "s") =>
  `${grouped(number)} ${number === 1 ? noun : plural}`;
const shortened = (text, most) => (text.length > most ? text.slice(0, most - 1) + "\u2026" : text);

const TIME_UNITS = [[1e6, "s"], [1e3, "ms"], [1, "\u00b5s"], [1e-3, "ns"]];
const SIZE_UNITS = [[2 ** 40, "TiB"], [2 ** 30, "GiB"], [2 ** 20, "MiB"], [1024, "KiB"], [1, "B"]];
const RATE_UNITS = [[1e12, "TB/s"], [1e9, "GB/s"], [1e6, "MB/s"], [1e3, "kB/s"], [1, "B/s"]];

const unitOf = (value, units) => units.find(([size]) => value >= size * 0.9995) ?? units.at(-1);

function inUnits(value, units) {
  const [size, name] = unitOf(value, units);
  const scaled = value / size;
  return `${scaled >= 100 ? Math.round(scaled) : Number(scaled.toPrecision(3))} ${name}`;
}

const timeText = (microseconds) => (microseconds ? inUnits(microseconds, TIME_UNITS) : "0 s");
const secondsText = (seconds) => timeText(seconds * 1e6);
const sizeText = (bytes) => inUnits(bytes, SIZE_UNITS);
const rateText = (bytesPerSecond) => inUnits(bytesPerSecond, RATE_UNITS);

function percentText(share) {
  if (share > 0 && share < 0.005) return "<1%";
  if (share < 1 && share >= 0.995) return ">99%";
  return `${Math.round(share * 100)}%`;
}

// With enough digits to tell moments apart that lie one step from each other.
function momentText(microseconds, step, largest = microseconds) {
  const [size, name] = unitOf(largest || 1e6, TIME_UNITS);
  const digits = clamp(Math.ceil(-Math.log10(step / size) - 1e-9), 0, Math.log10(size) + 3);
  return microseconds ? `${(microseconds / size).toFixed(Math.round(digits))} ${name}` : "0";
}

// Rounding each share alone would add up to 99.9% or 100.1%.
function thousandths(values) {
  const total = values.reduce((sum, value) => sum + value, 0);
  if (!(total > 0)) return null;
  const exact = values.map((value) => (1000 * value) / total);
  const whole = exact.map(Math.floor);
  const missing = 1000 - whole.reduce((sum, value) => sum + value, 0);
  const byRemainder = [...values.keys()].sort((a, b) => (exact[b] % 1) - (exact[a] % 1));
  for (const index of byRemainder.slice(0, missing)) whole[index]++;
  return whole;
}
