// One core's buffers: addresses upwards, and time to the right.

const BAND_HEIGHTS = { least: 56, perAddress: 18, most: 220 };
const BAND_GAP = 10;
/** Steps of this angle keep any number of hues apart, and neighbours furthest. */
const GOLDEN_ANGLE = 137.5;

/** A band reaches to the highest address in use, and is taller where it holds more. */
function bandOf(buffer, lives) {
  const endOf = (life) => lifetimes.address[life] + tensors[lifetimes.tensor[life]].bytes;
  const peak = lives.reduce((highest, life) => Math.max(highest, endOf(life)), 1);
  const addresses = new Set(lives.map((life) => lifetimes.address[life])).size;
  const { least, perAddress, most } = BAND_HEIGHTS;
  // A large tensor would otherwise cover the small ones that share its addresses.
  lives.sort((a, b) => tensors[lifetimes.tensor[b]].bytes - tensors[lifetimes.tensor[a]].bytes);
  return { buffer, lives, peak, height: Math.min(most, Math.max(least, perAddress * addresses)) };
}

class BufferMap {
  canvas = byId("buffers");
  choice = byId("buffer-core");
  range = [...data.window];
  /** By core and buffer, the rows of `lifetimes`. */
  lives = new Map(data.cores.map(({ core }) => [core, new Map()]));
  bands = [];
  drawn = [];

  constructor() {
    for (let i = 0; i < lifetimes.count; i++) {
      const ofCore = this.lives.get(blocks[lifetimes.block[i]].core);
      const { buffer } = tensors[lifetimes.tensor[i]];
      if (!report.capacity_bytes[buffer]) continue;
      if (!ofCore.has(buffer)) ofCore.set(buffer, []);
      ofCore.get(buffer).push(i);
    }
    for (const [core, buffers] of this.lives) {
      if (buffers.size) this.choice.append(element("option", {}, core));
    }
    byId("buffers-section").hidden = !this.choice.length;
    this.choice.addEventListener("change", () => this.showCore(this.choice.value));
    if (this.choice.length) this.showCore(this.choice.value);
    this.canvas.addEventListener("pointermove", (event) => (this.canvas.title = this.describe(event)));
  }

  showCore(core) {
    if (!this.lives.get(core).size) return;
    this.choice.value = core;
    this.bands = Object.keys(report.capacity_bytes)
      .filter((buffer) => this.lives.get(core).has(buffer))
      .map((buffer) => bandOf(buffer, this.lives.get(core).get(buffer)));
    const used = new Set(this.bands.flatMap((band) => band.lives).map((life) => lifetimes.tensor[life]));
    const largestFirst = [...used].sort((a, b) => tensors[b].bytes - tensors[a].bytes);
    const names = [...new Set(largestFirst.map((tensor) => tensors[tensor].name))];
    this.hueOf = (tensor) => 250 + GOLDEN_ANGLE * names.indexOf(tensors[tensor].name);
    byId("legend").replaceChildren(element("table", {}, largestFirst.map((tensor) => {
      const { name, buffer, dtype, bytes } = tensors[tensor];
      return element("tr", {},
        element("td", {},
          element("i", { style: `background: oklch(var(--tensor-lightness) 0.15 ${this.hueOf(tensor)})` }),
          element("code", {}, name)),
        element("td", { class: "faint" }, `${buffer.toUpperCase()}, ${dtype}`),
        numberCell(byteSize(bytes)));
    })));
    this.draw();
  }

  describe({ offsetX: x, offsetY: y }) {
    const found = this.drawn.findLast((each) => x >= each.left && x <= each.right && y >= each.top && y <= each.bottom);
    if (!found) return "";
    const { name, dtype, shape: extents, bytes } = tensors[lifetimes.tensor[found.life]];
    const first = lifetimes.first[found.life];
    return `${name}: ${dtype} ${extents}, ${commas(bytes)} B at ${commas(lifetimes.address[found.life])}\n` +
      `in use from cycle ${commas(first)} to ${commas(first + lifetimes.cycles[found.life])}`;
  }

  draw(range = this.range) {
    this.range = range;
    this.canvas.style.height = `${RULER + sum(this.bands, (band) => band.height + BAND_GAP) - BAND_GAP}px`;
    const surface = freshCanvas(this.canvas);
    const { pen, width, colour } = surface;
    const xOf = drawRuler(surface, range);
    this.drawn = [];
    let top = RULER;
    for (const { buffer, lives, peak, height } of this.bands) {
      pen.fillStyle = colour("inset");
      pen.fillRect(GUTTER, top, width, height);
      pen.fillStyle = colour("ink");
      pen.fillText(buffer.toUpperCase(), 0, top + height / 2 - 8);
      pen.fillStyle = colour("faint");
      const capacity = report.capacity_bytes[buffer];
      pen.fillText(`${percent(peak / capacity)} of ${byteSize(capacity)}`, 0, top + height / 2 + 8);
      for (const [address, y] of [[peak, top + 6], [0, top + height - 6]]) {
        const text = `0x${address.toString(16)}`;
        pen.fillText(text, GUTTER - 4 - pen.measureText(text).width, y);
      }
      this.drawLives(surface, lives, xOf, (address) => top + height * (1 - address / peak));
      top += height + BAND_GAP;
    }
  }

  drawLives({ pen, width, colour }, lives, xOf, yOf) {
    const reached = new Map();
    for (const life of lives) {
      const left = Math.max(GUTTER, xOf(lifetimes.first[life]));
      const right = Math.min(width, xOf(lifetimes.first[life] + lifetimes.cycles[life]));
      const [tensor, address] = [lifetimes.tensor[life], lifetimes.address[life]];
      const place = address * tensors.length + tensor;
      // Thousands of short lives may fall on one pixel.
      if (right < left || right < reached.get(place) + 1) continue;
      reached.set(place, right);
      const { name, bytes } = tensors[tensor];
      const [top, bottom] = [yOf(address + bytes), yOf(address)];
      const inset = (length) => (length > 3 ? length - 1 : Math.max(length, 1));
      pen.fillStyle = `oklch(${colour("tensor-lightness")} 0.15 ${this.hueOf(tensor)})`;
      pen.globalAlpha = 0.3;
      pen.fillRect(left, top, inset(right - left), inset(bottom - top));
      pen.globalAlpha = 1;
      pen.fillRect(left, top, Math.min(3, inset(right - left)), inset(bottom - top));
      this.drawn.push({ life, left, right, top, bottom });
      if (bottom - top < 10 || right - left < 24) continue;
      pen.fillStyle = colour("ink");
      writeFitting(pen, [`${name}, ${byteSize(bytes)}`, name], left + 3, right, (top + bottom) / 2);
    }
  }
}
