// The pointer tools, and the overlays that display their masks and paths.
import { getUsedInputs } from "./command.js";
import {
  getElement,
  createButton,
  clamp,
  getContext,
  createElement,
  createLiveInput,
  createPanelUpdater,
  createSelect,
  createSvgElement,
} from "./dom.js";
import { getFileInfo } from "./files.js";
import { getSegmentDistance, drawStroke, getMask, scalePolyline } from "./paint.js";
import { selectEntry } from "./palette.js";
import { addRamp, getSelectedRange, acceptsRangeStrokes } from "./ranges.js";
import { solverState, getPictureSize } from "./solver.js";
import { clock, panes, zoom, stepZoom } from "./viewport.js";
import {
  editProject,
  findFlag,
  updateView,
  addListener,
  getEffectState,
  setFlag,
  getFlagValues,
  view,
  project,
} from "./project.js";

/**
 * The handlers that a drag calls when the pointer moves and when it is released.
 * @typedef {{move?: (point: number[], event: PointerEvent) => void, end?: () => void}} Drag
 * @typedef {{label: string, key: string, hint: string, isAvailable: () => unknown,
 *   startDrag: (point: number[], erase: boolean, event: PointerEvent) => Drag}} Tool
 */

/** @type {Record<string, Tool>} */
export const TOOLS = {
  pick: {
    label: "Pick",
    key: "v",
    hint: "Click a pixel to choose its entry; drag to move the view",
    isAvailable: () => true,
    startDrag: startPick,
  },
  weight: {
    label: "Matters",
    key: "m",
    hint: "Paint what matters most, and it gets more of the palette",
    isAvailable: () => solverState.source && findFlag("weights"),
    startDrag: startMaskStroke,
  },
  flow: {
    label: "Flow",
    key: "f",
    hint: "Drag the way that it should flow",
    isAvailable: () => solverState.source,
    startDrag: startMaskStroke,
  },
  cycle: {
    label: "Cycle brush",
    key: "b",
    hint: "Lay the chosen range along a stroke, which runs as you draw it",
    isAvailable: acceptsRangeStrokes,
    startDrag: startRangeStroke,
  },
  path: {
    label: "Path",
    key: "p",
    hint: "Drag a point, or click to add one; Shift moves all, the right button removes",
    isAvailable: () => findFlag("path") && getMovableLayers().length > 0,
    startDrag: startPathDrag,
  },
};

const isBrushActive = () => view.tool in view.brushWidths;
const getMaxBrushWidth = () =>
  view.tool === "cycle" ? 64 : Math.max(128, Math.round(getPictureSize()[0] / 3));

/** @param {string} tool */
export function selectTool(tool) {
  if (!TOOLS[tool].isAvailable()) return;
  if (tool === "flow") editProject(() => Object.assign(project, { effect: "flow", chosen: true }));
  updateView({ tool, erase: false });
}

/** @param {number} width */
function setBrushWidth(width) {
  updateView({
    brushWidths: {
      ...view.brushWidths,
      [view.tool]: clamp(Math.round(width), 1, getMaxBrushWidth()),
    },
  });
}

/** @param {number} direction */
export function resizeBrush(direction) {
  const width = view.brushWidths[view.tool];
  if (isBrushActive()) setBrushWidth(width + direction * Math.max(1, width / 5));
}

/** The entry of a pixel of the result, or -1. @param {number[]} point */
function getEntryAt([x, y]) {
  const [width, height] = getPictureSize();
  const isInside = x >= 0 && x < width && y >= 0 && y < height;
  const index = isInside
    ? solverState.result?.scene.indicesAt(clock.time)[y * width + x]
    : undefined;
  return index !== undefined && index < (solverState.result?.file.palettes[0].length ?? 0)
    ? index
    : -1;
}

