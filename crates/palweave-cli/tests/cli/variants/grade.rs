use super::{LAMP, draw_day, draw_night, render_variant, with_bay};
use crate::support::{Sandbox, create_picture};
use palweave::Rgba;
use std::collections::BTreeSet;

#[test]
fn grading_keeps_the_indices_and_names_the_variants() {
    let sandbox = with_bay();
    sandbox.run_successfully("convert day.png -o day.json");
    let summary = sandbox
        .run_json("grade day.json --add night --add flash=#ffffff@0.5 --add grey -o graded.json");
    assert_eq!(
        summary["variants"],
        serde_json::json!(["day", "night", "flash", "grey"])
    );
    let (source, graded) = (
        sandbox.read_scene("day.json"),
        sandbox.read_scene("graded.json"),
    );
    assert_eq!(
        (&graded.bitmap, &graded.palettes[0]),
        (&source.bitmap, &source.palettes[0])
    );
    assert_eq!(
        render_variant(&sandbox, "graded.json", "flash", 0.0)[(5, 5)],
        Rgba::rgb(255, 238, 179)
    );
    assert!(
        graded.palettes[3]
            .iter()
            .all(|color| color.channels() == [color.r; 3])
    );
    assert!(
        sandbox
            .run_expecting_failure("info graded.json --variant noon", 2)
            .contains("day, night, flash, grey")
    );
}

#[test]
fn night_keeps_ramps_ordered_and_distinct_and_turns_shadows_blue() {
    let sandbox = Sandbox::new();
    let ramps = create_picture(6, 3, |x, y| {
        let value = 51 + 34 * x as u8;
        [
            Rgba::rgb(value, value, value),
            Rgba::rgb(value, value / 2, 0),
            Rgba::rgb(0, value, value / 3),
        ][y]
    });
    sandbox.save_picture("ramps.png", &ramps);
    for target in ["rgb24", "gba", "amiga-ocs"] {
        sandbox.run_successfully(&format!(
            "grade ramps.png --target {target} --add night -o graded.json"
        ));
        let [day, night] =
            ["1", "night"].map(|variant| render_variant(&sandbox, "graded.json", variant, 0.0));
        let [day_count, night_count] =
            [&day, &night].map(|picture| picture.pixels().iter().collect::<BTreeSet<_>>().len());
        assert_eq!(night_count, day_count, "{target}");
        for row in night.rows() {
            assert!(
                row.is_sorted_by_key(|color| color.luma()),
                "{target}: {row:?}"
            );
            assert!(row[0].b > row[0].r, "{target}: {row:?}");
        }
    }
}

#[test]
fn a_glow_mask_splits_a_shared_entry() {
    let sandbox = with_bay();
    sandbox.run_successfully("grade day.png --add night --glow lamp.png -o graded.json");
    assert_eq!(
        render_variant(&sandbox, "graded.json", "day", 0.0),
        draw_day()
    );
    let night = render_variant(&sandbox, "graded.json", "night", 0.0);
    assert_eq!(night[(5, 5)], LAMP);
    assert!(night[(5, 17)].luma() < 0.7 * LAMP.luma());
}

#[test]
fn a_reference_of_the_same_view_gives_its_colors_and_another_its_light() {
    let sandbox = with_bay();
    let night = draw_night();
    sandbox.save_picture(
        "other.png",
        &create_picture(20, 48, |x, y| night[(y, x + 10)]),
    );
    sandbox.run_successfully("grade day.png --add a=like:night.png --add b=like:other.png --glow lamp.png -o graded.json");
    assert_eq!(render_variant(&sandbox, "graded.json", "a", 0.0), night);
    let (sky, day_sky) = (
        render_variant(&sandbox, "graded.json", "b", 0.0)[(30, 2)],
        draw_day()[(30, 2)],
    );
    assert!(sky.luma() < 0.45 * day_sky.luma() && sky.b > sky.r, "{sky}");
}

#[test]
fn a_swap_carries_the_shades_and_spares_other_colors() {
    let sandbox = Sandbox::new();
    let colors = [
        "#601020", "#c02020", "#f07060", "#f0c8a0", "#208030", "#000000",
    ]
    .map(|text| text.parse::<Rgba>().unwrap());
    sandbox.save_picture("hero.png", &create_picture(6, 1, |x, _| colors[x]));
    sandbox.run_successfully("grade hero.png --add blue=swap:#c02020=#2050c0 -o graded.json");
    let swapped = render_variant(&sandbox, "graded.json", "blue", 0.0).into_pixels();
    assert_eq!(
        (swapped[1], &swapped[3..]),
        (Rgba::rgb(0x20, 0x50, 0xc0), &colors[3..])
    );
    assert!(
        swapped[..3].iter().all(|color| color.b > color.r),
        "{swapped:?}"
    );
    assert!(swapped[..3].is_sorted_by_key(|color| color.luma()));
}

#[test]
fn times_of_day_survive_canvas_cycle() {
    let sandbox = with_bay();
    sandbox.run_successfully("weave day.png night.png -o woven.json");
    sandbox.run_successfully(
        "grade woven.json --time day=12:00 --time night=22:00 -o canvas-cycle:world.json",
    );
    for (variant, expected) in [
        ("12:00", draw_day()),
        ("22:00", draw_night()),
        ("night", draw_night()),
    ] {
        assert_eq!(
            render_variant(&sandbox, "world.json", variant, 0.0),
            expected,
            "{variant}"
        );
    }
}
