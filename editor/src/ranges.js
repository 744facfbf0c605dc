// The range list: the effect's ranges and those that the user has added.
import { schema } from "./api.js";
import { parseEntryRange, isAddedRange } from "./command.js";
import {
  getElement,
  createButton,
  clamp,
  createElement,
  createLiveInput,
  createPanelUpdater,
  createSelect,
  createIconButton,
} from "./dom.js";
import { solverState } from "./solver.js";
import { editProject, updateView, addListener, getEffectState, view, project } from "./project.js";

/**
 * @typedef {import("./project.js").RangeSettings & {name: string, entries: number[], markerColor:
 * string}} Range
 */

const DEFAULT_RANGE_SETTINGS = { rate: 12, motion: "forward", blend: false };
const DEFAULT_RAMP_COLORS = ["#123c8f", "#45b5f5", "#ffffff"];
const MARKER_COLORS = ["#f2b35e", "#6fd3e8", "#f0809b", "#9be07c", "#b99cff", "#f5e77a"];
const MOTIONS = [
  ["forward", "→ forward"],
  ["reverse", "← reverse"],
  ["ping-pong", "↔ ping-pong"],
];

/** @returns {Range[]} */
export function listRanges() {
  const { turns: rangeSettings } = getEffectState();
  const solvedRanges = (solverState.base?.file.cycles ?? []).map((cycle, index) => ({
    name: `${index + 1}`,
    entries: cycle.cells.filter((cell) => typeof cell === "number"),
    rate: cycle.rate,
    motion: cycle.motion ?? "forward",
    blend: cycle.blend ?? false,
  }));
  const addedNames = Object.keys(rangeSettings).filter(isAddedRange);
  const allRanges = [
    ...solvedRanges,
    ...addedNames.map((name) => ({
      ...DEFAULT_RANGE_SETTINGS,
      name,
      entries: parseEntryRange(name),
    })),
  ];
  return allRanges.map((range, index) => ({
    ...range,
    ...rangeSettings[range.name],
    markerColor: MARKER_COLORS[index % MARKER_COLORS.length],
  }));
}

/** The range that the cycle brush paints. */
export const getSelectedRange = () => listRanges().find((range) => range.name === view.range);

/** Whether the result is indexed (not HAM) and has no blits. */
export function acceptsRangeStrokes() {
  const file = solverState.result?.file;
  return Boolean(file && !file.mode?.startsWith("ham") && !file.script?.blits.length);
}

/** Makes the selected entries a range. */
export function addRange() {
  const name = view.selection.toSorted((a, b) => a - b).join("-");
  if (view.selection[0] === view.selection[1]) return;
  const existingRange = listRanges().find(
    (range) => `${range.entries}` === `${parseEntryRange(name)}`,
  );
  if (!existingRange)
    editProject(() => (getEffectState().turns[name] = { ...DEFAULT_RANGE_SETTINGS }));
  updateView({ range: existingRange?.name ?? name });
}

/** Adds a gradient as a range, in unused entries if there are enough, or else in the least used. */
export function addRamp() {
  if (!solverState.base) return;
  const { file, scene } = solverState.base;
  const maxEntryCount =
    schema.targets.find((target) => target.name === file.target)?.entryCount ?? 256;
  const length = clamp(maxEntryCount / 4, 4, 12);
  const cyclingEntries = new Set(listRanges().flatMap((range) => range.entries));
  const starts = Array.from({ length: maxEntryCount - length + 1 }, (_, index) => index);
  const formatRange = (/** @type {number} */ low) => `${low}-${low + length - 1}`;
  const freeStarts = starts.filter((low) =>
    parseEntryRange(formatRange(low)).every((entry) => !cyclingEntries.has(entry)),
  );
  const pixelCounts = new Uint32Array(256);
  for (const index of scene.indicesAt(0)) pixelCounts[index]++;
  const countPixels = (/** @type {number} */ low) =>
    pixelCounts.subarray(low, low + length).reduce((a, b) => a + b);
  const leastUsedStart =
    freeStarts.toSorted((a, b) => countPixels(a) - countPixels(b) || b - a)[0] ??
    maxEntryCount - length;
  const low = freeStarts.find((low) => low >= file.palettes[0].length) ?? leastUsedStart;
  // These effects solve their own palette, so reserving the entries costs less than overwriting
  // them.
  const reserve = countPixels(low) > 0 && /^(weave|cycle|flow)$/.test(project.effect);
  const name = formatRange(reserve ? (freeStarts.at(-1) ?? low) : low);
  editProject(() => {
    getEffectState().ramps[name] = { colors: [...DEFAULT_RAMP_COLORS], reserve };
    getEffectState().turns[name] = { ...DEFAULT_RANGE_SETTINGS };
  });
  updateView({ range: name });
}