/** @param {number[]} point @param {boolean} _ @param {PointerEvent} start @returns {Drag} */
function startPick(point, _, start) {
  const [startCenter, bounds] = [[...view.center], panes[1].surface.getBoundingClientRect()];
  let hasMoved = start.button !== 0;
  return {
    move(_, { clientX, clientY }) {
      const [deltaX, deltaY] = [clientX - start.clientX, clientY - start.clientY];
      hasMoved ||= Math.hypot(deltaX, deltaY) > 3;
      if (hasMoved)
        updateView({
          center: [startCenter[0] - deltaX / bounds.width, startCenter[1] - deltaY / bounds.height],
        });
    },
    end: () => hasMoved || getEntryAt(point) < 0 || selectEntry(getEntryAt(point)),
  };
}

/** Appends `point` unless it is within `spacing` of the last one; returns whether it did. */
function appendPoint(
  /** @type {number[][]} */ points,
  /** @type {number[]} */ point,
  /** @type {number} */ spacing,
) {
  const last = points[points.length - 1];
  return Math.hypot(point[0] - last[0], point[1] - last[1]) >= spacing && points.push(point) > 0;
}

/** The mask stroke that is being drawn. @type {import("./project.js").MaskStroke | null} */
let activeStroke = null;

/** @param {number[]} point @param {boolean} erase @returns {Drag} */
function startMaskStroke(point, erase) {
  const { tool } = view;
  const stroke = {
    tool,
    erase,
    width: view.brushWidths[tool],
    size: getPictureSize(),
    points: [point],
  };
  activeStroke = stroke;
  return {
    move: (point) => appendPoint(stroke.points, point, Math.max(1.5, stroke.width / 8)),
    end() {
      activeStroke = null;
      editProject(() => project.strokes.push(stroke));
    },
  };
}

/** @param {number[]} point @param {boolean} erase @returns {Drag} */
function startRangeStroke(point, erase) {
  const [gesture, width] = [Symbol(), view.brushWidths.cycle];
  if (erase) {
    const move = (/** @type {number[]} */ [x, y]) => {
      const isOutsideEraser = (/** @type {import("./project.js").RangeStroke} */ line) => {
        const { points, width: lineWidth } = scalePolyline(line, getPictureSize());
        const radius = (lineWidth + width) / 2 + 1;
        return points.every(
          (to, index) => getSegmentDistance(x, y, points[Math.max(index - 1, 0)], to) > radius,
        );
      };
      editProject(
        () => (getEffectState().lines = getEffectState().lines.filter(isOutsideEraser)),
        gesture,
      );
    };
    move(point);
    return { move };
  }
  if (!getSelectedRange()) addRamp();
  const [range, points, strokeIndex] = [getSelectedRange(), [point], getEffectState().lines.length];
  if (!range) return {};
  // A reversed range runs from a line's end to its start.
  const getOrderedPoints = () => (range.motion === "reverse" ? points.toReversed() : [...points]);
  const storeStroke = () =>
    editProject(
      () =>
        getEffectState().lines.splice(strokeIndex, 1, {
          range: range.name,
          width,
          size: getPictureSize(),
          points: getOrderedPoints(),
        }),
      gesture,
    );
  storeStroke();
  return { move: (point) => appendPoint(points, point, Math.max(2, width)) && storeStroke() };
}

/** Whether each input has a path of its own, as in `--path 2=0,0:9,9`. */
const hasPathPerLayer = () => Boolean(findFlag("path")?.isPerLayer);

/** The inputs that can be given a path, counted from 0. */
const getMovableLayers = () => (hasPathPerLayer() ? [...getUsedInputs().keys()].slice(1) : [0]);
const getActiveLayer = () =>
  getMovableLayers().includes(view.layer) ? view.layer : getMovableLayers()[0];

/** The width and height of the sprite of `layer`. @param {number} layer */
function getSpriteSize(layer) {
  const { width = 16, height = 16 } = getFileInfo(project.inputs[layer]) ?? {};
  const cell = getFlagValues("sheet")[0]?.split(/x/i).map(Number);
  return cell?.length === 2 && cell.every((length) => length > 0) ? cell : [width, height];
}

