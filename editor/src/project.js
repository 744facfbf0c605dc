// The project: every setting and stroke, with undo. It is kept in localStorage across reloads.
import { schema } from "./api.js";

/**
 * These keys are the format of `.palweave` files. A polyline scales from the `size` it was drawn
 * at.
 * @typedef {{width: number, size: number[], points: number[][]}} Polyline
 * @typedef {Polyline & {tool: string, erase: boolean}} MaskStroke
 * @typedef {Polyline & {range: string}} RangeStroke
 * @typedef {{rate: number, motion: string, blend: boolean}} RangeSettings
 * @typedef {Record<string, string[]>} Flags
 *
 * The state of one effect. Ranges and colours are keyed as `palweave retouch` names them.
 * @typedef {{flags: Flags, colors: Record<string, string>, turns: Record<string, RangeSettings>,
 *   ramps: Record<string, {colors: string[], reserve: boolean}>, lines: RangeStroke[]}} EffectState
 *
 * @typedef {{effect: string, chosen: boolean, files: string[], inputs: string[], shared: Flags,
 *   own: Record<string, EffectState>, strokes: MaskStroke[],
 *   output: {format: string, name: string, flags: Flags}}} Project
 */

/** @returns {Project} */
export const createProject = () => ({
  effect: "weave",
  chosen: false,
  files: [],
  inputs: [],
  shared: {},
  own: {},
  strokes: [],
  output: { format: "gif", name: "", flags: {} },
});

/** @returns {EffectState} */
const createEffectState = () => ({ flags: {}, colors: {}, turns: {}, ramps: {}, lines: [] });

const POLYLINE_SHAPE = { width: 0, size: [0], points: [[0]] };
const FLAGS_SHAPE = { "*": [""] };
/** The structure that `isProject` validates; `*` matches any key. */
const PROJECT_SHAPE = {
  ...createProject(),
  files: [""],
  inputs: [""],
  shared: FLAGS_SHAPE,
  strokes: [{ ...POLYLINE_SHAPE, tool: "", erase: false }],
  output: { format: "", name: "", flags: FLAGS_SHAPE },
  own: {
    "*": {
      flags: FLAGS_SHAPE,
      colors: { "*": "" },
      turns: { "*": { rate: 0, motion: "", blend: false } },
      ramps: { "*": { colors: [""], reserve: false } },
      lines: [{ ...POLYLINE_SHAPE, range: "" }],
    },
  },
};

/** @param {any} value @param {any} shape @returns {boolean} */
function matchesShape(value, shape) {
  if (typeof shape !== "object") return typeof value === typeof shape;
  if (typeof value !== "object" || !value) return false;
  if (Array.isArray(shape))
    return Array.isArray(value) && value.every((item) => matchesShape(item, shape[0]));
  if ("*" in shape) return Object.values(value).every((item) => matchesShape(item, shape["*"]));
  return Object.keys(shape).every((key) => matchesShape(value[key], shape[key]));
}

/** @param {any} value @returns {value is Project} */
export const isProject = (value) =>
  matchesShape(value, PROJECT_SHAPE) &&
  schema.effects.some((effect) => effect.name === value.effect);

/**
 * Uploads last only as long as the server, so a stored project is valid only at the same address.
 */
function loadStoredProject() {
  try {
    const { address, work: project } = JSON.parse(localStorage.work);
    return address === location.pathname && isProject(project) ? project : null;
  } catch {
    return null;
  }
}

const storedProject = loadStoredProject();
/** Whether the project was restored from localStorage. */
export const isRestored = storedProject !== null;
export const project = storedProject ?? createProject();

/** View state, which is not saved and has no undo. */
export const view = {
  tool: "pick",
  erase: false,
  /** @type {Record<string, number>} */
  brushWidths: { weight: 32, flow: 20, cycle: 3 },
  panes: "both",
  /** CSS pixels per picture pixel; 0 fits the pane. */
  zoom: 0,
  /** The picture position at the centre of the pane, as fractions of its width and height. */
  center: [0.5, 0.5],
  hasSquarePixels: false,
  /** The anchor and the end of the selected entries, in either order. */
  selection: [0, 0],
  /** The name of the range that the cycle brush paints. */
  range: "",
  /** The input whose path is being drawn, counted from 0. */
  layer: 1,
  /** The entries whose pixels are highlighted. @type {number[]} */
  highlightedEntries: [],
  /** The entry of the pixel under the pointer. */
  hoveredEntry: -1,
};

/** @typedef {"project" | "view" | "result" | "frame" | "status"} Topic */
const eventBus = new EventTarget();

/** @param {Topic} topic */
export const emitEvent = (topic) => eventBus.dispatchEvent(new Event(topic));

/** @param {Topic[]} topics @param {() => unknown} listener */
export function addListener(topics, listener) {
  for (const topic of topics) eventBus.addEventListener(topic, listener);
}

/** @param {Partial<typeof view>} changes */
export function updateView(changes) {
  Object.assign(view, changes);
  emitEvent("view");
}

export const getEffect = () =>
  schema.effects.find((effect) => effect.name === project.effect) ?? schema.effects[0];

/** The state of the current effect. */
export const getEffectState = () => (project.own[project.effect] ??= createEffectState());

/** @param {string} name */
export const findFlag = (name) =>
  getEffect().flags.find((flag) => flag.name === name && !flag.isPositional);

/** The flags whose values are kept when the effect changes. */
const SHARED_FLAGS = new Set(
  schema.effects.flatMap(({ flags }) =>
    flags.filter((flag) => flag.isShared).map((flag) => flag.name),
  ),
);

/** The object that stores the values of flag `name`. @param {string} name */
export const getFlagStore = (name) =>
  SHARED_FLAGS.has(name) ? project.shared : getEffectState().flags;

/** @param {string} name */
export const getFlagValues = (name) => getFlagStore(name)[name] ?? [];

const MAX_UNDO_COUNT = 500;
export const history = {
  undoStack: /** @type {string[]} */ ([]),
  redoStack: /** @type {string[]} */ ([]),
};
/** @type {unknown} */
let lastGesture;
addEventListener("pointerup", () => (lastGesture = undefined));

/**
 * Applies `action` to the project. Consecutive edits with the same `gesture` form one undo step.
 * @param {() => unknown} action @param {unknown} [gesture]
 */
export function editProject(action, gesture) {
  getEffectState();
  const snapshot = JSON.stringify(project);
  action();
  if (JSON.stringify(project) === snapshot) return;
  if (gesture === undefined || gesture !== lastGesture) history.undoStack.push(snapshot);
  history.undoStack.splice(0, history.undoStack.length - MAX_UNDO_COUNT);
  [history.redoStack, lastGesture] = [[], gesture];
  commitProject();
}

/** @param {string} name @param {string[]} values @param {unknown} [gesture] */
export const setFlag = (name, values, gesture) =>
  editProject(() => (getFlagStore(name)[name] = values), gesture);

/** @param {string[]} from @param {string[]} to */
function restoreSnapshot(from, to) {
  const state = from.pop();
  if (!state) return;
  to.push(JSON.stringify(project));
  Object.assign(project, JSON.parse(state));
  lastGesture = undefined;
  commitProject();
}

export const undo = () => restoreSnapshot(history.undoStack, history.redoStack);
export const redo = () => restoreSnapshot(history.redoStack, history.undoStack);

let isPersisted = true;
addEventListener("beforeunload", (event) => isPersisted || event.preventDefault());

function commitProject() {
  try {
    localStorage.work = JSON.stringify({ address: location.pathname, work: project });
    isPersisted = true;
  } catch {
    isPersisted = false;
  }
  emitEvent("project");
}