/**
 * Removes an added range and its strokes, or resets the edits to one of the effect's ranges.
 * @param {string} name
 */
function removeRange(name) {
  editProject(() => {
    delete getEffectState().turns[name];
    delete getEffectState().ramps[name];
    if (isAddedRange(name))
      getEffectState().lines = getEffectState().lines.filter((line) => line.range !== name);
  });
  updateView({ highlightedEntries: [] });
}

/** @param {Range} range */
function createRangeRow({ name, entries, markerColor, rate, motion, blend }) {
  const ends = [entries[0], entries.at(-1)];
  const title = `range ${ends.join("–")}`;
  /** @param {Partial<import("./project.js").RangeSettings>} changes @param {unknown} [gesture] */
  const updateSettings = (changes, gesture) =>
    editProject(
      () =>
        (getEffectState().turns[name] = {
          ...{ rate, motion, blend },
          ...getEffectState().turns[name],
          ...changes,
        }),
      gesture,
    );

  const selectButton = createButton(ends.join("–"), () => updateView({ range: name }), {
    className: "range-name",
    title: "Choose it for the cycle brush",
    ariaPressed: `${view.range === name}`,
    onpointerenter: () => updateView({ highlightedEntries: entries }),
    onpointerleave: () => updateView({ highlightedEntries: [] }),
  });
  selectButton.style.setProperty("--marker-color", markerColor);
  const rateInput = createElement("input", {
    type: "number",
    min: "0",
    step: "any",
    value: `${Number(rate.toFixed(2))}`,
    title: "Steps a second",
    ariaLabel: `Steps a second of ${title}`,
    onchange: () => updateSettings({ rate: clamp(rateInput.valueAsNumber || 0, 0, 1000) }),
  });
  const slider = createLiveInput(
    { type: "range", max: "60", value: `${rate}`, ariaLabel: `Speed of ${title}` },
    (value) => {
      rateInput.value = value;
      updateSettings({ rate: Number(value) }, slider);
    },
  );
  const colorInputs = (getEffectState().ramps[name]?.colors ?? []).map((value, index) =>
    createLiveInput(
      { type: "color", value, ariaLabel: `Colour ${index + 1} of ${title}` },
      (color) =>
        editProject(() => (getEffectState().ramps[name].colors[index] = color), `${name} ${index}`),
    ),
  );
  const [icon, verb] = isAddedRange(name) ? ["×", "Remove"] : ["↺", "Reset"];
  return createElement(
    "li",
    {},
    selectButton,
    ...colorInputs,
    slider,
    rateInput,
    createSelect(`Direction of ${title}`, MOTIONS, motion, (motion) => updateSettings({ motion })),
    createButton("blend", () => updateSettings({ blend: !blend }), {
      title: "Fade from step to step",
      ariaLabel: `Blend ${title}`,
      ariaPressed: `${blend}`,
    }),
    Object.assign(
      createIconButton(icon, `${verb} ${title}`, () => removeRange(name)),
      { disabled: !getEffectState().turns[name] },
    ),
  );
}

export function initRanges() {
  const hint = "None yet. Drag across the palette and add a range, or add a ramp to paint with.";
  const updateRangeList = createPanelUpdater(
    getElement("ranges"),
    () => [listRanges(), getEffectState().ramps, Object.keys(getEffectState().turns), view.range],
    () =>
      listRanges().length > 0
        ? listRanges().map(createRangeRow)
        : [createElement("li", { className: "hint" }, hint)],
  );
  addListener(["project", "result", "view"], () => {
    updateRangeList();
    getElement("add-range").toggleAttribute(
      "disabled",
      !solverState.result || view.selection[0] === view.selection[1],
    );
    getElement("add-ramp").toggleAttribute("disabled", !acceptsRangeStrokes());
  });
  getElement("add-range").onclick = addRange;
  getElement("add-ramp").onclick = addRamp;
}
