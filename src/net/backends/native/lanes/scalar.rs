//! The plain twin of the vector code, which also serves a processor that has none of it.

use std::array::from_fn;

use super::{Aligned, Bytes, LANES, Lanes, Quads, Sums, Words, sum_place};

#[derive(Clone, Copy)]
pub struct Scalar;

impl Lanes for Scalar {
    type Words = [i16; LANES];
    type Sums = [i32; LANES];

    #[inline(always)]
    fn load(self, words: &Words) -> Self::Words {
        words.0
    }

    #[inline(always)]
    fn store(self, words: Self::Words) -> Words {
        Aligned(words)
    }

    #[inline(always)]
    fn splat(self, word: i16) -> Self::Words {
        [word; LANES]
    }

    #[inline(always)]
    fn add(self, a: Self::Words, b: Self::Words) -> Self::Words {
        from_fn(|n| a[n].wrapping_add(b[n]))
    }

    #[inline(always)]
    fn max(self, a: Self::Words, b: Self::Words) -> Self::Words {
        from_fn(|n| a[n].max(b[n]))
    }

    #[inline(always)]
    fn scale(self, a: Self::Words, b: Self::Words) -> Self::Words {
        from_fn(|n| ((i32::from(a[n]) * i32::from(b[n]) + (1 << 14)) >> 15) as i16)
    }

    #[inline(always)]
    fn bytes<const SHIFT: i32>(self, words: Self::Words) -> Bytes {
        from_fn(|n| (words[n] >> SHIFT).clamp(0, 127) as u8)
    }

    #[inline(always)]
    fn load_sums(self, sums: &Sums) -> Self::Sums {
        sums.0
    }

    #[inline(always)]
    fn dot(self, mut sums: Self::Sums, inputs: [u8; 4], weights: &Quads) -> Self::Sums {
        for (sum, weights) in sums.iter_mut().zip(&weights.0) {
            // Taken out of one number by shifts, the weights are in a form that compilers vectorise.
            let four = i32::from_le_bytes(weights.map(i8::cast_unsigned));
            let product = |k: usize| i32::from(inputs[k]) * (four << (24 - 8 * k) >> 24);
            *sum += product(0) + product(1) + product(2) + product(3);
        }
        sums
    }

    #[inline(always)]
    fn narrow<const SHIFT: i32>(self, sums: Self::Sums) -> Self::Words {
        from_fn(|n| (sums[sum_place(n)] >> SHIFT).clamp(i16::MIN.into(), i16::MAX.into()) as i16)
    }
}
