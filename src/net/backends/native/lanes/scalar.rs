//! The plain twin of the vector code, which also serves a processor that has none of it.

use std::array::from_fn;

use super::{Aligned, Bytes, LANES, Lanes, Quads, Sums, Words, sum_place};

#[derive(Clone, Copy)]
pub struct Scalar;

impl Lanes for Scalar {
    type Words = [i16; LANES];
    type Sums = [i32; LANES];

    fn load(self, words: &Words) -> Self::Words {
        words.0
    }

    fn store(self, words: Self::Words) -> Words {
        Aligned(words)
    }

    fn splat(self, word: i16) -> Self::Words {
        [word; LANES]
    }

    fn add(self, a: Self::Words, b: Self::Words) -> Self::Words {
        from_fn(|n| a[n].wrapping_add(b[n]))
    }

    fn max(self, a: Self::Words, b: Self::Words) -> Self::Words {
        from_fn(|n| a[n].max(b[n]))
    }

    fn scale(self, a: Self::Words, b: Self::Words) -> Self::Words {
        from_fn(|n| ((i32::from(a[n]) * i32::from(b[n]) + (1 << 14)) >> 15) as i16)
    }

    fn bytes<const SHIFT: i32>(self, words: Self::Words) -> Bytes {
        from_fn(|n| (words[n] >> SHIFT).clamp(0, 127) as u8)
    }

    fn load_sums(self, sums: &Sums) -> Self::Sums {
        sums.0
    }

    fn dot(self, sums: Self::Sums, inputs: [u8; 4], weights: &Quads) -> Self::Sums {
        let product = |n: usize, k: usize| i32::from(inputs[k]) * i32::from(weights.0[n][k]);
        from_fn(|n| sums[n] + (0..4).map(|k| product(n, k)).sum::<i32>())
    }

    fn narrow<const SHIFT: i32>(self, sums: Self::Sums) -> Self::Words {
        from_fn(|n| (sums[sum_place(n)] >> SHIFT).clamp(i16::MIN.into(), i16::MAX.into()) as i16)
    }
}
