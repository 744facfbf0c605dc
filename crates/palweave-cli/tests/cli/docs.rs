//! Every command in the docs is run, from a directory that holds the samples.

use crate::support::{Sandbox, get_repository_path};
use rayon::prelude::*;
use std::fs;
use std::path::{Path, PathBuf};

const SAMPLES: &str = "crates/palweave-cli/samples";

fn list_pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(get_repository_path("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.chain([get_repository_path("README.md")]).collect()
}

/// The arguments of each palweave command in the page's `sh` blocks.
fn extract_commands(page: &str) -> Vec<&str> {
    let blocks = page
        .split("```")
        .skip(1)
        .step_by(2)
        .filter(|block| block.starts_with("sh"));
    let lines = blocks.flat_map(str::lines);
    lines
        .filter_map(|line| {
            line.strip_prefix("palweave ")
                .or(line.strip_prefix("cargo run --release -- "))
        })
        .collect()
}

/// Runs the commands of `page` among the samples. Returns the sandbox and the number of commands.
fn run_page(page: &Path) -> (Sandbox, usize) {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path(SAMPLES)).unwrap();
    for sample in fs::read_dir(get_repository_path(SAMPLES))
        .unwrap()
        .map(Result::unwrap)
    {
        let name = sample.file_name().into_string().unwrap();
        sandbox.copy(&sample.path(), &name);
        sandbox.copy(&sample.path(), &format!("{SAMPLES}/{name}"));
    }
    let text = fs::read_to_string(page).unwrap();
    let commands = extract_commands(&text);
    for command in &commands {
        sandbox.run_successfully(command);
    }
    (sandbox, commands.len())
}

#[test]
fn every_command_works() {
    let command_counts = list_pages().into_par_iter().map(|page| run_page(&page).1);
    assert!(command_counts.sum::<usize>() > 50);
}

#[test]
#[ignore = "runs the gallery a second time; with PALWEAVE_UPDATE_GALLERY=1 it redraws the pictures"]
fn gallery_pictures_come_from_its_commands() {
    let (sandbox, _) = run_page(&get_repository_path("docs/gallery.md"));
    for entry in fs::read_dir(get_repository_path("docs/gallery"))
        .unwrap()
        .map(Result::unwrap)
    {
        let name = entry.file_name().into_string().unwrap();
        if std::env::var_os("PALWEAVE_UPDATE_GALLERY").is_some() {
            fs::write(entry.path(), sandbox.read(&name)).unwrap();
        }
        // Processors round differently, so the sizes are compared and not the bytes.
        let stored_name = format!("stored-{name}");
        sandbox.copy(&entry.path(), &stored_name);
        let [stored, drawn] = [&stored_name, &name].map(|name| sandbox.read_document(name).size());
        assert_eq!(stored, drawn, "{name}");
    }
}

#[test]
fn every_link_leads_to_a_file() {
    for page in list_pages() {
        let text = fs::read_to_string(&page).unwrap();
        let prose = text
            .split("```")
            .step_by(2)
            .flat_map(|prose| prose.split("](").skip(1));
        for link in prose
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|link| !link.starts_with("http"))
        {
            assert!(
                page.parent().unwrap().join(link).exists(),
                "{}: {link}",
                page.display()
            );
        }
    }
}

#[test]
fn the_manual_and_completions_come_from_the_help() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox
            .run_successfully("completions bash")
            .contains("--find-loop")
    );
    assert!(sandbox.run_successfully("man").contains("weave"));
    sandbox.run_successfully("man .");
    assert!(
        String::from_utf8(sandbox.read("palweave-flow.1"))
            .unwrap()
            .contains("swirl")
    );
}
