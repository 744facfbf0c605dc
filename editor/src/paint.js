// Rasterizes strokes into the masks that the commands read.
import { clamp, getContext, createElement } from "./dom.js";

/** @typedef {import("./project.js").MaskStroke} MaskStroke */

/**
 * A polyline's points and width, scaled to a picture of `size`.
 * @param {import("./project.js").Polyline} drawn @param {number[]} size
 */
export function scalePolyline({ points, width, size: originalSize }, size) {
  const [scaleX, scaleY] = [size[0] / originalSize[0], size[1] / originalSize[1]];
  return {
    points: points.map(([x, y]) => [Math.round(x * scaleX), Math.round(y * scaleY)]),
    width: Math.max(1, Math.round(width * scaleY)),
  };
}

/** The distance from (`x`, `y`) to the segment between `from` and `to`. */
export function getSegmentDistance(
  /** @type {number} */ x,
  /** @type {number} */ y,
  /** @type {number[]} */ from,
  /** @type {number[]} */ to,
) {
  const dx = to[0] - from[0];
  const dy = to[1] - from[1];
  const fraction = clamp(
    ((x - from[0]) * dx + (y - from[1]) * dy) / (dx * dx + dy * dy || 1),
    0,
    1,
  );
  return Math.sqrt((x - from[0] - fraction * dx) ** 2 + (y - from[1] - fraction * dy) ** 2);
}

/**
 * The unit tangent at `pointIndex`, measured across neighbouring points to smooth pointer jitter.
 */
function getTangent(/** @type {number[][]} */ points, /** @type {number} */ pointIndex) {
  const [from, to] = [pointIndex - 3, pointIndex + 2].map(
    (index) => points[clamp(index, 0, points.length - 1)],
  );
  const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
  return length > 0 ? [(to[0] - from[0]) / length, (to[1] - from[1]) / length] : [0, 1];
}

/**
 * Draws `stroke` into `mask`. Alpha is the coverage; for a flow, red and green are the direction.
 * @param {ImageData} mask @param {MaskStroke} stroke
 */
export function drawStroke(mask, stroke) {
  const { points, width } = scalePolyline(stroke, [mask.width, mask.height]);
  const { data } = mask;
  const radius = width / 2;
  points.forEach((to, index) => {
    const from = points[Math.max(index - 1, 0)];
    const [red, green] = getTangent(points, index).map((component) =>
      Math.round(128 + 127 * component),
    );
    const [[left, right], [top, bottom]] = [mask.width, mask.height].map((length, axis) => [
      Math.max(0, Math.floor(Math.min(from[axis], to[axis]) - radius)),
      Math.min(length - 1, Math.ceil(Math.max(from[axis], to[axis]) + radius)),
    ]);
    for (let y = top; y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const coverage = 1 - getSegmentDistance(x, y, from, to) / radius;
        if (coverage < 0) continue;
        const offset = 4 * (y * mask.width + x);
        if (stroke.erase) {
          data[offset + 3] = 0;
        } else if (stroke.tool === "flow") {
          [data[offset], data[offset + 1]] = [red, green];
          // A mask without transparent pixels is read by brightness, which full blue keeps high
          // enough.
          data[offset + 2] = data[offset + 3] = 255;
        } else {
          data[offset] = data[offset + 1] = data[offset + 2] = 255;
          data[offset + 3] = Math.max(data[offset + 3], 255 * Math.min(1, 3 * coverage));
        }
      }
    }
  });
  return mask;
}

/** The most recent mask of each tool. @type {Record<string, {key: string, mask: ImageData}>} */
const maskCache = {};

/**
 * The mask of `tool`'s strokes. Equal strokes return the same object, which must not be mutated.
 * @param {MaskStroke[]} strokes @param {string} tool @param {number[]} size
 */
export function getMask(strokes, tool, size) {
  const toolStrokes = strokes.filter((stroke) => stroke.tool === tool);
  const key = JSON.stringify([toolStrokes, size]);
  if (maskCache[tool]?.key !== key) {
    maskCache[tool] = {
      key,
      mask: toolStrokes.reduce(drawStroke, new ImageData(size[0], size[1])),
    };
  }
  return maskCache[tool].mask;
}

/** @param {ImageData} mask */
export const isMaskEmpty = ({ data }) =>
  !new Uint32Array(data.buffer).some((pixel) => pixel >>> 24);

/** @param {ImageData} mask @returns {Promise<Blob>} */
export function encodePng(mask) {
  const canvas = createElement("canvas", { width: mask.width, height: mask.height });
  getContext(canvas).putImageData(mask, 0, 0);
  return new Promise((resolve, reject) =>
    canvas.toBlob((blob) => (blob ? resolve(blob) : reject(new Error("the mask is too large")))),
  );
}
