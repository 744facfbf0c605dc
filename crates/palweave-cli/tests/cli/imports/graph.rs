//! Builds the graph of which source file uses items that another defines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

type ItemPath = Vec<String>;

/// For each file, the files whose items it uses, each with the name of one such item.
pub type ImportGraph = BTreeMap<String, BTreeMap<String, String>>;

#[derive(Default)]
struct Module {
    /// Relative to the source directory.
    file: String,
    definitions: BTreeSet<String>,
    /// The name that each `use` binds (`*` for a glob), and its path.
    bindings: Vec<(String, ItemPath)>,
    /// The paths in the code and in private `use` declarations.
    references: Vec<ItemPath>,
}

fn is_identifier_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The length in bytes of the comment, string or character literal at the start of `text`.
fn measure_literal(text: &str) -> Option<usize> {
    let find_end = |start: usize, end: &str| Some(start + text[start..].find(end)? + end.len());
    let after_hashes = (text.strip_prefix("br").or(text.strip_prefix('r')))
        .map(|rest| rest.trim_start_matches('#'));
    if text.starts_with("//") {
        find_end(2, "\n")
    } else if text.starts_with("/*") {
        find_end(2, "*/")
    } else if let Some(rest) = after_hashes.and_then(|rest| rest.strip_prefix('"')) {
        let start = text.len() - rest.len();
        let hashes = "#".repeat(text[..start].matches('#').count());
        find_end(start, &format!("\"{hashes}"))
    } else if text.starts_with('"') {
        let mut index = 1;
        while text.as_bytes()[index] != b'"' {
            index += 1 + usize::from(text.as_bytes()[index] == b'\\');
        }
        Some(index + 1)
    } else if text.starts_with("'\\") {
        find_end(3, "'")
    } else if text.starts_with('\'') {
        let (index, _) = text.char_indices().nth(2).filter(|&(_, c)| c == '\'')?;
        Some(index + 1)
    } else {
        None
    }
}

/// Splits `text` into identifiers, `::` and single punctuation marks.
fn tokenize(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        if let Some(length) = measure_literal(text) {
            text = &text[length..];
            continue;
        }
        let length = match text.find(|c| !is_identifier_character(c)) {
            Some(0) if text.starts_with("::") => 2,
            Some(0) => first.len_utf8(),
            end => end.unwrap_or(text.len()),
        };
        if !first.is_whitespace() {
            tokens.push(&text[..length]);
        }
        text = &text[length..];
    }
    tokens
}

/// The number of tokens up to the `;` or `}` that ends the first item.
fn measure_item(tokens: &[&str]) -> usize {
    let mut depth = 0;
    let end = tokens.iter().position(|&token| {
        depth += i32::from(matches!(token, "{" | "[")) - i32::from(matches!(token, "}" | "]"));
        depth <= 0 && matches!(token, ";" | "}")
    });
    end.map_or(tokens.len(), |index| index + 1)
}

/// Flattens a `use` tree, which ends with `;`, into bound names and their paths.
fn parse_use_tree(tokens: &[&str]) -> Vec<(String, ItemPath)> {
    let (mut bindings, mut path, mut prefix_lengths) = (Vec::new(), ItemPath::new(), vec![0]);
    let (mut name, mut previous) = (None, "");
    for &token in tokens {
        match token {
            "::" | "as" => {}
            "{" => {
                prefix_lengths.push(path.len());
                name = None;
            }
            "," | "}" | ";" => {
                bindings.extend(name.take().map(|name| (name, path.clone())));
                if token == "}" {
                    prefix_lengths.pop();
                }
                path.truncate(prefix_lengths[prefix_lengths.len() - 1]);
            }
            "self" if !path.is_empty() => name = path.last().cloned(),
            _ => {
                if previous != "as" && token != "*" {
                    path.push(token.into());
                }
                name = Some(token.to_owned());
            }
        }
        previous = token;
    }
    bindings
}

/// The modules of one crate, by their paths from its root.
#[derive(Default)]
struct ModuleTree(BTreeMap<ItemPath, Module>);

