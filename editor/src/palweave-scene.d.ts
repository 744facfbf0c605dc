// The server serves the library's web component under this module's name.
export * from "../../crates/palweave/players/web/palweave-scene.js";
