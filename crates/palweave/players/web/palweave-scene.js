// <palweave-scene src="lake.json">: plays a palweave scene. MIT OR Apache-2.0.

/**
 * @typedef {{width: number, height: number, pixels: string}} StoredCel
 * @typedef {{width: number, height: number, pixels: Uint8Array}} Cel
 * @typedef {{palette: number, hold?: number, fade?: number}} TimelineKey
 * @typedef {{keys: TimelineKey[], repeat?: string}} Timeline
 * @typedef {{from: number, to: number, hold: number, fade: number}} TimelineSegment
 * @typedef {{cells: (number | string)[], rate: number, motion?: string, blend?: boolean}}
 * CycleRange
 * @typedef {{at: number, cel: number, from?: number[], size: number[], to?: number[],
 *   planes: number, mask?: number}} Blit
 * @typedef {StoredCel & {palweave: number, target: string, mode?: string, palettes: string[][],
 *   timeline?: Timeline, cycles?: CycleRange[], fades?: string,
 *   metadata?: {variants?: {name: string, palette: number}[], pixel_aspect?: number[],
 *     screen_mode?: {hires?: boolean, interlace?: boolean}},
 *   script?: {period: number, cels: StoredCel[], blits: Blit[]}}} SceneFile
 * @typedef {{variant?: string | number | null, nextVariant?: string | number | null,
 *   variantMix?: number, overlay?: string | number | null, hour?: number | null}} VariantSelection
 * @typedef {{color: number[], oklab: number[], cost: number, previous: PathNode | null}} PathNode
 */

/**
 * Each target's pixel aspect and channel levels (empty if it has all 256); filled in on export.
 * @type {Record<string, {aspect: number, levels: number[]}>}
 */
const TARGETS = {};

/** Added to a time, so that rounding cannot make a change that is due exactly then come late. */
const TIME_EPSILON = 1e-7;
/** The position at which a fade has ended. */
const FADE_END = 256;
// A colour is one number, with red in the lowest byte: ImageData's own layout.
const BLACK = 0xff000000;

/** @param {string} text */
function decodeBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/** @param {StoredCel} stored @returns {Cel} */
function decodeCel({ width, height, pixels }) {
  const bytes = decodeBase64(pixels);
  if (bytes.length !== width * height) {
    throw new Error(`${width}x${height} needs ${width * height} pixels, not ${bytes.length}`);
  }
  return { width, height, pixels: bytes };
}

/** @param {(channel: number) => number} getValue */
const packColor = (getValue) =>
  (getValue(0) | (getValue(1) << 8) | (getValue(2) << 16) | (getValue(3) << 24)) >>> 0;
/** @param {number} color @param {number} channel */
const getChannel = (color, channel) => (color >>> (8 * channel)) & 255;
/** @param {number} value @param {number} length */
const wrapIndex = (value, length) => ((value % length) + length) % length;

/** @param {string} text */
function parseColor(text) {
  const digits = /^#?((?:[0-9a-f]{3,4}){1,2})$/i.exec(text)?.[1];
  if (!digits) throw new Error(`"${text}" is not a colour; write it as #rrggbb`);
  const hex = `${digits.length < 5 ? digits.replace(/./g, "$&$&") : digits}ff`;
  return packColor((channel) => parseInt(hex.slice(2 * channel, 2 * channel + 2), 16));
}

/**
 * Decodes the planned fade paths of targets with few levels. A record is two colours, a 16-bit
 * count, and that many changes, each a position, a channel and its new value.
 * @param {string} text
 */
function decodeFadePaths(text) {
  const bytes = decodeBase64(text);
  const view = new DataView(bytes.buffer);
  /** @type {Map<string, Uint8Array>} */
  const fades = new Map();
  for (let offset = 0; offset < bytes.length;) {
    const end = offset + 10 + 3 * view.getUint16(offset + 8, true);
    const key = `${view.getUint32(offset, true)} ${view.getUint32(offset + 4, true)}`;
    fades.set(key, bytes.subarray(offset + 10, end));
    offset = end;
  }
  return fades;
}

/** Rounds to single precision, so that the search for a fade path breaks ties as palweave does. */
const toFloat32 = Math.fround;
/** The weight of chroma error relative to lightness error in a fade path. */
const CHROMA_WEIGHT = 5;
const MAX_CACHED_PATH_COUNT = 1 << 14;
const LINEAR_TO_LMS = [
  [0.41222146, 0.53633255, 0.051445995],
  [0.2119035, 0.6806995, 0.10739696],
  [0.08830246, 0.28171885, 0.6299787],
];
const LMS_TO_OKLAB = [
  [0.21045426, 0.7936178, -0.004072047],
  [1.9779985, -2.4285922, 0.4505937],
  [0.025904037, 0.78277177, -0.80867577],
];

/** @param {number[][]} matrix @param {number[]} vector */
const multiplyMatrix = (matrix, vector) =>
  matrix.map((row) =>
    row.reduce((sum, weight, i) => toFloat32(sum + toFloat32(toFloat32(weight) * vector[i])), 0),
  );

