// Elements and numbers. Text reaches the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

const element = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

const shape = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS(byId("dataflow").namespaceURI, tag), attributes, children);

const svgText = (x, y, text, style = "", anchor = "middle") =>
  shape("text", { x, y, class: style, "text-anchor": anchor }, text);

const link = (text, click) => element("button", { type: "button", class: "link", click }, text);

/** Brings a section into view, and leaves an entry in the history so that Back returns. */
function jumpTo(section, focused) {
  history.pushState(null, "", location.href);
  byId(section).scrollIntoView({ block: "nearest" });
  focused?.focus({ preventScroll: true });
}

const numberCell = (text) => element("td", { class: "number" }, text);

const bar = (share, colour = "accent") =>
  element("span", { class: "bar" },
    element("i", { style: `width: ${100 * Math.min(share, 1)}%; background: var(--${colour})` }));

const commas = (value) => Math.round(value).toLocaleString("en-US");
const rounded = (value) => (value >= 1000 ? commas(value) : String(Number(value.toPrecision(3))));
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const baseName = (file) => file.slice(file.lastIndexOf("/") + 1);
const placeName = ({ file, line }) => `${baseName(file)}:${line}`;
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

function byteSize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${rounded(bytes / 1024 ** power)} ${units[power]}`;
}

/** The first of 0 to `count` at which `reached`, which never turns false again, is true. */
function firstWhere(count, reached) {
  let low = 0;
  for (let high = count; low < high; ) {
    const middle = (low + high) >>> 1;
    if (reached(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Clears a canvas and fits it to its element. It is drawn in CSS pixels and the page's colours. */
function freshCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11.5px ${style.fontFamily}`;
  pen.textBaseline = "middle";
  return { pen, width, height, colour: (name) => style.getPropertyValue(`--${name}`) };
}

/** Writes the first of `texts` that fits between `left` and `right`. */
function writeFitting(pen, texts, left, right, y) {
  const text = texts.find((each) => pen.measureText(each).width + 8 < right - left);
  if (text) pen.fillText(text, left + 4, y);
}
