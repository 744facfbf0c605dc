// The effect tabs, and the form that is generated from the selected command's flags.
import { schema } from "./api.js";
import {
  getElement,
  createButton,
  createElement,
  createLiveInput,
  createPanelUpdater,
  createSelect,
  createIconButton,
} from "./dom.js";
import { pickFile } from "./files.js";
import { solverState } from "./solver.js";
import {
  editProject,
  getEffect,
  findFlag,
  getFlagStore,
  addListener,
  getEffectState,
  setFlag,
  getFlagValues,
  project,
} from "./project.js";

/**
 * @typedef {import("./api.js").Flag} Flag
 * @typedef {(value: string, gesture?: unknown) => void} Setter
 */

/** @param {Flag} flag @param {string} value @param {Setter} setValue @param {string} name */
function createFilePicker(flag, value, setValue, name) {
  const OPEN_FILE_VALUE = "\0";
  const files = [...new Set([...project.files, value])].filter(Boolean).map((file) => [file, file]);
  const choices = [
    ["", flag.isRepeatable ? "add a file" : "none"],
    ...files,
    [OPEN_FILE_VALUE, "Open…"],
  ];
  const picker = createSelect(name, choices, value, async (selectedValue) => {
    picker.value = value;
    const file = selectedValue === OPEN_FILE_VALUE ? await pickFile() : selectedValue;
    if (file !== undefined) setValue(file);
  });
  return picker;
}

/**
 * The controls for one value of a flag.
 * @param {Flag} flag @param {string} value @param {Setter} setValue @returns {HTMLElement[]}
 */
function createControls(flag, value, setValue, name = flag.label) {
  const { control } = flag;
  if (control.kind === "switch") {
    const onchange = () => setValue(value ? "" : "on");
    return [
      createElement("input", {
        type: "checkbox",
        checked: value !== "",
        ariaLabel: name,
        onchange,
      }),
    ];
  }
  if (control.kind === "file") return [createFilePicker(flag, value, setValue, name)];
  if (control.kind === "select") {
    // The empty value omits the flag, and so stands for its default.
    const options = control.choices.map((choice) => [
      choice.value === flag.defaultValue ? "" : choice.value,
      choice.label,
      choice.help,
    ]);
    if (flag.defaultValue === null) options.unshift(["", "automatic"]);
    return [
      createSelect(
        name,
        options,
        options.some(([option]) => option === value) ? value : "",
        setValue,
      ),
    ];
  }
  const textInput = createElement("input", {
    value,
    placeholder: flag.defaultValue ?? (control.kind === "text" ? control.placeholder : "auto"),
    ariaLabel: name,
    spellcheck: false,
    autocomplete: "off",
    onchange: () => setValue(textInput.value.trim()),
  });
  const handleDrag = (/** @type {string} */ newValue) =>
    setValue((textInput.value = newValue), textInput);
  if (control.kind === "slider") {
    const { min, step, initial } = control;
    const target = schema.targets.find((target) => target.name === getFlagValues("target")[0]);
    const max = flag.name === "colors" && target ? target.entryCount : control.max;
    const position = Number.isFinite(parseFloat(value)) ? parseFloat(value) : initial;
    const slider = { type: "range", min, max, step, value: position, ariaLabel: `${name} slider` };
    textInput.className = "number";
    return [createLiveInput(slider, handleDrag), textInput];
  }
  if (control.kind === "color") {
    const color = /^#\w{6}$/.test(value) ? value : "#000000";
    return [
      createLiveInput({ type: "color", value: color, ariaLabel: `${name} colour` }, handleDrag),
      textInput,
    ];
  }
  if (control.suggestions.length === 0) return [textInput];
  const options = control.suggestions.map((value) => createElement("option", { value }));
  const list = createElement("datalist", { id: `suggestions ${name}` }, ...options);
  textInput.setAttribute("list", list.id);
  return [textInput, list];
}

/** @param {string} label @param {string} title @param {HTMLElement[]} controls */
const createRow = (label, title, controls) =>
  createElement(
    "div",
    { className: "row", title },
    createElement("span", {}, label),
    createElement("div", { className: "inline" }, ...controls),
  );

/**
 * One row for `flag`; if it is repeatable, one row for each value and an empty one.
 * @param {Flag} flag @param {() => import("./project.js").Flags} getStore
 */
export function createFlagRows(flag, getStore = () => getFlagStore(flag.name)) {
  const storedValues = getStore()[flag.name] ?? [];
  const rowValues = flag.isRepeatable ? [...storedValues, ""] : [storedValues[0] ?? ""];
  return rowValues.map((value, index) => {
    /** @type {Setter} */
    const setValue = (value, gesture) =>
      editProject(
        () => (getStore()[flag.name] = rowValues.with(index, value).filter(Boolean)),
        gesture,
      );
    const name = index > 0 ? `${flag.label} ${index + 1}` : flag.label;
    const tooltip = flag.isPositional ? flag.help : `--${flag.name}: ${flag.help}`;
    return createRow(index > 0 ? "" : name, tooltip, createControls(flag, value, setValue, name));
  });
}

/** The flags of `flow` that are paired by position. */
const REGION_FLAGS = ["mask", "direction", "speed"];

