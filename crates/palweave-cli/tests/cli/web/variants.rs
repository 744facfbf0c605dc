//! Variants, hours of the day and packs in the engines' files and the web component.

use super::{add_ranges, build_fade_scene, render_samples, save_input_scene};
use crate::support::Sandbox;
use palweave::picture::{Asset, AssetFrame, Tag, TagDirection, Variant};
use palweave::scene::{CycleRange, Repeat, SceneData, Timeline};
use palweave::{Picture, Rgba, Scene};
use serde_json::{Value, json};

const BROWSER_CHECKS: [(&str, &str); 2] = [("shader", "frag"), ("page", "html")];

fn name_variants(mut data: SceneData, names: &[&str]) -> SceneData {
    let variants = names.iter().enumerate().map(|(palette, &name)| Variant {
        name: name.into(),
        palette,
    });
    data.metadata.variants = variants.collect();
    data
}

/// Three named palettes over one day, with ranges of every kind.
fn build_day_scene(target: &str) -> SceneData {
    let mut data = add_ranges(build_fade_scene(target, Repeat::Loop));
    data.timeline = Timeline::uniform(3, 7200.0, 21_600.0, Repeat::Loop);
    name_variants(data, &["night", "day", "dusk"])
}

/// Renders the ranges of `scene` at `seconds`, over its timeline's palette at `timeline_seconds`.
fn render_with_two_clocks(scene: &SceneData, seconds: f64, timeline_seconds: f64) -> Picture {
    let data = SceneData {
        cycle_ranges: scene.cycle_ranges.clone(),
        ..SceneData::still(
            scene.target,
            scene.bitmap.clone(),
            scene.timeline_palette_at(timeline_seconds),
        )
    };
    Scene::new(data).unwrap().render(seconds)
}

/// What `render` shows for the uniforms in `sample`.
fn render_expected(scene: &Scene, sample: &Value) -> Picture {
    let seconds = sample["seconds"].as_f64().unwrap();
    let Some(variant) = sample["variant"].as_u64() else {
        let timeline_seconds = sample["hour"]
            .as_f64()
            .map_or(seconds, |hour| hour * 3600.0);
        return render_with_two_clocks(scene, seconds, timeline_seconds);
    };
    let numbers = [variant, sample["next_variant"].as_u64().unwrap_or(variant)];
    let fade = SceneData {
        palettes: numbers
            .map(|number| scene.palettes[number as usize - 1].clone())
            .into(),
        timeline: Timeline::uniform(2, 0.0, 1.0, Repeat::Once),
        ..SceneData::clone(scene)
    };
    render_with_two_clocks(
        &fade,
        seconds,
        sample["variant_mix"].as_f64().unwrap_or(0.0),
    )
}

