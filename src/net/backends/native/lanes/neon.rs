//! NEON with the dot product of Armv8.2.

// SAFETY, for every block here: a value of the type exists only if `detect` found the instructions,
// no instruction takes a pointer, and each `transmute` is between plain integers of one size.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};
use std::array::from_fn;
use std::mem::transmute;

use super::{Bytes, Kernel, Lanes, Quads, Sums, Words};

#[derive(Clone, Copy, Debug)]
pub struct Neon(());

impl Neon {
    pub fn detect() -> Option<Neon> {
        is_aarch64_feature_detected!("dotprod").then_some(Neon(()))
    }

    pub fn run(self, kernel: impl Kernel) {
        #[target_feature(enable = "dotprod")]
        fn compiled(lanes: Neon, kernel: impl Kernel) {
            kernel.run::<_, 2>(lanes);
        }
        unsafe { compiled(self, kernel) }
    }
}

/// `vdotq_s32`, which stable Rust lacks.
#[inline]
#[target_feature(enable = "dotprod")]
fn sdot(mut sums: int32x4_t, a: int8x16_t, b: int8x16_t) -> int32x4_t {
    unsafe {
        asm!(
            "sdot {:v}.4s, {:v}.16b, {:v}.16b",
            inout(vreg) sums, in(vreg) a, in(vreg) b,
            options(pure, nomem, nostack, preserves_flags)
        );
    }
    sums
}

impl Lanes for Neon {
    type Words = [int16x8_t; 4];
    type Sums = [int32x4_t; 8];

    #[inline(always)]
    fn load(self, words: &Words) -> Self::Words {
        unsafe { transmute(*words) }
    }

    #[inline(always)]
    fn store(self, words: Self::Words) -> Words {
        unsafe { transmute(words) }
    }

    #[inline(always)]
    fn splat(self, word: i16) -> Self::Words {
        unsafe { [vdupq_n_s16(word); 4] }
    }

    #[inline(always)]
    fn add(self, a: Self::Words, b: Self::Words) -> Self::Words {
        unsafe { from_fn(|n| vaddq_s16(a[n], b[n])) }
    }

    #[inline(always)]
    fn max(self, a: Self::Words, b: Self::Words) -> Self::Words {
        unsafe { from_fn(|n| vmaxq_s16(a[n], b[n])) }
    }

    #[inline(always)]
    fn scale(self, a: Self::Words, b: Self::Words) -> Self::Words {
        unsafe { from_fn(|n| vqrdmulhq_s16(a[n], b[n])) }
    }

    #[inline(always)]
    fn bytes<const SHIFT: i32>(self, words: Self::Words) -> Bytes {
        unsafe {
            let half = |n: usize| vqshrn_n_s16::<SHIFT>(words[n]);
            let clipped = |n| vmaxq_s8(vcombine_s8(half(n), half(n + 1)), vdupq_n_s8(0));
            transmute([clipped(0), clipped(2)])
        }
    }

    #[inline(always)]
    fn load_sums(self, sums: &Sums) -> Self::Sums {
        unsafe { transmute(*sums) }
    }

    #[inline(always)]
    fn dot(self, mut sums: Self::Sums, inputs: [u8; 4], weights: &Quads) -> Self::Sums {
        unsafe {
            let inputs = vreinterpretq_s8_s32(vdupq_n_s32(i32::from_ne_bytes(inputs)));
            let weights = transmute::<Quads, [int8x16_t; 8]>(*weights);
            for n in 0..8 {
                sums[n] = sdot(sums[n], inputs, weights[n]);
            }
            sums
        }
    }

    #[inline(always)]
    fn narrow<const SHIFT: i32>(self, sums: Self::Sums) -> Self::Words {
        unsafe {
            let half = |n: usize| vqmovn_s32(vshlq_s32(sums[n], vdupq_n_s32(-SHIFT)));
            from_fn(|n| vcombine_s16(half(n), half(n + 4)))
        }
    }
}