/**
 * The top-left positions on `layer`'s path; without --path, an approximation of the default.
 * @param {number} layer
 */
function getPath(layer) {
  const layerPath = getFlagValues("path").find((path) => path.startsWith(`${layer + 1}=`));
  const text =
    layerPath?.split("=")[1] ?? getFlagValues("path").find((path) => !path.includes("=")) ?? "";
  const points = text.split(/[: ]+/).map((point) => point.split(",").map(Number));
  const validPoints = points.filter((point) => point.length === 2 && point.every(Number.isFinite));
  if (validPoints.length > 0) return validPoints;
  const [right, bottom] = getPictureSize().map(
    (length, axis) => length - getSpriteSize(layer)[axis],
  );
  const xPositions = project.effect === "layers" ? [Math.trunc(right / 2)] : [0, right];
  return xPositions.map((x) => [x, Math.trunc(bottom / 2)]);
}

/** @param {number} layer @param {number[][]} points @param {unknown} gesture */
function setPath(layer, points, gesture) {
  const prefix = hasPathPerLayer() ? `${layer + 1}=` : "";
  const otherPaths = getFlagValues("path").filter((path) => !path.startsWith(prefix));
  setFlag(
    "path",
    points.length > 0 ? [...otherPaths, prefix + points.join(":")] : otherPaths,
    gesture,
  );
}

/** @param {number[]} start @param {boolean} erase @param {PointerEvent} event @returns {Drag} */
function startPathDrag(start, erase, event) {
  const findNearPoint = (/** @type {number} */ layer) => {
    const [toleranceX, toleranceY] = getSpriteSize(layer).map((length) =>
      clamp(length / 2, 8 / zoom, 24),
    );
    const [x, y] = start.map((v, axis) => v - getSpriteSize(layer)[axis] / 2);
    return getPath(layer).findLastIndex(
      (p) => Math.abs(p[0] - x) <= toleranceX && Math.abs(p[1] - y) <= toleranceY,
    );
  };
  const layer =
    [getActiveLayer(), ...getMovableLayers()].find((layer) => findNearPoint(layer) >= 0) ??
    getActiveLayer();
  const [points, gesture] = [getPath(layer), Symbol()];
  let pointIndex = findNearPoint(layer);
  updateView({ layer });
  if (erase) {
    if (pointIndex >= 0) setPath(layer, points.toSpliced(pointIndex, 1), gesture);
    return {};
  }
  if (pointIndex < 0 && !event.shiftKey) {
    pointIndex =
      points.push(start.map((v, axis) => Math.round(v - getSpriteSize(layer)[axis] / 2))) - 1;
    setPath(layer, points, gesture);
  }
  const move = (/** @type {number[]} */ to) => {
    const translatePoint = (/** @type {number[]} */ point) =>
      point.map((v, index) => v + to[index] - start[index]);
    setPath(
      layer,
      points.map((p, index) => (index === pointIndex || event.shiftKey ? translatePoint(p) : p)),
      gesture,
    );
  };
  return { move };
}

function createPathOverlay() {
  return getMovableLayers().flatMap((layer) => {
    const [[width, height], points] = [getSpriteSize(layer), getPath(layer)];
    const centers = points.map(([x, y]) => [x + width / 2, y + height / 2]);
    const group = createSvgElement("g", {
      class: layer === getActiveLayer() ? "path selected" : "path",
    });
    group.append(
      createSvgElement("polygon", { points: centers.join(" ") }),
      ...points.map(([x, y]) => createSvgElement("rect", { x, y, width, height })),
      ...centers.map(([cx, cy]) => createSvgElement("circle", { cx, cy, r: 4.5 / zoom })),
    );
    return [group];
  });
}