/** @param {number[]} rgb sRGB values from 0 to 255. */
function convertToOklab(rgb) {
  const linear = rgb.map((value) => {
    const unit = toFloat32(value / 255);
    if (unit <= toFloat32(0.04045)) return toFloat32(unit / toFloat32(12.92));
    const base = toFloat32(toFloat32(unit + toFloat32(0.055)) / toFloat32(1.055));
    return toFloat32(base ** toFloat32(2.4));
  });
  const lms = multiplyMatrix(LINEAR_TO_LMS, linear);
  return multiplyMatrix(
    LMS_TO_OKLAB,
    lms.map((value) => toFloat32(Math.cbrt(value))),
  );
}

/** @param {number[]} oklab @param {number[]} idealOklab @param {number} cost */
function addPathError(oklab, idealOklab, cost) {
  const [l, a, b] = oklab.map((value, i) => toFloat32(value - idealOklab[i]));
  const chroma = toFloat32(Math.sqrt(toFloat32(toFloat32(a * a) + toFloat32(b * b))));
  return toFloat32(toFloat32(cost + Math.abs(l)) + toFloat32(CHROMA_WEIGHT * chroma));
}

/** The first of `nodes` with the lowest cost. @param {PathNode[]} nodes */
const findCheapestNode = (nodes) => nodes.reduce((a, b) => (b.cost < a.cost ? b : a), nodes[0]);

/**
 * Plans a hue-preserving fade as `color/fade.rs` does: of the monotonic paths through the levels
 * around each ideal colour, the one with the least Oklab error. Returns the RGB at equal intervals.
 * @param {number[]} levels @param {number[]} from @param {number[]} to
 */
function planFadePath(levels, from, to) {
  const changeCount = from.reduce(
    (sum, value, c) => sum + Math.abs(levels.indexOf(value) - levels.indexOf(to[c])),
    0,
  );
  let stepCount = 16;
  while (stepCount < Math.min(4 * changeCount, FADE_END)) stepCount *= 2;
  /** @type {(a: number[], b: number[]) => boolean} */
  const isMonotonic = (a, b) => a.every((v, c) => v === b[c] || v < b[c] === from[c] < to[c]);
  // Channels that agree at both ends agree throughout, so a grey never takes on a tint.
  const keepsEqualChannels = (/** @type {number[]} */ color) =>
    [1, 2, 0].every((d, c) => color[c] === color[d] || from[c] !== from[d] || to[c] !== to[d]);
  /** @type {PathNode[]} */
  let nodes = [{ color: from, oklab: convertToOklab(from), cost: 0, previous: null }];
  for (let step = 0; step <= stepCount; step++) {
    const ideal = from.map((value, c) => value + (step / stepCount) * (to[c] - value));
    const idealOklab = convertToOklab(ideal);
    const sides = ideal.map((value) => [
      levels.filter((level) => level <= value + 0.01).at(-1) ?? 0,
      levels.find((level) => level >= value - 0.01) ?? 255,
    ]);
    const sources = nodes;
    nodes = [];
    for (let corner = 0; corner < 8; corner++) {
      const color = sides.map((side, c) => side[(corner >> c) & 1]);
      const isDuplicate = sides.some(([low, high], c) => (corner >> c) & 1 && low === high);
      if (isDuplicate || !keepsEqualChannels(color)) continue;
      const previous = findCheapestNode(sources.filter((node) => isMonotonic(node.color, color)));
      if (!previous) continue;
      const cached = sources.find((node) => node.color.every((value, c) => value === color[c]));
      const oklab = cached?.oklab ?? convertToOklab(color);
      nodes.push({ color, oklab, cost: addPathError(oklab, idealOklab, previous.cost), previous });
    }
  }
  const path = [];
  for (let node = findCheapestNode(nodes); node.previous; node = node.previous) {
    path.push(node.color);
  }
  return path.reverse();
}

/** @param {number} color */
const unpackRgb = (color) => [0, 1, 2].map((channel) => getChannel(color, channel));
/** The variance below which a direction of the colour space takes the light's mean gain. */
const RIDGE_VARIANCE = 64;

/**
 * Fits the linear map from colour differences in `base` to those in `lit`, as `export/web/light.rs`
 * does. Row `i` is the response to input channel `i`, in 1/256.
 * @param {Uint32Array} base @param {Uint32Array} lit
 */
function fitLightMatrix(base, lit) {
  const samples = [...base].flatMap((color, i) =>
    color !== lit[i] && getChannel(color, 3) > 0 && getChannel(lit[i], 3) > 0
      ? [[...unpackRgb(color), ...unpackRgb(lit[i])]]
      : [],
  );
  const count = Math.max(samples.length, 1);
  const sums = [0, 1, 2, 3, 4, 5].map((c) => samples.reduce((sum, sample) => sum + sample[c], 0));
  const gain = (sums[3] + sums[4] + sums[5] + 1) / (sums[0] + sums[1] + sums[2] + 1);
  let rows = [0, 1, 2].map((i) =>
    sums.map((_, j) => {
      const productSum = samples.reduce((sum, sample) => sum + sample[i] * sample[j], 0);
      const prior = j === i ? 1 : j === i + 3 ? Math.min(gain, 1) : 0;
      return productSum - (sums[i] * sums[j]) / count + prior * RIDGE_VARIANCE * count;
    }),
  );
  for (let pivot = 0; pivot < 3; pivot++) {
    const unit = rows[pivot].map((value, _, row) => value / row[pivot]);
    rows = rows.map((row) => row.map((value, j) => value - row[pivot] * unit[j]));
    rows[pivot] = unit;
  }
  return rows.map((row) => row.slice(3).map((value) => Math.floor(value * 256 + 0.5)));
}

