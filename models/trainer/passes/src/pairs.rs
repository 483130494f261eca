//! The one multiplication that dense layers are built on: two products added to each of 16 sums.
//!
//! It is in bfloat16 where the processor has that, and otherwise in float32. Sums are float32.

pub use arithmetic::Pairs;

#[cfg(target_feature = "avx512bf16")]
mod arithmetic {
    use std::arch::x86_64::{__m512bh, _mm512_dpbf16_ps};
    use std::mem::transmute;

    use bytemuck::cast;
    use wide::{f32x16, u32x16};

    #[derive(Clone, Copy, Default)]
    pub struct Pairs(u32x16);

    impl Pairs {
        #[inline(always)]
        pub fn new(first: f32x16, second: f32x16) -> Pairs {
            let rounded = |x: f32x16| cast::<_, u32x16>(x) + u32x16::splat(1 << 15);
            Pairs(rounded(first) >> 16 | rounded(second) & u32x16::splat(0xffff_0000))
        }

        /// Adds to `sums` the products of our pair in one lane with each of `others`.
        #[inline(always)]
        pub fn dot(&self, lane: usize, others: &Pairs, sums: f32x16) -> f32x16 {
            // SAFETY: the instruction is compiled in, and any bits are bfloat16 numbers.
            unsafe {
                let ours = transmute::<u32x16, __m512bh>(u32x16::splat(self.0.as_array()[lane]));
                cast(_mm512_dpbf16_ps(cast(sums), transmute::<u32x16, __m512bh>(others.0), ours))
            }
        }
    }
}

#[cfg(not(target_feature = "avx512bf16"))]
mod arithmetic {
    use wide::f32x16;

    #[derive(Clone, Copy, Default)]
    pub struct Pairs([f32x16; 2]);

    impl Pairs {
        #[inline(always)]
        pub fn new(first: f32x16, second: f32x16) -> Pairs {
            Pairs([first, second])
        }

        /// Adds to `sums` the products of our pair in one lane with each of `others`.
        #[inline(always)]
        pub fn dot(&self, lane: usize, others: &Pairs, sums: f32x16) -> f32x16 {
            let ours = |n: usize| f32x16::splat(self.0[n].as_array()[lane]);
            ours(1).mul_add(others.0[1], ours(0).mul_add(others.0[0], sums))
        }
    }
}
