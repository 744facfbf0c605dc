//! Indexing pixel art.

use super::{collect_colors, create_sandbox, render_palettes, score_picture};
use palweave::{Picture, Rgba, Size, Target};
use std::collections::BTreeSet;

#[test]
fn day_and_night_meet_their_quality_floors() {
    let sandbox = create_sandbox();
    let sources = ["harbor-day.png", "harbor-night.png"].map(|name| sandbox.read_picture(name));
    for (entry_count, min_flat_percent, min_edge_percent, min_psnr) in
        [(32, 99.0, 95.0, 35.0), (16, 97.5, 88.0, 27.0)]
    {
        sandbox.run_successfully(&format!(
            "weave harbor-day.png harbor-night.png --colors {entry_count} -o woven.json"
        ));
        for (source, result) in sources.iter().zip(render_palettes(&sandbox, "woven.json")) {
            let score = score_picture(source, &result);
            assert!(
                score.flat_percent >= min_flat_percent
                    && score.edge_percent >= min_edge_percent
                    && score.psnr >= min_psnr
                    && score.foreign_color_count == 0,
                "{entry_count} entries: {score:?}"
            );
        }
    }
}

#[test]
fn a_small_lamp_outlasts_faint_texture() {
    let sandbox = create_sandbox();
    let lamp = Rgba::rgb(255, 220, 90);
    let wall = Picture::from_fn(Size::new(24, 24).unwrap(), |x, y| match (x, y) {
        (9, 9) => lamp,
        (_, 18..) => Rgba::rgb(90, 60, 40),
        _ => Rgba::rgb(30, 30, 60 + 8 * ((x / 3 + y / 2) % 2) as u8),
    });
    sandbox.save_picture("wall.png", &wall);
    sandbox.run_successfully("convert wall.png --colors 3 -o reduced.png");
    let reduced = sandbox.read_picture("reduced.png");
    assert_eq!([reduced[(9, 9)], reduced[(0, 20)]], [lamp, wall[(0, 20)]]);
}

#[test]
fn distinct_colors_stay_distinct_on_coarse_levels() {
    let sandbox = create_sandbox();
    sandbox.run_successfully("convert harbor-night.png --colors 16 -o indexed.png");
    let source = sandbox.read_picture("indexed.png");
    sandbox.save_picture("true-color.png", &source);
    let levels = Target::ST.levels;
    let color_count = collect_colors(&source).len();
    assert!(collect_colors(&source.map(|color| levels.snap(color))).len() < color_count);
    for command in [
        "weave true-color.png",
        "convert true-color.png",
        "convert indexed.png",
    ] {
        sandbox.run_successfully(&format!("{command} --target st -o coarse.json"));
        let result = &render_palettes(&sandbox, "coarse.json")[0];
        assert_eq!(collect_colors(result).len(), color_count, "{command}");
        assert!(
            result
                .pixels()
                .iter()
                .all(|&color| levels.snap(color) == color)
        );
    }
}

#[test]
fn a_shared_palette_causes_no_specks() {
    let sandbox = create_sandbox();
    let sources = ["harbor-day.png", "harbor-night.png"].map(|name| sandbox.read_picture(name));
    let colors = sources.iter().flat_map(collect_colors).collect::<Vec<_>>();
    sandbox.save_picture(
        "palette.png",
        &Picture::new(Size::new(colors.len(), 1).unwrap(), colors).unwrap(),
    );
    sandbox.run_successfully(
        "weave harbor-day.png harbor-night.png --palette palette.png -o woven.json",
    );
    assert_eq!(render_palettes(&sandbox, "woven.json"), sources);
}

#[test]
fn fewer_entries_keep_the_artists_indices() {
    let sandbox = create_sandbox();
    sandbox.run_successfully("convert harbor-day.png -o indexed.png");
    sandbox.run_successfully("convert indexed.png --colors 16 -o reduced.json");
    let (source, reduced) = (
        sandbox.read_scene("indexed.png"),
        sandbox.read_scene("reduced.json"),
    );
    let mut kept_count = 0;
    for (entry, color) in source.palettes[0][..16].iter().enumerate() {
        if reduced.palettes[0].contains(color) {
            assert_eq!(reduced.palettes[0][entry], *color);
            kept_count += 1;
        }
    }
    assert!(kept_count >= 8, "{kept_count}");
}