/** Parses a number of hours, `HH:MM[:SS]`, or `now` for the local time. @param {string} text */
function parseHour(text) {
  const date = new Date();
  const parts =
    text === "now" ? [date.getHours(), date.getMinutes(), date.getSeconds()] : text.split(":");
  const hour = parts.map(Number).reduce((sum, part, i) => sum + part / 60 ** i, 0);
  if (!Number.isFinite(hour)) throw new Error(`"${text}" is not an hour; write 18.5, 18:30 or now`);
  return hour;
}

/**
 * The holds and fades of one timeline period, with `from` and `to` as key indices.
 * @param {Timeline} timeline
 */
function buildSegments({ keys, repeat = "loop" }) {
  /** @type {(from: number, to: number, fade?: number) => TimelineSegment} */
  const createSegment = (from, to, fade = 0) => ({ from, to, hold: keys[from].hold ?? 0, fade });
  const last = keys.length - 1;
  const segments = keys.slice(0, last).map((key, i) => createSegment(i, i + 1, key.fade));
  if (repeat === "loop") {
    segments.push(createSegment(last, 0, keys[last].fade));
  } else if (repeat === "ping-pong" && last > 0) {
    for (let i = last; i > 0; i--) segments.push(createSegment(i, i - 1, keys[i - 1].fade));
  } else {
    segments.push(createSegment(last, last));
  }
  return segments;
}

/** @param {CycleRange} range */
const getStepCount = (range) =>
  range.cells.length * (range.motion === "ping-pong" || range.motion === "bounce" ? 2 : 1);

/**
 * The shift in cells after `steps` steps, the shift that it blends towards, and the fraction of
 * the way there.
 * @param {CycleRange} range @param {number} steps
 */
function computeShifts({ cells: { length }, motion }, steps) {
  const sine = 1 + Math.sin((2 * Math.PI * steps) / length);
  let amount = steps;
  if (motion === "bounce") amount = Math.min(steps, 2 * length - steps);
  if (motion === "sine") amount = (sine * length) / 2;
  if (motion === "half-sine") amount = (sine * length) / 4;
  const whole = Math.floor(amount);
  const shifts = [whole, whole + 1].map((shift) =>
    motion === "reverse" ? length - shift : Math.min(shift, 2 * length - shift),
  );
  return { shifts, fraction: amount - whole };
}

/** Evaluates a scene file's indices and palette at any time. */
export class Scene {
  #levels;
  #nearestLevels;
  /** The palette of each variant. @type {Uint32Array[]} */
  #variantPalettes;
  /** The planned path of each pair of colours. @type {Map<string, number[][]>} */
  #plannedPaths = new Map();
  /** The light of each palette. @type {Map<Uint32Array, number[][]>} */
  #lightMatrices = new Map();
  /** The palette of each timeline key. @type {Uint32Array[]} */
  #keyPalettes;
  /** @type {TimelineSegment[]} */
  #segments;
  #timelineDuration;
  #isTimelineLooping;
  #ranges;
  #fadePaths;
  #initialPixels;
  #bitmap;
  #cels;
  #blits;
  #period;
  #hamBits;
  /** The number of blits applied to `#bitmap`. */
  #appliedBlitCount = 0;

  /** @param {SceneFile} file */
  constructor(file) {
    if (file?.palweave !== 1) throw new Error("not a palweave scene of version 1");
    if (!Object.hasOwn(TARGETS, file.target)) throw new Error(`unknown target "${file.target}"`);
    const { aspect, levels } = TARGETS[file.target];
    this.#levels = levels;
    this.#nearestLevels = Uint8Array.from({ length: 256 }, (_, value) =>
      levels.reduce(
        (a, b) => (Math.abs(b - value) < Math.abs(a - value) ? b : a),
        levels[0] ?? value,
      ),
    );
    const parseTargetColor = (/** @type {string} */ text) => this.#snapColor(parseColor(text));
    const palettes = file.palettes.map((palette) => Uint32Array.from(palette, parseTargetColor));
    const timeline = file.timeline ?? {
      keys: file.palettes.map((_, palette) => ({ palette, hold: 1, fade: 1 })),
    };
    this.#segments = buildSegments(timeline);
    this.#keyPalettes = timeline.keys.map((key) => palettes[key.palette]);
    if (this.#keyPalettes.some((palette) => !palette)) {
      throw new Error("the timeline names a palette that the scene does not have");
    }
    const variants = file.metadata?.variants?.length
      ? file.metadata.variants
      : palettes.map((_, palette) => ({ name: String(palette + 1), palette }));
    this.#variantPalettes = variants.map((variant) => palettes[variant.palette]);
    if (this.#variantPalettes.some((palette) => !palette)) {
      throw new Error("a variant names a palette that the scene does not have");
    }
    /** The name of each variant. */
    this.variants = variants.map((variant) => variant.name);
    const hasPaletteChange = new Set(this.#keyPalettes).size > 1;
    this.#timelineDuration = hasPaletteChange
      ? this.#segments.reduce((sum, segment) => sum + (segment.hold + segment.fade), 0)
      : 0;
    this.#isTimelineLooping = hasPaletteChange && timeline.repeat !== "once";
    this.#ranges = (file.cycles ?? [])
      .filter((range) => range.rate > 0 && range.cells.length > 1)
      .map((range) => ({
        ...range,
        fixedColors: range.cells.map((cell) =>
          typeof cell === "string" ? parseTargetColor(cell) : 0,
        ),
      }));
    this.#fadePaths = decodeFadePaths(file.fades ?? "");
    this.#initialPixels = decodeCel(file).pixels;
    this.#bitmap = this.#initialPixels.slice();
    this.#cels = file.script?.cels.map(decodeCel) ?? [];
    this.#blits = file.script?.blits ?? [];
    this.#period = file.script?.period ?? 0;
    this.#hamBits = { ham6: 4, ham8: 6 }[file.mode ?? ""] ?? 0;

    this.width = file.width;
    this.height = file.height;
    const { pixel_aspect: pixelSize, screen_mode: screenMode } = file.metadata ?? {};
    /** A pixel's width over its height. */
    this.pixelAspect = pixelSize
      ? pixelSize[0] / pixelSize[1]
      : (aspect * (screenMode?.interlace ? 2 : 1)) / (screenMode?.hires ? 2 : 1);
    const blitDuration = this.#blits.length ? this.#period || (this.#blits.at(-1)?.at ?? 0) : 0;
    const rangePeriods = this.#ranges.map((range) => getStepCount(range) / range.rate);
    /** Seconds that the slowest part takes; 0 if nothing moves. */
    this.duration = Math.max(this.#timelineDuration, blitDuration, ...rangePeriods);
    /** Whether it goes on moving after `duration`. */
    this.loops =
      this.#isTimelineLooping || rangePeriods.length > 0 || (blitDuration > 0 && this.#period > 0);
  }

  /** @param {number} color */
  #snapColor(color) {
    return packColor((c) =>
      c < 3 ? this.#nearestLevels[getChannel(color, c)] : getChannel(color, c),
    );
  }

