// Where each device's time went.

function shareRow(rank) {
  const states = Object.keys(STATES);
  const parts = thousandths(states.map((state) => rank.seconds[state]));
  const bar = element("div", "bar");
  const cells = states.map((state, index) => {
    if (!parts) return element("td", "quiet", "\u2013");
    const part = parts[index];
    const percent = `${(part / 10).toFixed(1)}%`;
    const look = part === Math.max(...parts) ? "largest" : part ? "" : "quiet";
    const cell = element("td", look, percent);
    const piece = coloured("", state);
    piece.style.width = percent;
    bar.append(piece);
    const facts = [["Time", secondsText(rank.seconds[state])], ["Share", percent]];
    for (const target of [piece, cell]) {
      target.onpointermove = (event) => showTip(event, state, STATES[state].meaning, facts);
      target.onpointerleave = hideTip;
    }
    return cell;
  });
  const name = element("td", "", rank.name, element("small", "", rank.device));
  name.title = `${rank.name}, ${rank.device}`;
  return element("tr", "", name, element("td", "", bar), ...cells);
}

function showShares({ ranks }) {
  const [computing, ...waits] = Object.entries(STATES).map(([state, { title, meaning }]) =>
    Object.assign(element("th", "", keyed(state, title)), { title: meaning }));
  const tall = [element("th", "", "Device"), element("th"), computing];
  for (const heading of tall) heading.rowSpan = 2;
  const waiting = element("th", "", element("span", "", "Waiting for"));
  waiting.colSpan = waits.length;
  byId("shares").classList.toggle("many", ranks.length > 6);
  byId("shares").append(
    element("thead", "", element("tr", "", ...tall, waiting), element("tr", "", ...waits)),
    element("tbody", "", ...ranks.map(shareRow)));
}
