//! The outputs of a sweep: each pixel's entry, and the error gradient of each entry.

use crate::{Bitmap, Size};
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

/// The value of a pixel that has no entry yet. It contributes no error.
pub(super) const UNASSIGNED: u16 = u16::MAX;

/// Every pixel's entry. Tiles that run concurrently never access the same pixels.
pub(super) struct AssignmentMap {
    size: Size,
    entries: Vec<AtomicU16>,
}

impl AssignmentMap {
    pub fn new(size: Size) -> Self {
        Self {
            size,
            entries: (0..size.area())
                .map(|_| AtomicU16::new(UNASSIGNED))
                .collect(),
        }
    }

    pub fn row(&self, y: usize) -> &[AtomicU16] {
        &self.entries[y * self.size.width()..][..self.size.width()]
    }

    pub fn get(&self, x: usize, y: usize) -> u8 {
        self.row(y)[x].load(Relaxed) as u8
    }

    pub fn is_assigned(&self) -> bool {
        self.entries[0].load(Relaxed) != UNASSIGNED
    }

    pub fn into_bitmap(self) -> Bitmap {
        Bitmap::from_fn(self.size, |x, y| self.get(x, y))
    }
}

/// Sums over the pixels of each entry.
#[derive(Clone)]
pub(super) struct GradientAccumulator {
    /// Half the gradient of the error, by entry and coordinate.
    pub gradient: Vec<f32>,
    /// The sum of squared weights, by entry and coordinate.
    pub weight_sums: Vec<f32>,
    /// For each entry, the maximum error of any of its pixels.
    pub max_errors: Vec<f32>,
    /// For each entry, the point of the pixel with that error.
    pub max_error_points: Vec<f32>,
}

impl GradientAccumulator {
    pub fn new(entry_count: usize, stride: usize) -> Self {
        let zeros = vec![0.0; entry_count * stride];
        Self {
            gradient: zeros.clone(),
            weight_sums: zeros.clone(),
            max_errors: vec![0.0; entry_count],
            max_error_points: zeros,
        }
    }

    pub fn merge(&mut self, other: &Self) {
        let stride = self.gradient.len() / self.max_errors.len();
        super::subspace::add_scaled(&mut self.gradient, &other.gradient, 1.0);
        super::subspace::add_scaled(&mut self.weight_sums, &other.weight_sums, 1.0);
        for (entry, &error) in other.max_errors.iter().enumerate() {
            if error > self.max_errors[entry] {
                self.max_errors[entry] = error;
                let dims = entry * stride..(entry + 1) * stride;
                self.max_error_points[dims.clone()].copy_from_slice(&other.max_error_points[dims]);
            }
        }
    }
}
