use super::batch::{LANES, SolvedColumn};
use super::beam::REFRESH_INTERVAL;
use super::metric::{dot, to_floats};
use super::*;
use crate::{Rgba, Target};
use fearless_simd::Level;

fn create_options(target: &str, dither: Dither) -> Options {
    Options {
        target: Target::from_name(target).unwrap(),
        dither,
        ..Options::default()
    }
}

/// A random walk in RGB with occasional large steps.
fn create_random_walk(width: usize, height: usize) -> Picture {
    let (mut random, mut color) = (fastrand::Rng::with_seed(7), [128u8; 3]);
    Picture::from_fn(Size::new_unchecked(width, height), |_, _| {
        let max_step = if random.u8(..8) == 0 { 127 } else { 12 };
        color = color.map(|v| v.saturating_add_signed(random.i8(-max_step..=max_step)));
        color.into()
    })
}

fn create_encoder<'a>(picture: &Picture, options: &'a Options) -> (Encoder<'a>, BaseColors) {
    let encoder = Encoder::new(picture, options).unwrap();
    let base_colors =
        encoder.choose_base_colors(&BaseConstraints::new(options).unwrap(), &options.progress);
    (encoder, base_colors.unwrap())
}

/// Every SIMD level that the processor supports.
fn list_simd_levels() -> Vec<Level> {
    let mut levels = vec![Level::baseline(), Level::new()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        [
            Level::new().as_sse4_2().map(Level::Sse4_2),
            Level::new().as_avx2().map(Level::Avx2),
        ]
        .into_iter()
        .flatten(),
    );
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    levels
}

fn measure_row_cost(values: &[u8], metrics: &[PixelMetric], base_colors: &BaseColors) -> f32 {
    let mut held = base_colors.colors[0];
    let costs = values.iter().zip(metrics).map(|(&value, metric)| {
        held = base_colors
            .mode()
            .decode_pixel(held, value, &base_colors.colors);
        metric.cost(to_floats(held))
    });
    costs.sum()
}

/// The minimum cost of a HAM6 row, found by trying every pixel value after every colour.
fn find_min_cost_exhaustively(metrics: &[PixelMetric], base_colors: &BaseColors) -> f32 {
    let color_index =
        |c: Rgba| (c.r as usize / 17) << 8 | (c.g as usize / 17) << 4 | (c.b as usize / 17);
    let mut reached = vec![(0.0f32, base_colors.colors[0])];
    for metric in metrics {
        let mut next = vec![(f32::INFINITY, Rgba::BLACK); 4096];
        for &(cost, left) in &reached {
            for value in 0..64 {
                let color = base_colors
                    .mode()
                    .decode_pixel(left, value, &base_colors.colors);
                next[color_index(color)] = (next[color_index(color)].0.min(cost), color);
            }
        }
        next.retain(|state| state.0.is_finite());
        for state in &mut next {
            state.0 += metric.cost(to_floats(state.1));
        }
        reached = next;
    }
    reached
        .iter()
        .map(|state| state.0)
        .fold(f32::INFINITY, f32::min)
}

#[test]
fn undithered_ham6_row_is_optimal() {
    let options = create_options("amiga-ocs", Dither::None);
    let (encoder, base_colors) = create_encoder(&create_random_walk(24, 8), &options);
    let rows: Vec<_> = (0..3).map(|y| encoder.get_row_metrics(y)).collect();
    let bitmap = encoder
        .encode(&base_colors, None, &options.progress)
        .unwrap();
    for (values, metrics) in bitmap.rows().zip(&rows) {
        let (actual, min_cost) = (
            measure_row_cost(values, metrics, &base_colors),
            find_min_cost_exhaustively(metrics, &base_colors),
        );
        assert!(
            (actual - min_cost).abs() < 1e-4 * min_cost,
            "{actual} is not {min_cost}"
        );
        for level in list_simd_levels() {
            assert_eq!(exact::solve_row(level, metrics, &base_colors), values);
        }
    }
}

#[test]
fn beam_search_is_within_5_percent_of_optimal() {
    let options = create_options("amiga-ocs", Dither::None);
    let (encoder, base_colors) = create_encoder(&create_random_walk(100, 128), &options);
    let search = BeamSearch {
        base_colors: &base_colors,
        filter: Filter::default(),
        width: 16,
        fringe_weight: None,
    };
    let solved = search.run(Level::new(), &encoder.batches[0], 0, &[]);
    let (mut actual, mut min_cost) = (0.0, 0.0);
    for lane in 0..LANES {
        let metrics = encoder.get_row_metrics(to_row(0, lane));
        let values: Vec<_> = solved.iter().map(|s| (s.pixel[lane] >> 24) as u8).collect();
        actual += measure_row_cost(&values, &metrics, &base_colors);
        min_cost += measure_row_cost(
            &exact::solve_row(Level::new(), &metrics, &base_colors),
            &metrics,
            &base_colors,
        );
    }
    assert!(
        min_cost <= actual && actual < 1.05 * min_cost,
        "{actual} against {min_cost}"
    );
}

