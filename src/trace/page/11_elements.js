// Pieces of the document. Strings only ever become text nodes, because they are users' text.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child !== null));
  return made;
}

function coloured(className, colour) {
  const made = element("span", className);
  made.style.background = `var(--${colour})`;
  return made;
}

const keyed = (colour, text) => element("span", "", coloured("swatch", colour), text);

function meter(share) {
  const filled = element("span");
  filled.style.width = `${100 * clamp(share, 0, 1)}%`;
  return element("span", "meter", filled);
}

function showTip(event, colour, title, facts) {
  const tip = byId("tip");
  const rows = facts.flatMap(([name, value]) => [
    element("dt", "", shortened(name, 30)),
    element("dd", "", shortened(String(value), 300)),
  ]);
  const heading = element("strong", "", keyed(colour, shortened(title, 300)));
  tip.replaceChildren(heading, element("dl", "", ...rows));
  tip.hidden = false;
  const beside = (at, size, room) => Math.max(4, at + size + 20 > room ? at - size - 14 : at + 14);
  const { clientWidth, clientHeight } = document.documentElement;
  tip.style.left = `${beside(event.clientX, tip.offsetWidth, clientWidth)}px`;
  tip.style.top = `${beside(event.clientY, tip.offsetHeight, clientHeight)}px`;
}

function hideTip() {
  byId("tip").hidden = true;
}