#[test]
#[ignore = "needs Chromium and npm"]
fn variants_and_hours_are_independent_of_the_ranges() {
    let mut scenes = ["rgb24", "vga", "amiga-ocs", "gba"].map(build_day_scene);
    // Mixes that are not on the timeline have planned paths only for their own colours.
    for range in &mut scenes[2].cycle_ranges {
        range.blend = false;
    }
    scenes[3].cycle_ranges.truncate(1);
    let scenes = scenes.map(|data| Scene::new(data).unwrap());
    let mut samples = vec![json!({"seconds": 10_000.125})];
    for n in 0..24 {
        let (seconds, number) = (f64::from(n) * 0.3, n % 3 + 1);
        samples.extend([
            json!({"seconds": seconds, "hour": f64::from(n) + 0.5}),
            json!({"seconds": seconds, "variant": number}),
            json!({
                "seconds": seconds,
                "variant": number,
                "next_variant": n / 3 % 3 + 1,
                "variant_mix": f64::from(n) / 20.0,
            }),
        ]);
    }
    for (check_name, extension) in BROWSER_CHECKS {
        // At 10,000 s a float resolves a millisecond, which is too coarse for a blended range.
        let frames = render_samples(check_name, extension, &scenes, &samples);
        for (n, scene) in scenes.iter().enumerate() {
            let has_blend = scene.cycle_ranges.iter().any(|range| range.blend);
            let skipped_count = usize::from(has_blend && check_name == "shader");
            for (frame, sample) in frames[n].iter().zip(&samples).skip(skipped_count) {
                let expected = render_expected(scene, sample);
                assert_eq!(
                    frame.pixels(),
                    expected.pixels(),
                    "{check_name}, scene {n}, {sample}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs Chromium and npm"]
fn an_overlay_takes_the_light_of_the_variant() {
    let apply_night = |color: Rgba| {
        let [r, g, b] = color.channels().map(u32::from);
        let grey = (r + 2 * g + b) / 4;
        Rgba::rgb(
            ((r + grey) / 8) as u8,
            ((g + grey) / 6) as u8,
            ((b + grey) / 4 + 30) as u8,
        )
    };
    let mut data = build_fade_scene("amiga-aga", Repeat::Loop);
    let mut day = data.palettes[0].clone();
    day[..3].copy_from_slice(&[90, 170, 250].map(|blue| Rgba::rgb(0, blue / 4, blue)));
    let mut red_team = day.clone();
    red_team[..3].copy_from_slice(&[90, 170, 250].map(|red| Rgba::rgb(red, 10, 0)));
    let [mut night, mut red_night] = [&day, &red_team]
        .map(|palette| palette.iter().copied().map(apply_night).collect::<Vec<_>>());
    // Entry 2 glows.
    (night[2], red_night[2]) = (day[2], red_team[2]);
    data.palettes = vec![day, night.clone(), red_team.clone()];
    data.cycle_ranges = vec![CycleRange::from_bounds(1, 4, 1.0)];
    let render_palette = |palette: &Vec<Rgba>| {
        let still = SceneData {
            palettes: vec![palette.clone(); 3],
            ..data.clone()
        };
        Scene::new(still).unwrap().render(1.0)
    };
    let [night, red_team, red_night] = [&night, &red_team, &red_night].map(render_palette);
    let scenes = [Scene::new(name_variants(data, &["day", "night", "red team"])).unwrap()];
    let samples = [
        json!({"seconds": 1, "variant": 1, "overlay": 3}),
        json!({"seconds": 1, "variant": 2, "overlay": 3}),
        json!({"seconds": 1, "hour": 5, "overlay": 3, "next_variant": 2, "variant_mix": 0.25}),
    ];
    let [shader, page] = BROWSER_CHECKS.map(|(check_name, extension)| {
        render_samples(check_name, extension, &scenes, &samples).remove(0)
    });
    assert_eq!(shader, page);
    assert_eq!(shader[0], red_team);
    assert_ne!(night, red_night);
    for (index, actual) in shader[1].pixels().iter().enumerate() {
        let expected = red_night.pixels()[index];
        let tolerance = if expected == night.pixels()[index] {
            0
        } else {
            3
        };
        let mut channels = actual.channels().into_iter().zip(expected.channels());
        assert!(
            channels.all(|(a, b)| a.abs_diff(b) <= tolerance),
            "{actual:?}, expected {expected:?}"
        );
    }
}

fn read_text(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.read(name)).unwrap()
}

#[test]
fn a_day_keeps_its_duration_in_a_small_texture() {
    let (sandbox, _) = save_input_scene(build_day_scene("vga"));
    let stderr = sandbox.run_successfully("convert in.json -o a.tscn");
    assert!(
        stderr.lines().skip(2).all(|line| line.starts_with("wrote")),
        "{stderr}"
    );
    assert!(read_text(&sandbox, "a.tscn").contains("length = 86400.000000"));
    // Three palettes, the levels, four layers of ranges, and one row of other tables.
    assert_eq!(sandbox.read_picture("a-palette.png").height(), 9);
}

#[test]
fn bare_textures_store_the_timeline_and_the_ranges_of_a_day_apart() {
    let (sandbox, scene) = save_input_scene(SceneData {
        cycle_ranges: vec![CycleRange::from_bounds(2, 8, 9.0)],
        ..build_day_scene("vga")
    });
    let stderr = sandbox.run_successfully("convert in.json -o textures:t.png");
    assert!(stderr.contains("7 cycle rows at 9.0000"), "{stderr}");
    let [timeline, variants, cycle] =
        ["palette", "variants", "cycle"].map(|name| sandbox.read_picture(&format!("t-{name}.png")));
    assert_eq!(
        [timeline.height(), variants.height(), cycle.height()],
        [1440, 3, 7]
    );
    assert_eq!(variants.rows().nth(2).unwrap()[..16], scene.palettes[2]);
    for (minute, step) in [(0, 0), (300, 3), (1110, 6)] {
        let actual = scene
            .bitmap
            .map(|entry| timeline[(cycle[(entry.into(), step)].r.into(), minute)]);
        assert_eq!(
            actual,
            render_with_two_clocks(&scene, step as f64 / 9.0, minute as f64 * 60.0)
        );
    }
}

#[test]
fn variant_names_become_distinct_identifiers_and_quoted_strings() {
    let names = ["Count", "a\"\n*/ {{lookup}}", "A lookup"];
    let (sandbox, _) = save_input_scene(name_variants(build_day_scene("vga"), &names));
    sandbox.run_successfully("convert in.json -o a.tscn -o b.h");
    let (shader, header) = (
        read_text(&sandbox, "a.gdshader"),
        read_text(&sandbox, "b.h"),
    );
    for (index, identifier) in ["COUNT_2", "A_LOOKUP", "A_LOOKUP_2"]
        .into_iter()
        .enumerate()
    {
        assert!(shader.contains(&format!("const int VARIANT_{identifier} = {};", index + 1)));
        assert!(header.contains(&format!("#define B_VARIANT_{identifier} {index}\n")));
    }
    assert!(read_text(&sandbox, "a.tscn").contains(r#""a\"\n*/ {{lookup}}": 2,"#));
}

fn build_pack() -> SceneData {
    let mut data = build_day_scene("rgb24");
    let frames = [(0, 0.1), (4, 0.25), (8, 0.1)].map(|(left, duration)| AssetFrame {
        rect: [left, 0, 4, 4],
        duration,
    });
    let mut tag = Tag::default();
    (tag.name, tag.to, tag.direction) = ("wa\"lk".into(), 2, TagDirection::PingPong);
    let build_still = |name: &str, left| Asset {
        name: name.into(),
        rect: [left, 4, 5, 5],
        frames: Vec::new(),
        tags: Vec::new(),
    };
    let hero = Asset {
        name: "hero".into(),
        rect: [0, 0, 12, 4],
        frames: frames.into(),
        tags: vec![tag],
    };
    data.metadata.assets = vec![hero, build_still("a/b", 0), build_still("A\"b", 5)];
    data
}

#[test]
fn a_pack_gives_godot_a_scene_per_asset_and_one_material() {
    let (sandbox, _) = save_input_scene(build_pack());
    sandbox.run_successfully("convert in.json -o game.tscn");
    let list_paths = |name: &str| {
        let text = read_text(&sandbox, name);
        let paths = text.split(" path=\"").skip(1);
        paths
            .map(|rest| rest.split('"').next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let asset_paths = list_paths("game.tscn");
    assert_eq!(
        asset_paths,
        ["game-hero.tscn", "game-a_b.tscn", "game-A_b-2.tscn"]
    );
    for path in &asset_paths {
        assert_eq!(list_paths(path), ["game-material.tres", "game-index.png"]);
    }
    let material_paths = list_paths("game-material.tres");
    assert_eq!(
        material_paths,
        ["game.gdshader", "game-index.png", "game-palette.png"]
    );
    assert!(
        material_paths
            .iter()
            .all(|path| sandbox.path(path).is_file())
    );
    assert!(read_text(&sandbox, "game-A_b-2.tscn").contains("region_rect = Rect2(5, 4, 5, 5)"));

    let hero = read_text(&sandbox, "game-hero.tscn");
    assert!(
        hero.contains("id=\"frame_1\"]\natlas = ExtResource(\"2\")\nregion = Rect2(4, 0, 4, 4)")
    );
    // Without its resource references and string names, the property is JSON.
    let property = hero
        .split("animations = ")
        .nth(1)
        .unwrap()
        .split("\n\n")
        .next()
        .unwrap();
    let animations = property.replace("SubResource(", "").replace([')', '&'], "");
    let build_animation = |name: &str, indices: &[usize]| {
        let build_frame = |&index: &usize| {
            let duration = [1.0, 2.5, 1.0][index];
            json!({"duration": duration, "texture": format!("frame_{index}")})
        };
        let frames: Vec<_> = indices.iter().map(build_frame).collect();
        json!({"frames": frames, "loop": true, "name": name, "speed": 10.0})
    };
    assert_eq!(
        serde_json::from_str::<Value>(&animations).unwrap(),
        json!([
            build_animation("wa\"lk", &[0, 1, 2, 1]),
            build_animation("default", &[0, 1, 2])
        ])
    );
}

#[test]
fn other_engines_get_the_assets_of_a_pack_as_json() {
    let (sandbox, scene) = save_input_scene(build_pack());
    sandbox.run_successfully("convert in.json -o a.frag -o textures:b.png");
    let expected = json!({"assets": scene.metadata.assets, "variants": ["night", "day", "dusk"]});
    for name in ["a-assets.json", "b-assets.json"] {
        assert_eq!(
            serde_json::from_slice::<Value>(&sandbox.read(name)).unwrap(),
            expected
        );
    }
}