/** Arrows on a grid, wherever a flow is painted. @param {ImageData} mask */
function createFlowOverlay({ data, width, height }) {
  const spacing = Math.max(3, Math.round(16 / zoom));
  let pathData = "";
  for (let y = spacing >> 1; y < height; y += spacing) {
    for (let x = spacing >> 1; x < width; x += spacing) {
      const offset = 4 * (y * width + x);
      if (data[offset + 3] === 0) continue;
      const [u, v] = [data[offset], data[offset + 1]].map(
        (value) => ((value - 128) / 127) * 0.2 * spacing,
      );
      pathData += `M${x - u + v} ${y - v - u}L${x + u} ${y + v}L${x - u - v} ${y - v + u}`;
    }
  }
  return [createSvgElement("path", { class: "arrows", d: pathData })];
}

/** Where the pointer is on the picture. @type {number[] | null} */
let pointer = null;
const cursors = panes.map(() => createSvgElement("circle", { class: "cursor" }));

function drawCursor() {
  const [cx, cy] = (pointer ?? [0, 0]).map((v) => v + 0.5);
  const r = pointer && isBrushActive() ? view.brushWidths[view.tool] / 2 : 0;
  for (const cursor of cursors) {
    Object.entries({ cx, cy, r }).forEach(([name, value]) => cursor.setAttribute(name, `${value}`));
  }
}

/** @type {Record<string, string>} */
const MASK_COLORS = { weight: "#ffb347", flow: "#29c5ff" };

function drawOverlays() {
  const [width, height] = getPictureSize();
  let mask = view.tool in MASK_COLORS ? getMask(project.strokes, view.tool, [width, height]) : null;
  if (mask && activeStroke)
    mask = drawStroke(new ImageData(mask.data.slice(), width), activeStroke);
  panes.forEach(({ maskCanvas, overlay }, index) => {
    // The mask covers the result only during a stroke, or on hover if the source pane is hidden.
    const showsMask = index === 0 || activeStroke || (pointer && panes[0].element.hidden);
    maskCanvas.hidden = !mask || !showsMask;
    if (mask && showsMask) {
      const context = getContext(Object.assign(maskCanvas, { width, height }));
      context.putImageData(mask, 0, 0);
      Object.assign(context, {
        globalCompositeOperation: "source-in",
        fillStyle: MASK_COLORS[view.tool],
      });
      context.fillRect(0, 0, width, height);
    }
    const arrows = mask && showsMask && view.tool === "flow" ? createFlowOverlay(mask) : [];
    overlay.replaceChildren(
      ...arrows,
      ...(view.tool === "path" ? createPathOverlay() : []),
      cursors[index],
    );
  });
  drawCursor();
}

/** @param {typeof panes[0]} pane */
function addPointerHandlers({ container, surface }) {
  /** @type {Drag | null} */
  let drag = null;
  const getRelativePosition = (/** @type {MouseEvent} */ { clientX, clientY }) => {
    const bounds = surface.getBoundingClientRect();
    return [(clientX - bounds.left) / bounds.width, (clientY - bounds.top) / bounds.height];
  };
  const getPixelPosition = (/** @type {MouseEvent} */ event) =>
    getRelativePosition(event).map((fraction, axis) =>
      Math.floor(fraction * getPictureSize()[axis]),
    );

  container.oncontextmenu = (event) => event.preventDefault();
  container.onpointerdown = (event) => {
    if (drag || surface.hidden) return;
    container.setPointerCapture(event.pointerId);
    const tool = event.button === 1 || event.altKey ? TOOLS.pick : TOOLS[view.tool];
    drag = tool.startDrag(getPixelPosition(event), view.erase || event.button === 2, event);
    drawOverlays();
  };
  container.onpointermove = (event) => {
    if (surface.hidden) return;
    pointer = getPixelPosition(event);
    drag?.move?.(pointer, event);
    if (activeStroke) drawOverlays();
    else drawCursor();
    if (!drag && getEntryAt(pointer) !== view.hoveredEntry)
      updateView({ hoveredEntry: getEntryAt(pointer) });
  };
  container.onlostpointercapture = () => {
    drag?.end?.();
    drag = null;
    drawOverlays();
  };
  container.onpointerleave = () => {
    pointer = null;
    updateView({ hoveredEntry: -1 });
  };
  let wheelDelta = 0;
  const handleWheel = (/** @type {WheelEvent} */ event) => {
    event.preventDefault();
    // Touchpads and pinch gestures send many small deltas, so accumulate them.
    wheelDelta += event.deltaY * (event.ctrlKey ? 4 : 1) * (event.deltaMode ? 30 : 1);
    if (Math.abs(wheelDelta) < 60 || surface.hidden) return;
    stepZoom(-Math.sign(wheelDelta), getRelativePosition(event));
    wheelDelta = 0;
  };
  container.addEventListener("wheel", handleWheel, { passive: false });
}

