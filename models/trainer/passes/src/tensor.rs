//! Rows of channels, stored a vector of channels at a time.

use wide::f32x16;

pub type Vector = f32x16;
pub const LANES: usize = 16;
/// Rows are padded to a multiple of this. In a gradient the padding is zero.
pub const ROW_MULTIPLE: usize = 8;

#[derive(Clone)]
pub struct Tensor {
    pub rows: usize,
    pub data: Vec<Vector>,
}

impl Tensor {
    /// Channels are padded to whole pairs of vectors.
    pub fn zeros(rows: usize, channels: usize) -> Tensor {
        let rows = rows.next_multiple_of(ROW_MULTIPLE);
        Tensor { rows, data: vec![Vector::ZERO; rows * 2 * channels.div_ceil(2 * LANES)] }
    }

    /// From the next of `numbers`, a row at a time.
    pub fn read(numbers: &mut &[f32], rows: usize, channels: usize) -> Tensor {
        let mut tensor = Tensor::zeros(rows, channels);
        for (place, &number) in numbers.split_off(..rows * channels).unwrap().iter().enumerate() {
            *tensor.at_mut(place / channels, place % channels) = number;
        }
        tensor
    }

    /// The inverse of [`Tensor::read`].
    pub fn write(&self, numbers: &mut &mut [f32], rows: usize, channels: usize) {
        let numbers = numbers.split_off_mut(..rows * channels).unwrap();
        for (place, number) in numbers.iter_mut().enumerate() {
            *number = self.at(place / channels, place % channels);
        }
    }

    pub fn vectors(&self) -> usize {
        self.data.len() / self.rows
    }

    /// One vector of channels, for every row.
    #[inline(always)]
    pub fn vector(&self, vector: usize) -> &[Vector] {
        &self.data[vector * self.rows..][..self.rows]
    }

    #[inline(always)]
    pub fn vector_mut(&mut self, vector: usize) -> &mut [Vector] {
        &mut self.data[vector * self.rows..][..self.rows]
    }

    #[inline(always)]
    pub fn at(&self, row: usize, channel: usize) -> f32 {
        self.data[channel / LANES * self.rows + row].as_array()[channel % LANES]
    }

    #[inline(always)]
    pub fn at_mut(&mut self, row: usize, channel: usize) -> &mut f32 {
        &mut self.data[channel / LANES * self.rows + row].as_mut_array()[channel % LANES]
    }
}

#[inline(always)]
pub fn clip(x: Vector, top: f32) -> Vector {
    x.fast_max(Vector::ZERO).fast_min(Vector::splat(top))
}

/// `gradient` where `x` lies strictly between zero and `top`, and zero elsewhere.
#[inline(always)]
pub fn through_clip(gradient: Vector, x: Vector, top: f32) -> Vector {
    gradient & x.simd_gt(Vector::ZERO) & x.simd_lt(Vector::splat(top))
}
