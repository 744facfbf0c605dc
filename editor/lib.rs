//! The files of the editor's page. They are a crate so that `cargo package` carries them.

macro_rules! embed_files {
    ($($name:literal)*) => {
        &[$(($name, include_bytes!(concat!("src/", $name)))),*]
    };
}

/// The name and contents of each file. The page also loads `palweave-scene.js` and the sample
/// pictures, which the server supplies.
pub const FILES: &[(&str, &[u8])] = embed_files!(
    "index.html" "style.css" "icon.svg" "api.js" "command.js" "dom.js" "export.js" "files.js"
    "main.js" "options.js" "paint.js" "palette.js" "ranges.js" "solver.js" "viewport.js" "tools.js"
    "project.js"
);
