//! Imports point one way: no cycles between files, and none against the library's layer order.

mod graph;

use crate::support::{Sandbox, get_repository_path};
use graph::{ImportGraph, build_import_graph};
use std::collections::{BTreeSet, VecDeque};

/// The library's modules. Each may import only those before it.
const LAYERS: &str = "color geometry error warning limits target picture scene solve animation \
                      effect format export pipeline";

/// The files of a shortest cycle through `start`, beginning with the first in sort order.
fn find_cycle<'a>(graph: &'a ImportGraph, start: &'a str) -> Option<Vec<&'a str>> {
    let (mut queue, mut visited) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(mut path) = queue.pop_front() {
        for next in graph[path[path.len() - 1]].keys() {
            if next == start {
                let first_index = (0..path.len()).min_by_key(|&index| path[index])?;
                path.rotate_left(first_index);
                return Some(path);
            }
            if visited.insert(next) {
                queue.push_back([&path[..], &[next]].concat());
            }
        }
    }
    None
}

fn describe_cycles(graph: &ImportGraph) -> Vec<String> {
    let cycles: BTreeSet<_> = (graph.keys().filter_map(|file| find_cycle(graph, file))).collect();
    let descriptions = cycles.iter().map(|files| {
        let edges = files.iter().zip(files.iter().cycle().skip(1));
        let imports = edges.map(|(from, to)| format!(" -> {to} ({})", graph[*from][*to]));
        files[0].to_owned() + &imports.collect::<Vec<_>>().concat()
    });
    descriptions.collect()
}

fn describe_layer_violations(graph: &ImportGraph) -> Vec<String> {
    let find_layer = |file: &str| {
        (LAYERS.split(' ')).position(|layer| file.split(['/', '.']).next() == Some(layer))
    };
    let mut violations = Vec::new();
    for (from, imports) in graph {
        for (to, item) in imports {
            if find_layer(from).is_some() && find_layer(from) < find_layer(to) {
                violations.push(format!("{from} -> {to} ({item})"));
            }
        }
    }
    violations
}

#[test]
fn no_crate_has_an_import_cycle() {
    let mut cycles = Vec::new();
    for entry in std::fs::read_dir(get_repository_path("crates")).unwrap() {
        let entry = entry.unwrap();
        let graph = build_import_graph(&entry.path().join("src"));
        let name = entry.file_name().into_string().unwrap();
        cycles.extend((describe_cycles(&graph).iter()).map(|cycle| format!("{name}: {cycle}")));
    }
    assert!(cycles.is_empty(), "\n{}", cycles.join("\n"));
}

#[test]
fn library_modules_import_only_earlier_layers() {
    let graph = build_import_graph(&get_repository_path("crates/palweave/src"));
    assert!(graph.values().any(|imports| !imports.is_empty()));
    let violations = describe_layer_violations(&graph);
    assert!(violations.is_empty(), "\n{}", violations.join("\n"));
}

#[test]
fn imports_are_followed_through_re_exports_but_not_into_tests_or_strings() {
    let sandbox = Sandbox::new();
    let root = "mod color; mod scene; mod solve; pub use scene::{Scene as Renamed};";
    sandbox.write("lib.rs", root);
    sandbox.write("color.rs", "use crate::{Renamed}; pub struct Rgba;");
    let scene = r#"pub struct Scene(super::color::Rgba); const TEXT: &str = "crate::solve::run";
        #[cfg(test)] mod tests { use crate::solve::run; }"#;
    sandbox.write("scene.rs", scene);
    sandbox.write("solve.rs", "use crate::scene::*; pub fn run(_: Scene) {}");
    let graph = build_import_graph(&sandbox.path(""));
    assert_eq!(graph["solve.rs"]["scene.rs"], "Scene");
    let violation = "color.rs -> scene.rs (Scene)";
    assert_eq!(describe_layer_violations(&graph), [violation]);
    let cycle = format!("{violation} -> color.rs (Rgba)");
    assert_eq!(describe_cycles(&graph), [cycle]);
}
