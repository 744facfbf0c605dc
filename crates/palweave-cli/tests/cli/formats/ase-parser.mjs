// Writes what the independent reader ase-parser finds in an Aseprite file as JSON.
// Arguments: the Aseprite file, and the JSON file.
import Aseprite from "ase-parser";
import { readFileSync, writeFileSync } from "node:fs";

const [inputPath, outputPath] = process.argv.slice(2);
const file = new Aseprite(readFileSync(inputPath), inputPath);
file.parse();
const { width, height, colorDepth, pixelRatio, layers, tags, slices, palette } = file;
const frames = file.frames.map(({ frameDuration, cels }) => ({
  frameDuration,
  cels: cels.map((cel) => ({ ...cel, rawCelData: [...cel.rawCelData] })),
}));
const summary = { width, height, colorDepth, pixelRatio, layers, tags, slices, palette, frames };
writeFileSync(outputPath, JSON.stringify(summary));