  /** @param {number} from @param {number} to @param {number} position */
  #interpolateColor(from, to, position) {
    if (position === 0 || from === to) return from;
    if (position >= FADE_END) return to;
    const path = this.#fadePaths.size > 0 && this.#fadePaths.get(`${from} ${to}`);
    if (path) {
      const channels = [0, 1, 2, 3].map((c) => getChannel(from, c));
      for (let i = 0; path[i] <= position; i += 3) channels[path[i + 1]] = path[i + 2];
      return packColor((c) => channels[c]);
    }
    // A fully transparent endpoint takes the other endpoint's colour.
    const a = getChannel(from, 3) === 0 && getChannel(to, 3) > 0 ? to & 0xffffff : from;
    const b = getChannel(to, 3) === 0 && getChannel(from, 3) > 0 ? from & 0xffffff : to;
    const mixChannel = (/** @type {number} */ c) =>
      (getChannel(a, c) * (FADE_END - position) + getChannel(b, c) * position + FADE_END / 2) >> 8;
    const isHuePreserving = this.#levels.length > 0 && this.#levels.length < 64;
    if (!isHuePreserving || ((a ^ b) & 0xffffff) === 0) {
      return this.#snapColor(packColor(mixChannel));
    }
    const key = `${a} ${b}`;
    const planned =
      this.#plannedPaths.get(key) ?? planFadePath(this.#levels, unpackRgb(a), unpackRgb(b));
    if (this.#plannedPaths.size >= MAX_CACHED_PATH_COUNT) this.#plannedPaths.clear();
    this.#plannedPaths.set(key, planned);
    const rgb = planned[(position * (planned.length - 1) + FADE_END / 2) >> 8];
    return packColor((c) => (c < 3 ? rgb[c] : mixChannel(c)));
  }

  /** @param {Uint32Array} from @param {Uint32Array} to @param {number} fraction */
  #mixPalettes(from, to, fraction) {
    const position = Math.round(Math.max(fraction, 0) * FADE_END);
    return from.map((color, i) => this.#interpolateColor(color, to[i], position));
  }

  /**
   * The index in `variants` of a name, or of a number from 1. Throws if there is none.
   * @param {string | number} selector
   */
  findVariant(selector) {
    const text = String(selector);
    const index = [
      typeof selector === "string" ? this.variants.indexOf(text) : -1,
      Number(text) - 1,
      this.variants.findIndex((name) => name.toLowerCase() === text.toLowerCase()),
    ].find((candidate) => candidate in this.variants);
    if (index !== undefined) return index;
    throw new Error(`no variant is called "${text}"; use ${this.variants.slice(0, 24).join(", ")}`);
  }

