//! All of a separable network that works square by square, for one sample at a time.

use crate::block::{Block, HIDDEN_TOP, Saved, Workspace};
use crate::dense::Dense;
use crate::tensor::{LANES, Tensor, Vector, clip, through_clip};

const MOVE_CHANNELS: usize = 8;
const PAIR_CHANNELS: usize = 64;
pub const VALUE_CHANNELS: usize = 64;
pub const FUTURE_CHANNELS: usize = 3;
/// The heads are one layer: the policy's, the reply's, and from these channels on the other two.
const VALUE: usize = 2 * PAIR_CHANNELS;
const FUTURE: usize = VALUE + VALUE_CHANNELS;

#[repr(C)]
pub struct Shape {
    pub samples: usize,
    /// The side of the board.
    pub size: usize,
    pub planes: usize,
    pub plane_bytes: usize,
    pub blocks: usize,
    pub channels: usize,
    pub inner: usize,
    /// The length of each of a sample's two lists of moves.
    pub width: usize,
    pub parameters: usize,
}

pub struct Network {
    size: usize,
    stem: Dense,
    blocks: Vec<Block>,
    heads: Dense,
    /// For each place in the policy, the squares at its two ends and its direction's first channel.
    moves: Vec<[usize; 3]>,
    planes: Tensor,
    /// Before each block, and after the last.
    stream: Vec<Tensor>,
    saved: Vec<Saved>,
    /// The heads' outputs; and the gradients of those and of the stream.
    outputs: Tensor,
    gradients: [Tensor; 2],
    work: Workspace,
}

fn move_ends(size: usize) -> Vec<[usize; 3]> {
    let ends = |place: usize| {
        let (from, direction) = (place / (size - 1) / 4, place / (size - 1) % 4);
        let step = [-(size as isize), size as isize, -1, 1][direction];
        let to = from.saturating_add_signed(step * (place % (size - 1) + 1) as isize);
        [from, to.min(size * size - 1), direction * MOVE_CHANNELS]
    };
    (0..4 * size * size * (size - 1)).map(ends).collect()
}

/// A move's vector at one of its ends.
#[inline(always)]
fn end_vector(tensor: &mut Tensor, square: usize, channel: usize) -> &mut [f32; MOVE_CHANNELS] {
    let lanes = tensor.vector_mut(channel / LANES)[square].as_mut_array();
    &mut lanes.as_chunks_mut().0[channel % LANES / MOVE_CHANNELS]
}

impl Network {
    pub fn read(shape: &Shape, mut numbers: &[f32]) -> Network {
        let Shape { size, planes, blocks, channels, inner, .. } = *shape;
        let squares = |channels| Tensor::zeros(size * size, channels);
        Network {
            size,
            stem: Dense::read(&mut numbers, planes, channels),
            blocks: (0..blocks).map(|_| Block::read(&mut numbers, channels, inner)).collect(),
            heads: Dense::read(&mut numbers, channels, FUTURE + FUTURE_CHANNELS),
            moves: move_ends(size),
            planes: squares(planes),
            stream: vec![squares(channels); blocks + 1],
            saved: vec![Saved::new(size, inner); blocks],
            outputs: squares(FUTURE + FUTURE_CHANNELS),
            gradients: [squares(FUTURE + FUTURE_CHANNELS), squares(channels)],
            work: Workspace::new(size, inner),
        }
    }

    pub fn write_gradient(&self, mut numbers: &mut [f32]) {
        self.stem.write_gradient(&mut numbers);
        self.blocks.iter().for_each(|block| block.write_gradient(&mut numbers));
        self.heads.write_gradient(&mut numbers);
    }

    /// Unless it `saves` for a backward pass, every block works in the same room, which is faster.
    pub fn forward(&mut self, bits: &[u8], plane_bytes: usize, saves: bool) {
        self.planes.data.fill(Vector::ZERO);
        for (plane, bytes) in bits.chunks(plane_bytes).enumerate() {
            for (place, &word) in bytes.as_chunks().0.iter().enumerate() {
                let mut word = u64::from_le_bytes(word);
                while word != 0 {
                    *self.planes.at_mut(64 * place + word.trailing_zeros() as usize, plane) = 1.0;
                    word &= word - 1;
                }
            }
        }
        let first = &mut self.stream[0];
        self.stem.forward(&self.planes, &mut self.work.scratch, |at, sum| first.data[at] = sum);
        for (n, block) in self.blocks.iter().enumerate() {
            let [x, out] = self.stream.get_disjoint_mut([n, n + 1]).unwrap();
            block.forward(x, &mut self.saved[if saves { n } else { 0 }], out, &mut self.work);
        }
        let last = &self.stream[self.blocks.len()];
        self.heads.forward(last, &mut self.work.scratch, |at, sum| self.outputs.data[at] = sum);
    }

