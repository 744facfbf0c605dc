use super::*;
use crate::{Bitmap, Size, Target};

const SIZE: Size = Size::new_unchecked(84, 84);

/// $000, $711, $600, $400 and $300 on the ST.
fn create_red_scene(bitmap: Bitmap) -> SceneData {
    let st = Target::ST;
    let colors = [[0, 0, 0], [7, 1, 1], [6, 0, 0], [4, 0, 0], [3, 0, 0]];
    let palette = colors.map(|color| color.map(|level| st.levels.level_value(level)).into());
    SceneData::still(st, bitmap, palette.to_vec())
}

fn rasterize_shape(contains: impl Fn(f32, f32) -> bool) -> Bitmap {
    Bitmap::from_fn(SIZE, |x, y| contains(x as f32 + 0.5, y as f32 + 0.5).into())
}

fn run_smooth(data: SceneData, fill: usize) -> Output<SmoothStats> {
    let options = SmoothOptions {
        max_filled_entries: fill,
        ..SmoothOptions::default()
    };
    smooth(Scene::new(data).unwrap(), &options).unwrap()
}

fn is_in_triangle(x: f32, y: f32) -> bool {
    y < 80.0 && 4.0 * x < y
}

fn is_in_disc(x: f32, y: f32) -> bool {
    (x - 42.0).hypot(y - 42.0) < 30.0
}

/// The squared error against the shape rendered with 256 samples a pixel.
fn measure_error(data: &SceneData, contains: fn(f32, f32) -> bool) -> f32 {
    let foreground = data.palettes[0][1].channels();
    let errors = crate::Grid::from_fn(SIZE, |x, y| {
        let sample_position =
            |pixel: usize, subpixel: usize| pixel as f32 + (subpixel as f32 + 0.5) / 16.0;
        let coverage = (0..256)
            .filter(|n| contains(sample_position(x, n % 16), sample_position(y, n / 16)))
            .count() as f32
            / 256.0;
        let actual = data.palettes[0][data.bitmap[(x, y)] as usize].channels();
        (0..3)
            .map(|c| (actual[c] as f32 - coverage * foreground[c] as f32).powi(2))
            .sum::<f32>()
    });
    errors.pixels().iter().sum()
}

#[test]
fn smoothing_halves_error_of_triangle_and_disc() {
    for (name, shape) in [
        ("triangle", is_in_triangle as fn(f32, f32) -> bool),
        ("disc", is_in_disc),
    ] {
        let aliased = create_red_scene(rasterize_shape(shape));
        let ratio = measure_error(&run_smooth(aliased.clone(), 0).scene, shape)
            / measure_error(&aliased, shape);
        println!("{name}: {:.0}% of the error remains", 100.0 * ratio);
        assert!(ratio <= 0.5, "{name}: {ratio}");
    }
}

#[test]
fn straight_edges_lines_and_dither_are_unchanged() {
    let mut random = fastrand::Rng::with_seed(2);
    for bitmap in [
        rasterize_shape(|x, y| (9.0..50.0).contains(&x) && (9.0..30.0).contains(&y)),
        rasterize_shape(|x, y| x < y),
        Bitmap::from_fn(SIZE, |x, y| (y == 9 + x / 5).into()),
        Bitmap::from_fn(SIZE, |x, y| (y == 9 + x / 5 || y == 9 + (x + 1) / 5).into()),
        Bitmap::from_fn(SIZE, |x, y| {
            (crate::solve::get_bayer_rank(x, y) < (x + y / 3) / 6).into()
        }),
        Bitmap::from_fn(SIZE, |x, y| u8::from((x + y) % 2 == 0 && random.bool())),
    ] {
        assert_eq!(
            run_smooth(create_red_scene(bitmap), 0)
                .stats
                .changed_pixel_count,
            0
        );
    }
}

#[test]
fn edges_next_to_transparency_are_unchanged() {
    let mut data = create_red_scene(rasterize_shape(is_in_disc));
    data.palettes[0][0] = Rgba::TRANSPARENT;
    assert_eq!(run_smooth(data, 8).stats.changed_pixel_count, 0);
}

#[test]
fn entry_must_be_static_and_intermediate_in_every_palette() {
    let mut data = create_red_scene(rasterize_shape(is_in_disc));
    data.palettes[0].push(Rgba::WHITE);
    data.cycle_ranges.push(CycleRange::from_bounds(4, 5, 10.0));
    data.palettes.push(data.palettes[0].clone());
    data.palettes[1][2] = Rgba::rgb(0, 255, 0);
    let is_used = run_smooth(data, 0).scene.find_used_entries();
    assert_eq!(is_used[..4], [true, true, false, true]);
    let mut data = create_red_scene(rasterize_shape(is_in_disc));
    data.cycle_ranges.push(CycleRange::from_bounds(2, 4, 10.0));
    assert_eq!(run_smooth(data, 0).stats.changed_pixel_count, 0);
}

#[test]
fn only_free_entries_are_filled() {
    let mut data = create_red_scene(rasterize_shape(is_in_disc));
    data.palettes[0].truncate(2);
    data.palettes[0].extend([Rgba::rgb(0, 0, 255), Rgba::BLACK]);
    let output = run_smooth(data.clone(), 3);
    assert_eq!(output.stats.filled_entries, [3, 4, 5]);
    assert_eq!(output.scene.palettes[0][..3], data.palettes[0][..3]);
    assert!(measure_error(&output.scene, is_in_disc) < 0.5 * measure_error(&data, is_in_disc));
}