function clearStrokes() {
  editProject(() => {
    if (view.tool === "cycle") getEffectState().lines = [];
    project.strokes = project.strokes.filter((stroke) => stroke.tool !== view.tool);
  });
}

function createToolSettings() {
  if (view.tool === "path" && getMovableLayers().length > 1) {
    const layers = getMovableLayers().map((layer) => [`${layer}`, project.inputs[layer]]);
    return [
      createSelect("Layer", layers, `${getActiveLayer()}`, (layer) =>
        updateView({ layer: Number(layer) }),
      ),
    ];
  }
  if (!isBrushActive()) return [];
  const value = `${view.brushWidths[view.tool]}`;
  const widthOutput = createElement("output", {}, value);
  const slider = {
    type: "range",
    min: "1",
    max: `${getMaxBrushWidth()}`,
    value,
    ariaLabel: "Brush size",
  };
  return [
    createLiveInput({ ...slider, title: "Brush size ([ and ])" }, (width) => {
      widthOutput.value = width;
      setBrushWidth(Number(width));
    }),
    widthOutput,
    createButton("Erase", () => updateView({ erase: !view.erase }), {
      title: "Erase (E, or the right button)",
      ariaPressed: `${view.erase}`,
    }),
    createButton("Clear", clearStrokes, { title: "Remove all strokes of this tool" }),
  ];
}

export function initTools() {
  panes.forEach(addPointerHandlers);
  const buttons = Object.entries(TOOLS).map(([name, { label, key, hint }]) =>
    createButton(label, () => selectTool(name), {
      value: name,
      title: `${hint} (${key.toUpperCase()})`,
    }),
  );
  getElement("tools").append(...buttons);
  const updateToolSettings = createPanelUpdater(
    getElement("brush"),
    () => [view.tool, view.brushWidths, view.erase, getMovableLayers(), getActiveLayer()],
    createToolSettings,
  );
  let previousEffectKey = "";
  addListener(["project", "result", "view"], () => {
    const effectKey = `${project.effect} ${TOOLS.path.isAvailable()}`;
    if (previousEffectKey !== effectKey && (solverState.source || solverState.result)) {
      previousEffectKey = effectKey;
      if (project.effect === "flow") view.tool = "flow";
      else if (TOOLS.path.isAvailable()) view.tool = "path";
    }
    const isUnavailable =
      !TOOLS[view.tool].isAvailable() || (view.tool === "flow" && project.effect !== "flow");
    if (isUnavailable) view.tool = "pick";
    for (const button of buttons) {
      button.disabled = !TOOLS[button.value].isAvailable();
      button.ariaPressed = `${button.value === view.tool}`;
    }
    getElement("panes").dataset.tool = view.tool;
    getElement("tool-hint").textContent = TOOLS[view.tool].hint;
    updateToolSettings();
    drawOverlays();
  });
}