impl ModuleTree {
    fn parse_file(&mut self, directory: &Path, path: &[String]) {
        let stem = path.join("/");
        let candidates = match path {
            [] => ["lib.rs".into(), "main.rs".into()],
            _ => [format!("{stem}.rs"), format!("{stem}/mod.rs")],
        };
        let file = (candidates.iter().find(|name| directory.join(name).exists()))
            .unwrap_or_else(|| panic!("module {stem} has no file"));
        let text = std::fs::read_to_string(directory.join(file)).unwrap();
        self.parse_module(directory, path, file, &tokenize(&text));
    }

    fn parse_module(&mut self, directory: &Path, path: &[String], file: &str, tokens: &[&str]) {
        let mut module = Module {
            file: file.into(),
            ..Module::default()
        };
        let (mut index, mut depth) = (0, 0);
        while index < tokens.len() {
            let rest = &tokens[index..];
            let previous = index.checked_sub(1).map_or("", |before| tokens[before]);
            let mut length = 1;
            match *rest {
                ["#", "[", "cfg", "(", "test", ")", "]", ..] => length = measure_item(rest),
                ["mod", name, delimiter @ (";" | "{"), ..] => {
                    length = measure_item(rest);
                    let child = [path, &[name.into()]].concat();
                    if delimiter == ";" {
                        self.parse_file(directory, &child);
                    } else {
                        self.parse_module(directory, &child, file, &rest[3..length - 1]);
                    }
                }
                ["use", next, ..] if next != "<" => {
                    length = rest.iter().position(|&token| token == ";").unwrap() + 1;
                    let bindings = parse_use_tree(&rest[1..length]);
                    if !matches!(previous, "pub" | ")") {
                        let paths = bindings.iter().map(|(_, path)| path.clone());
                        module.references.extend(paths);
                    }
                    module.bindings.extend(bindings);
                }
                ["const", "fn", ..] => {}
                [
                    "fn" | "struct" | "enum" | "trait" | "type" | "const" | "static",
                    name,
                    ..,
                ] if previous != "'" => {
                    length = 2;
                    module.definitions.extend((depth == 0).then(|| name.into()));
                }
                ["{", ..] => depth += 1,
                ["}", ..] => depth -= 1,
                [first, ..] if first.starts_with(is_identifier_character) => {
                    while rest.get(length) == Some(&"::") && length + 1 < rest.len() {
                        length += 2;
                    }
                    let is_call = rest.get(1) == Some(&"(") && previous != ".";
                    if length > 1 || is_call || first.starts_with(char::is_uppercase) {
                        let segments = rest[..length].iter().step_by(2);
                        (module.references).push(segments.map(|&name| name.into()).collect());
                    }
                }
                _ => {}
            }
            index += length;
        }
        self.0.insert(path.into(), module);
    }

    /// The file that defines the item at `path` as seen from module `scope`, and the item's name.
    /// Re-exports are followed, at most `max_depth` deep because globs can be mutual.
    fn resolve_path(
        &self,
        scope: &[String],
        path: &[String],
        max_depth: usize,
    ) -> Option<(String, String)> {
        let (module, (first, rest)) = (self.0.get(scope)?, path.split_first()?);
        let child = [scope, std::slice::from_ref(first)].concat();
        match first.as_str() {
            "crate" => self.resolve_path(&[], rest, max_depth),
            "self" => self.resolve_path(scope, rest, max_depth),
            "super" => self.resolve_path(scope.split_last()?.1, rest, max_depth),
            _ if !rest.is_empty() && self.0.contains_key(&child) => {
                self.resolve_path(&child, rest, max_depth)
            }
            _ if module.definitions.contains(first) => Some((module.file.clone(), first.clone())),
            _ => module.bindings.iter().find_map(|(name, target)| {
                let suffix = match name.as_str() {
                    "*" => path,
                    _ if name == first => rest,
                    _ => return None,
                };
                self.resolve_path(scope, &[target, suffix].concat(), max_depth.checked_sub(1)?)
            }),
        }
    }
}

/// Reads the crate in `source_directory`. Test code, `mod` lines and re-exports add no edge.
pub fn build_import_graph(source_directory: &Path) -> ImportGraph {
    let mut tree = ModuleTree::default();
    tree.parse_file(source_directory, &[]);
    let mut graph = ImportGraph::new();
    for (scope, module) in &tree.0 {
        let imports = (module.references.iter())
            .filter_map(|path| tree.resolve_path(scope, path, 6))
            .filter(|(file, _)| *file != module.file);
        (graph.entry(module.file.clone()).or_default()).extend(imports);
    }
    graph
}
