//! A separable network's forward and backward passes, fused for a CPU. `fused.py` calls them.
//!
//! PyTorch takes a whole batch through one layer at a time, and so waits on memory. These take one
//! sample through every layer, within the cache. The backward pass repeats the forward one, which
//! is quicker than storing it. They are compiled for the machine that trains.

mod block;
mod dense;
mod network;
mod pairs;
mod tensor;

use std::slice::{from_raw_parts, from_raw_parts_mut};

use network::{FUTURE_CHANNELS, Network, Shape, VALUE_CHANNELS};

/// If `gradient` is null, writes the samples' `logits`, `pooled` features and `future`. Otherwise
/// those three hold their gradients, and it writes that of the parameters.
///
/// # Safety
/// Each array must be contiguous, apart from the others, and of the size that `shape` gives it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hnefi_pass(
    shape: &Shape,
    parameters: *const f32,
    bits: *const u8,
    moves: *const i16,
    logits: *mut f32,
    pooled: *mut f32,
    future: *mut f32,
    gradient: *mut f32,
) {
    // SAFETY: the caller vouches for the arrays.
    let mut network = Network::read(shape, unsafe { from_raw_parts(parameters, shape.parameters) });
    let (bytes, width) = (shape.planes * shape.plane_bytes, 2 * shape.width);
    let lengths = [width, 2 * VALUE_CHANNELS, FUTURE_CHANNELS * shape.size.pow(2)];
    for sample in 0..shape.samples {
        // SAFETY: as above.
        let (bits, moves, logits, pooled, future) = unsafe {
            let part = |all: *mut f32, n: usize| {
                from_raw_parts_mut(all.add(sample * lengths[n]), lengths[n])
            };
            let bits = from_raw_parts(bits.add(sample * bytes), bytes);
            let moves = from_raw_parts(moves.add(sample * width), width);
            (bits, moves, part(logits, 0), part(pooled, 1), part(future, 2))
        };
        network.forward(bits, shape.plane_bytes, !gradient.is_null());
        match gradient.is_null() {
            true => network.report(moves, logits, pooled, future),
            false => network.backward(moves, logits, pooled, future),
        }
    }
    if !gradient.is_null() {
        // SAFETY: as above.
        network.write_gradient(unsafe { from_raw_parts_mut(gradient, shape.parameters) });
    }
}