/** The direction and speed rows of each mask, then those of the painted flow. */
function createRegionRows() {
  const [mask, direction, speed] = REGION_FLAGS.map(findFlag);
  if (!mask || !direction || !speed) return [];
  /**
   * Sets `flag` for mask `index`; the painted flow has the index after the last mask.
   * @param {Flag} flag @param {number} index @returns {Setter}
   */
  const createSetter = (flag, index) => (value, gesture) => {
    const maskCount = getFlagValues("mask").length;
    const currentValues = [
      ...getFlagValues("mask").map((_, i) => getFlagValues(flag.name)[i]),
      getFlagValues(`painted-${flag.name}`)[0],
    ];
    // --speed must be given for all masks or none, so the others take their estimated speeds.
    const estimatedSpeeds = (flag === speed && value && solverState.result?.facts.speeds) || [];
    const updatedValues = currentValues
      .map((current, i) => current || `${Math.round(estimatedSpeeds[i]) || ""}`)
      .with(index, value);
    const lists = {
      [flag.name]: updatedValues.slice(0, maskCount),
      [`painted-${flag.name}`]: updatedValues.slice(maskCount),
    };
    editProject(() => Object.assign(getEffectState().flags, lists), gesture);
  };
  const masks = getFlagValues("mask").map((file, index) => {
    const removeRegion = () =>
      editProject(() => REGION_FLAGS.forEach((name) => getFlagValues(name).splice(index, 1)));
    const rows = [direction, speed].map((flag) =>
      createRow(
        flag.label,
        flag.help,
        createControls(
          flag,
          getFlagValues(flag.name)[index] ?? "",
          createSetter(flag, index),
          `${flag.label} of ${file}`,
        ),
      ),
    );
    const heading = createElement(
      "h3",
      {},
      createElement("span", {}, file),
      createIconButton("×", `Remove ${file}`, removeRegion),
    );
    return createElement("div", { className: "region" }, heading, ...rows);
  });
  const paintedSpeedControls = createControls(
    speed,
    getFlagValues("painted-speed")[0] ?? "",
    createSetter(speed, getFlagValues("mask").length),
    "Speed of the painted flow",
  );
  const maskPicker = createControls(
    mask,
    "",
    (file) => file && setFlag("mask", [...getFlagValues("mask"), file]),
  );
  return [
    ...masks,
    createElement(
      "div",
      { className: "region" },
      createElement("h3", {}, "Painted flow"),
      createRow("Speed", speed.help, paintedSpeedControls),
    ),
    createRow("Mask", mask.help, maskPicker),
  ];
}

let isAdvancedOpen = false;

function createForm() {
  const regionFlags = project.effect === "flow" ? REGION_FLAGS : [];
  const flags = getEffect().flags.filter((flag) => !regionFlags.includes(flag.name));
  const [effectFlags, primaryFlags, advancedFlags] = ["effect", "primary", "advanced"].map(
    (group) => flags.filter((flag) => flag.group === group),
  );
  const setFlagCount = advancedFlags.filter((flag) => getFlagValues(flag.name).length > 0).length;
  const createRows = (/** @type {Flag[]} */ flags) => flags.flatMap((flag) => createFlagRows(flag));
  const summary = createElement(
    "summary",
    {},
    setFlagCount > 0 ? `More (${setFlagCount} set)` : "More",
  );
  const details = createElement(
    "details",
    { open: isAdvancedOpen, ontoggle: () => (isAdvancedOpen = details.open) },
    summary,
    ...createRows(advancedFlags),
  );
  const effectRows = [
    ...(regionFlags.length > 0 ? createRegionRows() : []),
    ...createRows(effectFlags),
  ];
  return [
    effectRows.length > 0 && createElement("section", {}, ...effectRows),
    createElement("section", {}, ...createRows(primaryFlags)),
    createElement("section", {}, details),
  ];
}

/** @param {string} name */
const selectEffect = (name) =>
  editProject(() => Object.assign(project, { effect: name, chosen: true }));

/** @param {string} name */
const getCommandName = (name) => name.split(" ")[0];

function createEffectHeader() {
  const subcommands = schema.effects.filter(
    ({ name }) => getCommandName(name) === getCommandName(project.effect),
  );
  const kinds = subcommands.map(({ name, labels }) => [name, labels[labels.length - 1]]);
  return [
    subcommands.length > 1 && createSelect("Kind", kinds, project.effect, selectEffect),
    createElement("p", { className: "hint" }, `${getEffect().about}.`),
  ];
}

function createEffectTabs() {
  const commandNames = [...new Set(schema.effects.map(({ name }) => getCommandName(name)))];
  return commandNames.map((name) => {
    const firstEffect =
      schema.effects.find((effect) => getCommandName(effect.name) === name) ?? getEffect();
    const isCurrent = getCommandName(project.effect) === name;
    return createButton(firstEffect.labels[0], () => isCurrent || selectEffect(firstEffect.name), {
      ariaPressed: `${isCurrent}`,
      title: firstEffect.about,
    });
  });
}

export function initOptions() {
  addListener(
    ["project"],
    createPanelUpdater(getElement("effects"), () => project.effect, createEffectTabs),
  );
  addListener(
    ["project"],
    createPanelUpdater(getElement("about"), () => project.effect, createEffectHeader),
  );
  addListener(
    ["project"],
    createPanelUpdater(
      getElement("options"),
      () => [project.effect, project.files, project.shared, getEffectState().flags],
      createForm,
    ),
  );
}
