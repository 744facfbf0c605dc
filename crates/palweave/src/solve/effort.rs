//! The search parameters of each effort level.

/// Iteration counts and sample sizes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Effort {
    /// Iterations, each of one sweep and one palette update.
    pub iteration_count: usize,
    /// Final sweeps over a picture whose palettes were trained on a sample.
    pub sweep_count: usize,
    /// The length of each entry's neighbour list, in blocks of sixteen.
    pub neighbor_blocks: usize,
    /// The maximum number of coordinates of a track.
    pub max_dims: usize,
    /// The number of pixels that palettes are trained on.
    pub sample_count: usize,
}

impl Effort {
    pub fn from_level(level: u8) -> Self {
        let (iteration_count, sweep_count, neighbor_blocks, max_dims, sample_kilopixels) =
            match level {
                ..=1 => (1, 1, 1, 16, 40),
                2 => (3, 1, 2, 24, 48),
                3 => (5, 2, 2, 32, 64),
                4 => (8, 2, 2, 32, 80),
                5 => (12, 3, 2, 32, 96),
                6 => (20, 4, 3, 40, 128),
                7 => (36, 5, 4, 48, 160),
                8 => (64, 6, 6, 64, 200),
                9.. => (120, 8, 8, 96, 256),
            };
        Self {
            iteration_count,
            sweep_count,
            neighbor_blocks,
            max_dims,
            sample_count: sample_kilopixels * 1024,
        }
    }
}
