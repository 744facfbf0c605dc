// Converts the project to command lines, which both the preview and the export run.
import { schema } from "./api.js";
import { scalePolyline } from "./paint.js";
import { getEffect, findFlag, getEffectState, getFlagValues, project } from "./project.js";

/**
 * @typedef {import("./api.js").Flag} Flag
 * @typedef {import("./palweave-scene.js").SceneFile} SceneFile
 * @typedef {Record<string, string>} MaskNames The names of the painted masks, by tool.
 */

/** Whether the effect composes its inputs, so that its result is not comparable with them. */
export const isCompositeEffect = () => getEffect().isComposite;

/** The positional arguments that receive the project's inputs. */
const getInputFlags = () => getEffect().flags.filter((flag) => flag.group === "input");

/** The inputs that the effect takes. */
export const getUsedInputs = () =>
  getInputFlags().some((inputFlag) => inputFlag.isRepeatable)
    ? project.inputs
    : project.inputs.slice(0, getInputFlags().length);

export const getMinInputCount = () =>
  getInputFlags().reduce((sum, inputFlag) => sum + inputFlag.minValueCount, 0);

/**
 * `name`, with a numeric suffix if a file of the project already has that name.
 * @param {string} name
 */
export function findUnusedName(name) {
  let candidate = name;
  for (let suffix = 2; project.files.includes(candidate); suffix++)
    candidate = name.replace(/\.(?=\w+$)/, `-${suffix}.`);
  return candidate;
}

/** @param {Flag} flag @param {string[]} flagValues */
function buildFlagArgs(flag, flagValues) {
  const { control } = flag;
  const isAllowed = (/** @type {string} */ value) =>
    control.kind !== "select" || control.choices.some((choice) => choice.value === value);
  return flagValues
    .filter((value) => value !== "" && isAllowed(value))
    .flatMap((value) => {
      if (flag.isPositional) return [value];
      if (control.kind === "switch") return [`--${flag.name}`];
      const needsEquals = flag.requiresEquals || /^[-@]/.test(value);
      return needsEquals ? [`--${flag.name}=${value}`] : [`--${flag.name}`, value];
    });
}

/**
 * Whether `flag` describes the output files, and so belongs in the export dialog.
 * @param {Flag} flag
 */
export const isOutputFlag = (flag) => flag.group === "export";

/**
 * `flow` pairs --mask, --direction and --speed by position, so no list may have gaps.
 * @param {MaskNames} masks
 */
function buildRegionFlags(masks) {
  const rows = getFlagValues("mask").map((mask, index) => [
    mask,
    getFlagValues("direction")[index],
    getFlagValues("speed")[index],
  ]);
  if (masks.flow) rows.push([masks.flow, `map:${masks.flow}`, getFlagValues("painted-speed")[0]]);
  const speedControl = findFlag("speed")?.control;
  const defaultSpeed = speedControl?.kind === "slider" ? `${speedControl.initial}` : "";
  return {
    mask: rows.map((row) => row[0]),
    direction: rows.map((row) => row[1] || (findFlag("direction")?.defaultValue ?? "")),
    speed: rows.some((row) => row[2]) ? rows.map((row) => row[2] || defaultSpeed) : [],
  };
}

/** The effect's command, without outputs. @param {MaskNames} masks @param {boolean} isDraft */
export function buildEffectArgs(masks, isDraft = false) {
  const ramps = Object.entries(getEffectState().ramps).filter(([, ramp]) => ramp.reserve);
  /** @type {import("./project.js").Flags} */
  const overrides = {
    reserve: [...getFlagValues("reserve"), ...ramps.map(([entryRange]) => entryRange)],
    weights: [...getFlagValues("weights"), masks.weight ?? ""],
    ...(isDraft && { effort: ["1"] }),
    ...(project.effect === "flow" && buildRegionFlags(masks)),
  };
  const flags = getEffect()
    .flags.filter((flag) => !isOutputFlag(flag) && !getInputFlags().includes(flag))
    .sort((a, b) => Number(b.isPositional) - Number(a.isPositional));
  return [
    ...project.effect.split(" "),
    ...getUsedInputs(),
    ...flags.flatMap((flag) =>
      buildFlagArgs(flag, overrides[flag.name] ?? getFlagValues(flag.name)),
    ),
  ];
}

