//! `--content auto`.

use super::create_sandbox;
use crate::support::{Sandbox, get_corpus_path};
use palweave::{Picture, Rgba, Size};

fn detect_content(sandbox: &Sandbox, input: &str) -> String {
    let summary = sandbox.run_json(&format!("convert {input} -o detected.json --effort 1"));
    summary["content"].as_str().unwrap().into()
}

#[test]
fn drawings_are_pixel_art_at_any_whole_scale() {
    let sandbox = create_sandbox();
    sandbox.save_picture(
        "large.png",
        &sandbox.read_picture("harbor-day.png").enlarge(3).unwrap(),
    );
    for input in [
        "harbor-day.png",
        "harbor-night.png",
        "boat.png",
        "tile.png",
        "large.png",
    ] {
        assert_eq!(detect_content(&sandbox, input), "pixel-art", "{input}");
    }
}

#[test]
fn photographs_stay_photographs_in_few_colors() {
    let sandbox = create_sandbox();
    sandbox.run_successfully("convert day.png --colors 32 -o dithered.gif");
    sandbox.run_successfully("convert day.png --dither none -o undithered.gif");
    sandbox.run_successfully("convert dithered.gif --scale 2 -o large.gif");
    let gradient = Picture::from_fn(Size::new(64, 200).unwrap(), |_, y| Rgba::rgb(0, 0, y as u8));
    sandbox.save_picture("gradient.png", &gradient);
    for input in [
        "day.png",
        "vortex.gif",
        "dithered.gif",
        "undithered.gif",
        "large.gif",
        "gradient.png",
    ] {
        assert_eq!(detect_content(&sandbox, input), "photo", "{input}");
    }
}

#[test]
fn the_summary_names_each_content_and_the_flag_overrides_it() {
    let sandbox = create_sandbox();
    let summary = sandbox.run_json("weave harbor-day.png day.png --colors 16");
    assert_eq!(summary["content"], "mixed");
    assert_eq!(
        summary["input_contents"],
        serde_json::json!(["pixel-art", "photo"])
    );
    assert_eq!(
        detect_content(&sandbox, "harbor-day.png --content photo"),
        "photo"
    );
    assert_eq!(
        detect_content(&sandbox, "day.png --content pixel-art"),
        "pixel-art"
    );
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_is_classified() {
    let sandbox = Sandbox::new();
    for (directory, expected) in [
        ("pixel-scenes", "pixel-art"),
        ("game-assets", "pixel-art"),
        ("neo", "pixel-art"),
        ("kodak", "photo"),
    ] {
        for entry in std::fs::read_dir(get_corpus_path(directory)).unwrap() {
            let path = entry.unwrap().path();
            let mut input = shlex::try_quote(path.to_str().unwrap())
                .unwrap()
                .into_owned();
            if expected == "photo" {
                sandbox.run_successfully(&format!(
                    "convert {input} --size 320x200 --colors 64 --effort 1 -o photo.gif"
                ));
                input = "photo.gif".into();
            }
            assert_eq!(
                detect_content(&sandbox, &input),
                expected,
                "{}",
                path.display()
            );
        }
    }
}