  /**
   * `palette`, with the colours that `overlay` changes in the first variant, under its light.
   * @param {Uint32Array} palette @param {Uint32Array} overlay
   */
  #applyOverlay(palette, overlay) {
    const base = this.#variantPalettes[0];
    const matrix = this.#lightMatrices.get(palette) ?? fitLightMatrix(base, palette);
    this.#lightMatrices.set(palette, matrix);
    return palette.map((lit, entry) => {
      if (lit === base[entry]) return overlay[entry];
      const getChange = (/** @type {number} */ c) =>
        getChannel(overlay[entry], c) - getChannel(base[entry], c);
      const relit = packColor((c) => {
        if (c === 3) return getChannel(getChange(c) === 0 ? lit : overlay[entry], c);
        const offset = matrix.reduce((sum, row, i) => sum + row[c] * getChange(i), 128);
        return Math.min(Math.max(getChannel(lit, c) + (offset >> 8), 0), 255);
      });
      return this.#snapColor(relit);
    });
  }

  /**
   * The indices of the timeline keys before and after `seconds`, and the fraction of their fade.
   * @param {number} seconds
   */
  getTimelinePosition(seconds) {
    const time = Math.max(seconds, 0) + TIME_EPSILON;
    let remaining = this.#isTimelineLooping ? time % this.#timelineDuration : time;
    let last = 0;
    for (const { from, to, hold, fade } of this.#segments) {
      if (remaining < hold) return { from, to, fraction: 0 };
      if (remaining < hold + fade) return { from, to, fraction: (remaining - hold) / fade };
      remaining -= hold + fade;
      last = to;
    }
    return { from: last, to: last, fraction: 0 };
  }

  /**
   * The palette before any range rotates.
   * @param {number} seconds @param {VariantSelection} selection
   */
  #selectPalette(seconds, { variant, nextVariant, variantMix, overlay, hour }) {
    const getPalette = (/** @type {string | number} */ selector) =>
      this.#variantPalettes[this.findVariant(selector)];
    const addOverlay = (/** @type {Uint32Array} */ palette) =>
      overlay ? this.#applyOverlay(palette, getPalette(overlay)) : palette;
    let time = seconds;
    if (typeof hour === "number") {
      time = (hour === 24 ? 1 : wrapIndex(hour, 24) / 24) * this.#timelineDuration;
    }
    const { from, to, fraction } = this.getTimelinePosition(time);
    const [start, end] = [from, to].map((key) =>
      addOverlay(variant ? getPalette(variant) : this.#keyPalettes[key]),
    );
    const palette = this.#mixPalettes(start, end, fraction);
    if (!nextVariant) return palette;
    return this.#mixPalettes(palette, addOverlay(getPalette(nextVariant)), variantMix ?? 0);
  }

  /**
   * The colours at `seconds`, with red in the lowest byte.
   * @param {number} seconds @param {VariantSelection} selection
   */
  paletteAt(seconds, selection = {}) {
    const time = Math.max(seconds, 0) + TIME_EPSILON;
    const palette = this.#selectPalette(seconds, selection);
    for (const range of this.#ranges) {
      const steps = (time * range.rate) % getStepCount(range);
      const { shifts, fraction } = computeShifts(range, steps);
      const position = range.blend ? Math.round(fraction * FADE_END) : 0;
      const cellColors = range.cells.map((cell, i) =>
        typeof cell === "number" ? palette[cell] : range.fixedColors[i],
      );
      range.cells.forEach((cell, cellIndex) => {
        if (typeof cell !== "number") return;
        const [from, to] = shifts.map(
          (shift) => cellColors[wrapIndex(cellIndex - shift, cellColors.length)],
        );
        palette[cell] = this.#interpolateColor(from, to, position);
      });
    }
    return palette;
  }

  /**
   * The number of blits due at `seconds`; equal counts mean equal indices.
   * @param {number} seconds
   */
  countBlitsAt(seconds) {
    const time = (Math.max(seconds, 0) + TIME_EPSILON) % (this.#period || Infinity);
    const next = this.#blits.findIndex((blit) => blit.at > time);
    return next < 0 ? this.#blits.length : next;
  }

  /**
   * The indices at `seconds`, top row first. The next call reuses the array.
   * @param {number} seconds
   */
  indicesAt(seconds) {
    const blitCount = this.countBlitsAt(seconds);
    if (blitCount < this.#appliedBlitCount) {
      this.#bitmap.set(this.#initialPixels);
      this.#appliedBlitCount = 0;
    }
    while (this.#appliedBlitCount < blitCount)
      this.#applyBlit(this.#blits[this.#appliedBlitCount++]);
    return this.#bitmap;
  }

  /** @param {Blit} blit */
  #applyBlit({ cel, from = [0, 0], size, to = [0, 0], planes, mask }) {
    const [source, maskCel, bitmap] = [this.#cels[cel], this.#cels[mask ?? -1], this.#bitmap];
    const [left, right] = [Math.max(0, -to[0]), Math.min(size[0], this.width - to[0])];
    const [top, bottom] = [Math.max(0, -to[1]), Math.min(size[1], this.height - to[1])];
    const start = wrapIndex(from[0], source.width);
    for (let y = top; y < bottom; y++) {
      const row = wrapIndex(from[1] + y, source.height) * source.width;
      const maskRow = maskCel ? (y % maskCel.height) * maskCel.width : 0;
      const rowOffset = (to[1] + y) * this.width + to[0];
      for (let x = left; x < right; x++) {
        if (maskCel && maskCel.pixels[maskRow + (x % maskCel.width)] === 0) continue;
        const value = source.pixels[row + ((start + x) % source.width)];
        bitmap[rowOffset + x] = (bitmap[rowOffset + x] & ~planes) | (value & planes);
      }
    }
  }

  /**
   * Renders `indices` with `palette` into `image`.
   * @param {Uint8Array} indices @param {Uint32Array} palette
   */
  render(indices, palette, image = new ImageData(this.width, this.height)) {
    const output = new Uint32Array(image.data.buffer);
    const table = new Uint32Array(256).fill(BLACK);
    table.set(palette);
    const bits = this.#hamBits;
    if (bits === 0) {
      for (let i = 0; i < output.length; i++) output[i] = table[indices[i]];
      return image;
    }
    const [scale, channelMask] = bits === 4 ? [17, 0xff] : [4, 0xfc];
    const shifts = [0, 16, 0, 8];
    for (let row = 0; row < output.length; row += this.width) {
      let heldColor = table[0];
      for (let i = row; i < row + this.width; i++) {
        const control = (indices[i] >> bits) & 3;
        const data = indices[i] & ((1 << bits) - 1);
        const shift = shifts[control];
        if (control === 0) heldColor = table[data];
        else heldColor = (heldColor & ~(channelMask << shift)) | ((data * scale) << shift) | BLACK;
        output[i] = heldColor;
      }
    }
    return image;
  }
}

const SHADOW_HTML = `<style>
  :host { display: inline-block; position: relative; max-width: 100%; vertical-align: top; }
  :host([hidden]), [hidden] { display: none !important; }
  canvas { position: absolute; }
  p { margin: 0; padding: 1em; font: 14px system-ui, sans-serif; }
  div { display: none; position: absolute; inset: auto 0 0; gap: 8px; padding: 6px 10px;
    background: #000a; opacity: 0; transition: opacity 0.2s; }
  :host([controls]) div { display: flex; }
  :host(:hover) div, :host([paused]) div, div:focus-within { opacity: 1; }
  @media (hover: none) { div { opacity: 1; } }
  button { width: 4em; border: 0; background: none; color: #fff; font: 14px system-ui, sans-serif; }
  input { flex: 1; min-width: 0; accent-color: #fff; }
</style><style></style><canvas part="canvas" role="img"></canvas><p role="alert" hidden></p>
<div part="controls" hidden><button></button><input type="range" step="any" aria-label="Time"></div>`;

/** The largest canvas side that every browser gives. */
const MAX_CANVAS_SIDE = 4096;

/** The attribute that each property of a variant selection reflects. */
const SELECTION_ATTRIBUTES = {
  variant: "variant",
  nextVariant: "next-variant",
  variantMix: "variant-mix",
  overlay: "overlay",
  hour: "hour",
};

/** Fires `load`, `error`, `play`, `pause`, `ended`, and `frame` after each new picture. */
export class PalweaveScene extends HTMLElement {
  static observedAttributes = [
    "src",
    "paused",
    "zoom",
    "square-pixels",
    "alt",
    ...Object.values(SELECTION_ATTRIBUTES),
  ];

  /** @type {SceneFile | null} */
  #file = null;
  /** @type {Scene | null} */
  #scene = null;
  /** @type {{image: ImageData, palette: Uint32Array, blits: number} | null} */
  #lastFrame = null;
  /** @type {AbortController | null} */
  #loadController = null;
  /** The timestamp of the previous animation frame. @type {number | null} */
  #lastTimestamp = null;
  #time = 0;
  #frameRequestId = 0;
  #isVisible = true;
  #root = this.attachShadow({ mode: "open" });
  /** The picture at its own size. */
  #buffer = document.createElement("canvas");
  #resizeObserver = new ResizeObserver(() => this.#updateLayout());
  #intersectionObserver = new IntersectionObserver((entries) => {
    this.#isVisible = entries.at(-1)?.isIntersecting ?? true;
  });

  constructor() {
    super();
    this.#root.innerHTML = SHADOW_HTML;
    this.#getElement("button").onclick = () => (this.paused ? this.play() : this.pause());
    this.#getElement("input").oninput = () =>
      (this.currentTime = this.#getElement("input").valueAsNumber);
  }

  /** @template {keyof HTMLElementTagNameMap} K @param {K} tag */
  #getElement(tag) {
    return /** @type {HTMLElementTagNameMap[K]} */ (this.#root.querySelector(tag));
  }

  connectedCallback() {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches && this.hasAttribute("controls")) {
      this.pause();
    }
    // A property that was set before this element was defined hides its setter.
    const properties = ["src", "scene", "currentTime", ...Object.keys(SELECTION_ATTRIBUTES)];
    for (const name of properties.filter((name) => Object.hasOwn(this, name))) {
      const value = Reflect.get(this, name);
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
    const inline = this.querySelector('script[type="application/json"]')?.textContent;
    if (inline && !this.#file) this.#loadScene(async () => JSON.parse(inline));
    this.#resizeObserver.observe(this);
    this.#intersectionObserver.observe(this);
    this.#scheduleFrame();
  }

  disconnectedCallback() {
    this.#resizeObserver.disconnect();
    this.#intersectionObserver.disconnect();
    this.#scheduleFrame();
  }

  /** @param {string} name @param {string | null} oldValue @param {string | null} value */
  attributeChangedCallback(name, oldValue, value) {
    if (name === "src" && value) {
      this.#loadScene(async (signal) => {
        const response = await fetch(value, { signal });
        if (!response.ok) throw new Error(`HTTP status ${response.status}`);
        return response.json();
      });
    } else if (name === "paused" && (oldValue === null) !== (value === null)) {
      this.#scheduleFrame();
      this.dispatchEvent(new Event(this.paused ? "pause" : "play"));
    } else if (name === "alt") {
      this.#getElement("canvas").ariaLabel = value;
    } else if (Object.values(SELECTION_ATTRIBUTES).includes(name)) {
      this.#reportSelectionErrors([name]);
      this.#drawFrame();
      if (name === "hour" && this.#lastTimestamp === null) this.#scheduleFrame();
    } else {
      this.#updateLayout();
    }
  }

  /** @param {(signal: AbortSignal) => Promise<SceneFile>} read */
  async #loadScene(read) {
    this.#loadController?.abort();
    const { signal } = (this.#loadController = new AbortController());
    try {
      const file = await read(signal);
      if (signal.aborted) return;
      this.#loadController = null;
      if (this.#file) this.#time = 0;
      this.scene = file;
    } catch (error) {
      if (signal.aborted) return;
      this.scene = null;
      const cause = error instanceof Error ? error.message : error;
      const message = `Cannot play ${this.src || "the scene"}: ${cause}`;
      Object.assign(this.#getElement("p"), { textContent: message, hidden: false });
      this.dispatchEvent(new ErrorEvent("error", { error, message }));
    }
  }

  /** The address of a scene file. */
  get src() {
    return this.getAttribute("src") ?? "";
  }

  set src(url) {
    this.setAttribute("src", url);
  }

  /** A parsed scene file. Setting it keeps the time, and throws if it is not a scene. */
  get scene() {
    return this.#file;
  }

  set scene(file) {
    const scene = file && new Scene(file);
    this.#loadController?.abort();
    [this.#file, this.#scene, this.#lastFrame] = [file, scene, null];
    this.#getElement("p").hidden = true;
    this.#getElement("canvas").hidden = !scene;
    this.#getElement("div").hidden = this.duration === 0;
    this.#getElement("input").max = String(this.duration);
    this.#updateLayout();
    this.#drawFrame();
    this.#scheduleFrame();
    if (scene) this.dispatchEvent(new Event("load"));
    this.#reportSelectionErrors(Object.values(SELECTION_ATTRIBUTES));
  }

  /** The name of each variant. */
  get variants() {
    return [...(this.#scene?.variants ?? [])];
  }

  /** The variant that replaces the timeline. @type {string | number | null} */
  get variant() {
    return this.getAttribute("variant");
  }

  set variant(value) {
    this.#reflectProperty("variant", value);
  }

  /** The variant that `variantMix` mixes in. @type {string | number | null} */
  get nextVariant() {
    return this.getAttribute("next-variant");
  }

  set nextVariant(value) {
    this.#reflectProperty("next-variant", value);
  }

  /** A variant to show under the light of the others. @type {string | number | null} */
  get overlay() {
    return this.getAttribute("overlay");
  }

  set overlay(value) {
    this.#reflectProperty("overlay", value);
  }

  /** The hour of the day that the timeline shows. @type {string | number | null} */
  get hour() {
    return this.getAttribute("hour");
  }

  set hour(value) {
    this.#reflectProperty("hour", value);
  }

  /** The share of `nextVariant`, from 0 to 1. */
  get variantMix() {
    return Number(this.getAttribute("variant-mix")) || 0;
  }

  set variantMix(value) {
    this.#reflectProperty("variant-mix", value);
  }

  /** @param {string} name @param {string | number | null | undefined} value */
  #reflectProperty(name, value) {
    if (value === null || value === undefined) this.removeAttribute(name);
    else this.setAttribute(name, String(value));
  }

  /**
   * The hour, share or variant number in the attribute `name`; null if it is absent or invalid.
   * @param {string} name @param {(error: Error) => void} [onError]
   */
  #parseSelectionAttribute(name, onError) {
    const text = this.getAttribute(name);
    if (!text || !this.#scene) return null;
    if (name === "variant-mix") return this.variantMix;
    try {
      return name === "hour" ? parseHour(text) : this.#scene.findVariant(text) + 1;
    } catch (error) {
      onError?.(/** @type {Error} */ (error));
      return null;
    }
  }

  /** @param {string[]} attributeNames */
  #reportSelectionErrors(attributeNames) {
    for (const name of attributeNames) {
      this.#parseSelectionAttribute(name, (error) => {
        this.dispatchEvent(new ErrorEvent("error", { error, message: error.message }));
      });
    }
  }

  /** @param {Scene} scene */
  #computePalette(scene) {
    const selection = Object.entries(SELECTION_ATTRIBUTES).map(([property, name]) => [
      property,
      this.#parseSelectionAttribute(name),
    ]);
    return scene.paletteAt(this.#time, Object.fromEntries(selection));
  }

  /** Seconds played. Setting it draws that moment at once. */
  get currentTime() {
    return this.#time;
  }

  set currentTime(seconds) {
    this.#time = Number.isFinite(seconds) ? Math.max(seconds, 0) : 0;
    this.#drawFrame();
    this.#scheduleFrame();
  }

  /** Seconds that the slowest part takes; 0 if nothing moves. */
  get duration() {
    return this.#scene?.duration ?? 0;
  }

  /** Whether a scene that plays once has finished. */
  get ended() {
    return this.#scene?.loops === false && this.#time >= this.duration && this.hour !== "now";
  }

  get paused() {
    return this.hasAttribute("paused");
  }

  play() {
    if (this.ended) this.currentTime = 0;
    this.removeAttribute("paused");
  }

  pause() {
    this.toggleAttribute("paused", true);
  }

  /** The colours now: red, green, blue and opacity for each entry. */
  get palette() {
    return this.#scene && new Uint8Array(this.#computePalette(this.#scene).buffer);
  }

  /** A copy of the indices now, top row first. */
  get indices() {
    return this.#scene?.indicesAt(this.#time).slice() ?? null;
  }

  /** A copy of the picture now, at its own size. */
  get imageData() {
    const scene = this.#scene;
    return scene && scene.render(scene.indicesAt(this.#time), this.#computePalette(scene));
  }

  /**
   * The pixel under a pointer event, if any.
   * @param {{clientX: number, clientY: number}} pointer
   */
  pixelAt({ clientX, clientY }) {
    const bounds = this.#getElement("canvas").getBoundingClientRect();
    const [x, y] = [(clientX - bounds.left) / bounds.width, (clientY - bounds.top) / bounds.height];
    if (!this.#scene || !(x >= 0 && x < 1 && y >= 0 && y < 1)) return null;
    return { x: Math.floor(x * this.#scene.width), y: Math.floor(y * this.#scene.height) };
  }

  #scheduleFrame() {
    cancelAnimationFrame(this.#frameRequestId);
    this.#lastTimestamp = null;
    this.#getElement("button").textContent = this.paused ? "Play" : "Pause";
    if (this.isConnected && this.#scene && !this.paused && !this.ended) {
      this.#frameRequestId = requestAnimationFrame(this.#advanceClock);
    }
  }

  #advanceClock = (/** @type {number} */ timestamp) => {
    this.#frameRequestId = requestAnimationFrame(this.#advanceClock);
    this.#time += (timestamp - (this.#lastTimestamp ?? timestamp)) / 1000;
    this.#lastTimestamp = timestamp;
    if (this.ended) {
      this.currentTime = this.duration;
      this.pause();
      this.dispatchEvent(new Event("ended"));
    } else if (this.#isVisible) {
      this.#drawFrame();
    }
  };

  #updateLayout() {
    const scene = this.#scene;
    const sizeStyle = this.#root.querySelectorAll("style")[1];
    if (!scene) return sizeStyle.replaceChildren();
    const displayWidth = scene.width * (this.hasAttribute("square-pixels") ? 1 : scene.pixelAspect);
    const zoom = this.getAttribute("zoom");
    // The page's own rules win over these.
    const rule = `:host { width: ${displayWidth * (Number(zoom) || 1)}px; aspect-ratio: ${displayWidth / scene.height}; }`;
    if (sizeStyle.textContent !== rule) sizeStyle.textContent = rule;

    const pixelRatio = devicePixelRatio;
    const bounds = getComputedStyle(this);
    const [width, height] = [
      parseFloat(bounds.width) * pixelRatio,
      parseFloat(bounds.height) * pixelRatio,
    ];
    let scale = Math.min(width / displayWidth, height / scene.height) || 1;
    const integerScale = Math.floor(scale + 0.01);
    if (integerScale >= 1 && (zoom === "fit" || scale - integerScale < 0.01)) scale = integerScale;
    const [deviceWidth, deviceHeight] = [
      Math.round(displayWidth * scale),
      Math.round(scene.height * scale),
    ];
    const canvas = this.#getElement("canvas");
    Object.assign(canvas.style, {
      width: `${deviceWidth / pixelRatio}px`,
      height: `${deviceHeight / pixelRatio}px`,
      left: `${Math.round((width - deviceWidth) / 2) / pixelRatio}px`,
      top: `${Math.round((height - deviceHeight) / 2) / pixelRatio}px`,
    });
    // Enlarging by a whole number and letting the browser shrink the rest keeps pixels both sharp
    // and even; uneven ones would turn dither into stripes.
    const getCanvasSide = (/** @type {number} */ length, /** @type {number} */ deviceLength) =>
      length *
      Math.max(1, Math.min(Math.ceil(deviceLength / length), Math.floor(MAX_CANVAS_SIDE / length)));
    canvas.width = getCanvasSide(scene.width, deviceWidth);
    canvas.height = getCanvasSide(scene.height, deviceHeight);
    canvas.style.imageRendering = canvas.width < deviceWidth ? "pixelated" : "auto";
    if (this.#lastFrame) this.#presentFrame();
  }

  #drawFrame() {
    const [scene, lastFrame, time] = [this.#scene, this.#lastFrame, this.#time];
    if (!scene) return;
    this.#getElement("input").value = String(scene.loops ? time % scene.duration : time);
    const [palette, blitCount] = [this.#computePalette(scene), scene.countBlitsAt(time)];
    if (
      lastFrame?.blits === blitCount &&
      palette.every((color, i) => color === lastFrame.palette[i])
    )
      return;
    const image = scene.render(scene.indicesAt(time), palette, lastFrame?.image);
    if (!lastFrame) Object.assign(this.#buffer, { width: scene.width, height: scene.height });
    this.#lastFrame = { image, palette, blits: blitCount };
    this.#buffer.getContext("2d")?.putImageData(image, 0, 0);
    this.#presentFrame();
    this.dispatchEvent(new Event("frame"));
  }

  #presentFrame() {
    const canvas = this.#getElement("canvas");
    const context = canvas.getContext("2d");
    if (!context) return;
    context.imageSmoothingEnabled = false;
    context.globalCompositeOperation = "copy";
    context.drawImage(this.#buffer, 0, 0, canvas.width, canvas.height);
  }
}

if (!customElements.get("palweave-scene")) customElements.define("palweave-scene", PalweaveScene);