#[test]
fn beam_search_matches_decoder_at_every_simd_level() {
    for (target, fringe_weight, width) in [
        ("amiga-ocs", None, 8),
        ("amiga-aga", Some(0.1), 16),
        ("amiga-aga", None, 4),
    ] {
        let options = create_options(target, Dither::Auto);
        let (encoder, base_colors) = create_encoder(&create_random_walk(30, 128), &options);
        let search = BeamSearch {
            base_colors: &base_colors,
            filter: Filter::HAM6,
            width,
            fringe_weight,
        };
        let above = [search.run(Level::new(), &encoder.batches[0], 0, &[])];
        let run = |level| search.run(level, &encoder.batches[1], 1, &above);
        let solved = run(Level::new());
        assert!(
            list_simd_levels()
                .into_iter()
                .all(|level| run(level) == solved)
        );
        for lane in 0..LANES {
            let mut held = base_colors.colors[0];
            for (solved, metric) in solved.iter().zip(encoder.get_row_metrics(to_row(1, lane))) {
                let [r, g, b, value] = solved.pixel[lane].to_le_bytes();
                held = base_colors
                    .mode()
                    .decode_pixel(held, value, &base_colors.colors);
                assert_eq!(held, Rgba::rgb(r, g, b));
                let difference =
                    [0, 1, 2].map(|k| solved.error[k][lane] - metric.error(to_floats(held))[k]);
                assert!(dot(difference, difference) < 1e-4);
            }
        }
    }
}

#[test]
fn error_offsets_are_weighted_sums_of_nearby_rows() {
    let (mut random, filter) = (fastrand::Rng::with_seed(1), Filter::HAM6);
    let mut solved_batches = vec![vec![SolvedColumn::default()]; 2 * PHASES];
    for solved in solved_batches.iter_mut().flatten() {
        solved.error.as_flattened_mut().fill_with(|| random.f32());
    }
    for y in 0..256usize {
        let others = (y.saturating_sub(5)..256.min(y + 6)).filter(|&other| other != y);
        let contributions = others.map(|other| {
            let (batch_index, lane) = locate_row(other);
            solved_batches[batch_index][0].error[1][lane]
                * filter.vertical_gain[1]
                * filter.vertical_decay[1].powi(y.abs_diff(other) as i32 - 1)
        });
        let (batch_index, lane) = locate_row(y);
        assert!(
            (filter.compute_offsets(1, batch_index, &solved_batches)[0][1][lane]
                - contributions.sum::<f32>())
            .abs()
                < 1e-5
        );
    }
}

#[test]
fn dither_preserves_mean_of_flat_color_in_every_row() {
    let options = create_options("amiga-ocs", Dither::Auto);
    let flat = Picture::filled(Size::new_unchecked(96, 140), Rgba::rgb(110, 110, 110));
    let (encoder, base_colors) = create_encoder(&flat, &options);
    let bitmap = encoder
        .encode(&base_colors, None, &options.progress)
        .unwrap();
    for (y, row) in base_colors
        .mode()
        .render_bitmap(&bitmap, &base_colors.colors)
        .rows()
        .enumerate()
    {
        let luma: f32 = row
            .iter()
            .map(|&p| dot(to_floats(p), [0.3, 0.6, 0.1]))
            .sum();
        assert!(
            (luma / 96.0 - 110.0).abs() < 1.5,
            "row {y}: {}",
            luma / 96.0
        );
    }
}

#[test]
fn zero_fringe_weight_still_writes_every_channel_in_refresh_interval() {
    for target in ["amiga-ocs", "amiga-aga"] {
        let options = create_options(target, Dither::Auto);
        let mut picture = create_random_walk(80, 20);
        picture.pixels_mut()[..800].fill(Rgba::rgb(34, 85, 136));
        let (encoder, _) = create_encoder(&picture, &options);
        let base_colors = build_cube_palette(&BaseConstraints::new(&options).unwrap()).unwrap();
        let bitmap = encoder
            .encode(&base_colors, Some(0.0), &options.progress)
            .unwrap();
        for run in bitmap.rows().flat_map(|row| row.windows(REFRESH_INTERVAL)) {
            let has_control = |control| {
                run.iter()
                    .any(|value| value >> base_colors.data_bits == control)
            };
            assert!(has_control(0) || (1..4).all(has_control), "{run:?}");
        }
    }
}
