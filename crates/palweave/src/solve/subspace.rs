//! Principal components of long signals, and the vector operations that they need.

/// The vector width. Points are padded to a multiple of this many coordinates.
pub(super) const LANES: usize = 8;

/// The dot product, summed in lanes so that it vectorises.
#[inline(always)]
pub(crate) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a_lanes, a_tail), (b_lanes, b_tail)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a_lanes.iter().zip(b_lanes) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let half = [
        sums[0] + sums[4],
        sums[1] + sums[5],
        sums[2] + sums[6],
        sums[3] + sums[7],
    ];
    a_tail
        .iter()
        .zip(b_tail)
        .fold((half[0] + half[2]) + (half[1] + half[3]), |sum, (a, b)| {
            sum + a * b
        })
}

/// Adds `factor` times `source` to `destination`.
#[inline(always)]
pub(super) fn add_scaled(destination: &mut [f32], source: &[f32], factor: f32) {
    for (destination, source) in destination.iter_mut().zip(source) {
        *destination += factor * source;
    }
}

/// The sum of the rows, each times its factor.
pub(super) fn combine_rows(rows: &[Vec<f32>], factors: &[f32]) -> Vec<f32> {
    let mut sum = vec![0.0; rows[0].len()];
    for (row, &factor) in rows.iter().zip(factors) {
        add_scaled(&mut sum, row, factor);
    }
    sum
}

/// Up to `count` orthonormal rows that capture most of the signals' energy, by subspace iteration
/// from a random start. The first row is constant, so a static colour is represented exactly.
pub(super) fn compute_principal_basis(signals: &[Vec<f32>], count: usize) -> Vec<Vec<f32>> {
    let length = signals[0].len();
    let constant = vec![(length as f32).sqrt().recip(); length];
    let mut centered = signals.to_vec();
    for signal in &mut centered {
        let mean_component = dot(signal, &constant);
        add_scaled(signal, &constant, -mean_component);
    }
    let mut rng = fastrand::Rng::with_seed(2);
    let mut create_random_row = |_| (0..length).map(|_| rng.f32() - 0.5).collect();
    let mut basis = orthonormalize(&constant, (1..count).map(&mut create_random_row));
    for _ in 0..2 {
        let product = basis[1..].iter().map(|row| {
            let projections: Vec<f32> = centered.iter().map(|signal| dot(signal, row)).collect();
            let mut product = combine_rows(&centered, &projections);
            // Regularise, to keep directions that the sample lacks but other pixels may have.
            add_scaled(
                &mut product,
                row,
                100.0 + 1e-3 * dot(&projections, &projections),
            );
            product
        });
        basis = orthonormalize(&constant, product);
    }
    basis
}

fn orthonormalize(first: &[f32], rest: impl Iterator<Item = Vec<f32>>) -> Vec<Vec<f32>> {
    let mut basis = vec![first.to_vec()];
    for mut row in rest {
        // Gram-Schmidt twice: one pass leaves rounding errors as large as a weak component.
        for other in basis.iter().chain(&basis) {
            let projection = dot(&row, other);
            add_scaled(&mut row, other, -projection);
        }
        let norm = dot(&row, &row).sqrt();
        if norm > 1e-6 {
            basis.push(row.iter().map(|v| v / norm).collect());
        }
    }
    basis
}
