// Helpers that the other scripts share. Text reaches the page only as text nodes.

const data = JSON.parse(byId("data").textContent);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const someOf = (names) => (names.length > 3 ? `${names[0]} and ${count(names.length - 1, "other")}` : names.join(", "));
const moment = (seconds) => `${seconds.toFixed(3)} s`;

function groupBy(things, keyOf) {
  const groups = new Map();
  for (const thing of things) {
    const key = keyOf(thing);
    groups.has(key) ? groups.get(key).push(thing) : groups.set(key, [thing]);
  }
  return groups;
}

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text) element.textContent = text;
  return parent.appendChild(element);
}

function blank(svg, width, height) {
  svg.replaceChildren();
  svg.setAttribute("width", width);
  svg.setAttribute("height", height);
}

const ruler = document.createElement("canvas").getContext("2d");
const { fontFamily } = getComputedStyle(document.body);
const NAME_FONT = "600 12.5px";

function widthOf(text, font = "11px") {
  ruler.font = `${font} ${fontFamily}`;
  return ruler.measureText(text).width;
}

function shortened(text, room, font) {
  const share = room / widthOf(text, font);
  return share >= 1 ? text : `${text.slice(0, Math.max(0, Math.floor(text.length * share) - 2))}…`;
}

// Returns about `wanted` round numbers from `least` to `most`.
function ticks(least, most, wanted) {
  const rough = (most - least) / Math.max(1, wanted);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((times) => times * power >= rough * 0.999);
  const values = [];
  for (let n = Math.ceil(least / step); n * step <= most; n++) values.push(Number((n * step).toPrecision(10)));
  return values;
}