    /// For each move of the two lists: its place among them, and its two ends' squares and channels.
    fn ends<'a>(
        table: &'a [[usize; 3]],
        moves: &'a [i16],
    ) -> impl Iterator<Item = (usize, [(usize, usize); 2])> + 'a {
        let real = moves.iter().enumerate().filter(|(_, place)| **place >= 0);
        real.map(|(n, &place)| {
            let [from, to, channel] = table[place as usize];
            let channel = channel + PAIR_CHANNELS * usize::from(2 * n >= moves.len());
            (n, [(from, channel), (to, channel + PAIR_CHANNELS / 2)])
        })
    }

    fn features(&self, vector: usize) -> impl Iterator<Item = Vector> + Clone {
        let squares = &self.outputs.vector(VALUE / LANES + vector)[..self.size * self.size];
        squares.iter().map(|&x| clip(x, HIDDEN_TOP))
    }

    /// Writes the outputs of the last forward pass.
    pub fn report(
        &mut self,
        moves: &[i16],
        logits: &mut [f32],
        pooled: &mut [f32],
        future: &mut [f32],
    ) {
        for (n, ends) in Network::ends(&self.moves, moves) {
            let [a, b] =
                ends.map(|(square, channel)| *end_vector(&mut self.outputs, square, channel));
            logits[n] = a.iter().zip(b).map(|(a, b)| a * b).sum();
        }
        let (means, maxima) = pooled.as_chunks_mut().0.split_at_mut(VALUE_CHANNELS / LANES);
        for (vector, (mean, maximum)) in means.iter_mut().zip(maxima).enumerate() {
            *mean = (self.features(vector).sum::<Vector>() / self.size.pow(2) as f32).to_array();
            *maximum = self.features(vector).fold(Vector::ZERO, Vector::fast_max).to_array();
        }
        for (out, square) in
            future.chunks_mut(FUTURE_CHANNELS).zip(self.outputs.vector(FUTURE / LANES))
        {
            out.copy_from_slice(&square.as_array()[..FUTURE_CHANNELS]);
        }
    }

    /// Adds to the weights' gradients, given those of what [`Network::report`] writes.
    pub fn backward(&mut self, moves: &[i16], logits: &[f32], pooled: &[f32], future: &[f32]) {
        self.gradients[0].data.fill(Vector::ZERO);
        for (n, [from, to]) in Network::ends(&self.moves, moves) {
            for (this, other) in [(from, to), (to, from)] {
                let other = *end_vector(&mut self.outputs, other.0, other.1);
                let sums = end_vector(&mut self.gradients[0], this.0, this.1);
                sums.iter_mut().zip(other).for_each(|(sum, x)| *sum += logits[n] * x);
            }
        }
        let (means, maxima) = pooled.as_chunks().0.split_at(VALUE_CHANNELS / LANES);
        for (vector, (&mean, &maximum)) in means.iter().zip(maxima).enumerate() {
            // Squares that tie for the maximum share its gradient.
            let top = self.features(vector).fold(Vector::ZERO, Vector::fast_max);
            let ties: Vector = self.features(vector).map(|x| x.simd_eq(top) & Vector::ONE).sum();
            let (mean, share) = (
                Vector::from_array(mean) / self.size.pow(2) as f32,
                Vector::from_array(maximum) / ties,
            );
            let squares = &self.outputs.vector(VALUE / LANES + vector)[..self.size.pow(2)];
            for (g, &x) in
                self.gradients[0].vector_mut(VALUE / LANES + vector).iter_mut().zip(squares)
            {
                *g = through_clip(mean + (share & x.simd_eq(top)), x, HIDDEN_TOP);
            }
        }
        let [outputs, stream] = &mut self.gradients;
        for (given, square) in
            future.chunks(FUTURE_CHANNELS).zip(outputs.vector_mut(FUTURE / LANES))
        {
            square.as_mut_array()[..FUTURE_CHANNELS].copy_from_slice(given);
        }
        let last = &self.stream[self.blocks.len()];
        self.heads.backward(last, outputs, &mut self.work.scratch, |at, g| stream.data[at] = g);
        for (n, block) in self.blocks.iter_mut().enumerate().rev() {
            block.backward(&self.stream[n], &self.saved[n], stream, &mut self.work);
        }
        self.stem.learn(&self.planes, stream, &mut self.work.scratch);
    }
}
