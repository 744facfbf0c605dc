//! A float buffer aligned to a cache line, so that no vector load crosses two lines.

use bytemuck::{Pod, Zeroable};
use std::ops::{Deref, DerefMut};

/// One cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct CacheLine(pub [f32; 16]);

#[derive(Default)]
pub(super) struct AlignedFloats {
    lines: Vec<CacheLine>,
    length: usize,
}

impl AlignedFloats {
    pub fn zeros(length: usize) -> Self {
        let mut floats = Self::default();
        floats.reset(length);
        floats
    }

    /// Replaces the contents with `length` zeros, reusing the allocation.
    pub fn reset(&mut self, length: usize) {
        self.lines.clear();
        self.lines.resize(length.div_ceil(16), CacheLine::zeroed());
        self.length = length;
    }
}

impl Deref for AlignedFloats {
    type Target = [f32];

    #[inline(always)]
    fn deref(&self) -> &[f32] {
        &bytemuck::cast_slice(&self.lines)[..self.length]
    }
}

impl DerefMut for AlignedFloats {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.length]
    }
}