#[test]
fn locks_and_reservations_hold() {
    let sandbox = create_sandbox();
    sandbox.run_successfully("weave harbor-day.png harbor-night.png --colors 16 --lock 3=#ff00ff --reserve 0-1 -o woven.json");
    let scene = sandbox.read_scene("woven.json");
    assert!(
        scene
            .palettes
            .iter()
            .all(|palette| palette[3] == Rgba::rgb(255, 0, 255))
    );
    assert!(
        scene
            .bitmap
            .pixels()
            .iter()
            .all(|index| (2..16).contains(index))
    );
}

#[test]
fn art_stays_clean_beside_a_dithered_photograph() {
    let sandbox = create_sandbox();
    sandbox.run_successfully("convert day.png --size 160x100 -o photo.png");
    sandbox.run_successfully("weave harbor-day.png day.png -o dithered.json");
    sandbox.run_successfully("weave harbor-day.png day.png --dither none -o banded.json");
    let photo = sandbox.read_picture("photo.png");
    // The squared error of the means of 4x4 blocks, which dither lowers.
    let compute_block_error = |result: &Picture| -> i32 {
        let get_error = |x, y| i32::from(result[(x, y)].g) - i32::from(photo[(x, y)].g);
        let sum_block = |block: usize| {
            (0..16)
                .map(|i| get_error(block % 40 * 4 + i % 4, block / 40 * 4 + i / 4))
                .sum::<i32>()
        };
        (0..40 * 25).map(|block| sum_block(block).pow(2)).sum()
    };
    let [dithered, banded] =
        ["dithered.json", "banded.json"].map(|name| render_palettes(&sandbox, name));
    assert_eq!(dithered[0], sandbox.read_picture("harbor-day.png"));
    assert!(compute_block_error(&dithered[1]) < compute_block_error(&banded[1]) * 3 / 4);
    assert!(score_picture(&photo, &dithered[1]).psnr > 27.0);
}

#[test]
fn a_long_animation_keeps_its_colors_and_its_still_background() {
    let sandbox = create_sandbox();
    let harbor = sandbox.read_picture("harbor-day.png");
    // Each frame scrolls the sea, which makes thousands of tracks.
    let sheet = Picture::from_fn(Size::new(160, 100 * 40).unwrap(), |x, y| {
        let (frame, y) = (y / 100, y % 100);
        harbor[(if y < 60 { x } else { (x + 3 * frame) % 160 }, y)]
    });
    sandbox.save_picture("sheet.png", &sheet);
    sandbox.run_successfully("weave sheet.png --sheet 160x100 --colors 64 -o woven.json");
    let frames = render_palettes(&sandbox, "woven.json");
    let backgrounds = frames
        .iter()
        .map(|frame| &frame.pixels()[..160 * 60])
        .collect::<BTreeSet<_>>();
    assert_eq!((frames.len(), backgrounds.len()), (40, 1));
    assert!(
        frames
            .iter()
            .all(|frame| collect_colors(frame).is_subset(&collect_colors(&harbor)))
    );
}

#[test]
fn slides_and_layers_keep_flat_areas_and_colors() {
    let sandbox = create_sandbox();
    let source = sandbox.read_picture("harbor-day.png");
    sandbox.save_picture(
        "clear.png",
        &Picture::filled(source.size(), Rgba::TRANSPARENT),
    );
    for command in [
        "slideshow harbor-day.png day.png harbor-night.png --colors 64",
        "layers harbor-day.png:3 clear.png:1",
    ] {
        sandbox.run_successfully(&format!("{command} -o result.json"));
        let score = score_picture(&source, &sandbox.read_scene("result.json").render(0.0));
        assert!(
            score.flat_percent >= 100.0 && score.foreign_color_count == 0,
            "{command}: {score:?}"
        );
    }
}