/** The arguments that load the effect's source; empty if it has no source to display. */
export function buildSourceArgs() {
  if (project.effect.startsWith("generate") || getUsedInputs().length === 0) return [];
  // An effect's default target can differ from the source loader's, so pass it explicitly.
  const buildArgs = (/** @type {Flag} */ flag) => {
    const explicitArgs = buildFlagArgs(flag, getFlagValues(flag.name));
    return explicitArgs.length === 0 && flag.name === "target"
      ? buildFlagArgs(flag, [flag.defaultValue ?? ""])
      : explicitArgs;
  };
  return [
    ...getUsedInputs().slice(0, isCompositeEffect() ? 1 : undefined),
    ...getEffect()
      .flags.filter((flag) => flag.affectsSource)
      .flatMap(buildArgs),
  ];
}

/** Expands a range such as `16-31` to its entries. @param {string} entryRange */
export function parseEntryRange(entryRange) {
  const [low, high] = entryRange.split("-").map(Number);
  return Array.from({ length: high - low + 1 }, (_, index) => low + index);
}

/**
 * Whether `name` is a user-added range (`16-31`); the effect's ranges are named by number.
 * @param {string} name
 */
export const isAddedRange = (name) => name.includes("-");

/**
 * The flags of `palweave retouch`. Edits to entries or ranges that `base` lacks are omitted.
 * @param {SceneFile} base
 */
function buildRetouchArgs(base) {
  const { colors, turns: rangeSettings, ramps, lines } = getEffectState();
  const entryCount = Math.max(
    base.palettes[0].length,
    ...Object.keys(ramps).flatMap((entryRange) =>
      parseEntryRange(entryRange).map((entry) => entry + 1),
    ),
  );
  const hasRange = (/** @type {string} */ name) =>
    isAddedRange(name)
      ? parseEntryRange(name).every((entry) => entry < entryCount)
      : Number(name) <= (base.cycles?.length ?? 0);
  const hasEntry = (/** @type {string} */ colorKey) => {
    const [entry, palette = 1] = colorKey.split(":").map(Number).reverse();
    return entry < entryCount && palette <= base.palettes.length;
  };
  return [
    ...Object.entries(ramps).flatMap(([entryRange, ramp]) => [
      "--ramp",
      `${entryRange}=${ramp.colors}`,
    ]),
    ...Object.entries(colors)
      .filter(([colorKey]) => hasEntry(colorKey))
      .flatMap(([colorKey, color]) => ["--color", `${colorKey}=${color}`]),
    ...Object.entries(rangeSettings)
      .filter(([name]) => hasRange(name))
      .flatMap(([name, { rate, motion, blend }]) => [
        "--range",
        `${name}@${rate}:${motion}:${blend ? "blend" : "step"}`,
      ]),
    ...lines
      .filter((line) => hasRange(line.range))
      .flatMap((line) => {
        const { points, width } = scalePolyline(line, [base.width, base.height]);
        return ["--paint", `${line.range}@${Math.min(width, 64)}=${points.join(":")}`];
      }),
  ];
}

/** Appends the output of the scene file that `retouch` reads. @param {string[]} args */
export const addSceneOutput = (args) => [...args, "-o", findUnusedName("unretouched.json")];

/**
 * The effect's command and any `retouch` command; the last one ends with `output`.
 * @param {string[]} args @param {SceneFile | undefined} base @param {string[]} output
 */
export function buildCommands(args, base, output) {
  const edits = base ? buildRetouchArgs(base) : [];
  if (edits.length === 0) return [[...args, ...output]];
  // --fps applies to the inputs and to the output frames, so both commands need it.
  const fps = getFlagValues("fps").flatMap((value) => ["--fps", value]);
  return [
    addSceneOutput(args),
    ["retouch", findUnusedName("unretouched.json"), ...edits, ...fps, ...output],
  ];
}

/** The default base name of exported and saved files. */
export function getDefaultName() {
  const stem = getUsedInputs()[0]
    ?.replace(/[/\\]+$/, "")
    .split(/[/\\]/)
    .pop()
    ?.replace(/\.\w+$/, "");
  return [stem, project.effect.split(" ").pop()].filter(Boolean).join("-");
}

export const getOutputFormat = () =>
  schema.formats.find((format) => format.name === project.output.format) ?? schema.formats[0];

/** `-o` and its flags. */
export function buildOutputArgs() {
  const { name, extension, isDefaultForExtension } = getOutputFormat();
  const baseName = project.output.name.replace(/[/\\:]/g, "-") || getDefaultName();
  const file = baseName.endsWith(`.${extension}`) ? baseName : `${baseName}.${extension}`;
  const flags = getEffect().flags.filter(isOutputFlag);
  return [
    ...flags.flatMap((flag) => buildFlagArgs(flag, project.output.flags[flag.name] ?? [])),
    "-o",
    isDefaultForExtension ? file.replace(/^-/, "./-") : `${name}:${file}`,
  ];
}
