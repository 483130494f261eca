//! `Block` of `separable.py`.

use std::array::from_fn;

use crate::dense::{Dense, Scratch};
use crate::tensor::{Tensor, Vector, clip, through_clip};

pub const HIDDEN_TOP: f32 = 8.0;
const LINE_GAIN: f32 = 4.0;
const MIXED_GAIN: f32 = 2.0;

pub struct Block {
    inner: usize,
    expand: Dense,
    /// A row for each of the nine taps, and one for the bias.
    window: Tensor,
    window_gradient: Tensor,
    /// Of the ranks, and of the files.
    lines: [Dense; 2],
    project: Dense,
}

/// What a block's backward pass needs of its forward one, besides its input.
#[derive(Clone)]
pub struct Saved {
    hidden: Tensor,
    means: [Tensor; 2],
    mixed: Tensor,
}

impl Saved {
    pub fn new(size: usize, inner: usize) -> Saved {
        let [hidden, mixed] = from_fn(|_| Tensor::zeros(size * size, inner));
        Saved { hidden, means: from_fn(|_| Tensor::zeros(size, inner)), mixed }
    }
}

/// Room that all blocks share.
pub struct Workspace {
    size: usize,
    pub scratch: Scratch,
    /// One vector of channels, with a border of zeros. Neighbouring ranks share theirs.
    grid: Vec<Vector>,
    lines: [Tensor; 2],
    gradients: Saved,
}

impl Workspace {
    pub fn new(size: usize, inner: usize) -> Workspace {
        Workspace {
            size,
            scratch: Scratch::default(),
            grid: vec![Vector::ZERO; (size + 2) * (size + 1) + 1],
            lines: from_fn(|_| Tensor::zeros(size, inner)),
            gradients: Saved::new(size, inner),
        }
    }
}

/// Gives `visit` each square's rank and file, and the nine squares around it.
#[inline(always)]
fn each_window(
    squares: &[Vector],
    size: usize,
    grid: &mut [Vector],
    mut visit: impl FnMut(usize, usize, [Vector; 9]),
) {
    for (row, rank) in
        grid[size + 2..].chunks_mut(size + 1).zip(squares[..size * size].chunks(size))
    {
        row[..size].copy_from_slice(rank);
    }
    for rank in 0..size {
        let row = |n: usize| grid[(rank + n) * (size + 1)..][..size + 2].array_windows();
        let windows = row(0).zip(row(1)).zip(row(2));
        for (file, ((&[a, b, c], &[d, e, f]), &[g, h, i])) in windows.enumerate() {
            visit(rank, file, [a, b, c, d, e, f, g, h, i]);
        }
    }
}

#[inline(always)]
fn weigh(around: &[Vector; 9], taps: &[Vector; 9], start: Vector) -> Vector {
    let row = |n: usize, sum| (n..n + 3).fold(sum, |sum, k| around[k].mul_add(taps[k], sum));
    row(0, start) + row(6, row(3, Vector::ZERO))
}

/// The sums of each rank and of each file, times `scale`.
fn sum_lines(x: &Tensor, size: usize, scale: f32, [ranks, files]: &mut [Tensor; 2]) {
    let scale = Vector::splat(scale);
    for vector in 0..x.vectors() {
        let files = &mut files.vector_mut(vector)[..size];
        files.fill(Vector::ZERO);
        for (rank, squares) in
            ranks.vector_mut(vector)[..size].iter_mut().zip(x.vector(vector).chunks(size))
        {
            let mut sum = Vector::ZERO;
            for (file, &square) in files.iter_mut().zip(squares) {
                (sum, *file) = (sum + square, square.mul_add(scale, *file));
            }
            *rank = sum * scale;
        }
    }
}

impl Block {
    pub fn read(numbers: &mut &[f32], channels: usize, inner: usize) -> Block {
        Block {
            inner,
            expand: Dense::read(numbers, channels, inner),
            window: Tensor::read(numbers, 10, inner),
            window_gradient: Tensor::zeros(10, inner),
            lines: from_fn(|_| Dense::read(numbers, inner, inner)),
            project: Dense::read(numbers, inner, channels),
        }
    }

    pub fn write_gradient(&self, numbers: &mut &mut [f32]) {
        self.expand.write_gradient(numbers);
        self.window_gradient.write(numbers, 10, self.inner);
        self.lines.iter().for_each(|layer| layer.write_gradient(numbers));
        self.project.write_gradient(numbers);
    }

    pub fn forward(&self, x: &Tensor, saved: &mut Saved, out: &mut Tensor, work: &mut Workspace) {
        let (Saved { hidden, means, mixed }, size) = (saved, work.size);
        self.expand
            .forward(x, &mut work.scratch, |at, sum| hidden.data[at] = clip(sum, HIDDEN_TOP));
        sum_lines(hidden, size, LINE_GAIN / size as f32, means);
        for ((layer, means), line) in self.lines.iter().zip(means).zip(&mut work.lines) {
            layer.forward(means, &mut work.scratch, |at, sum| line.data[at] = sum);
        }
        for vector in 0..hidden.vectors() {
            let (window, mixed) = (self.window.vector(vector), mixed.vector_mut(vector));
            let (taps, bias) = (from_fn(|n| window[n]), window[9]);
            let [ranks, files] = work.lines.each_ref().map(|line| line.vector(vector));
            each_window(hidden.vector(vector), size, &mut work.grid, |rank, file, around| {
                mixed[rank * size + file] =
                    weigh(&around, &taps, bias + ranks[rank] + files[file]) * MIXED_GAIN;
            });
        }
        self.project.forward(mixed, &mut work.scratch, |at, sum| out.data[at] = x.data[at] + sum);
    }

    /// Turns `gradient` from that of the output into that of the input.
    pub fn backward(
        &mut self,
        x: &Tensor,
        saved: &Saved,
        gradient: &mut Tensor,
        work: &mut Workspace,
    ) {
        let (Saved { hidden, means, mixed }, size) = (&mut work.gradients, work.size);
        self.project.backward(&saved.mixed, gradient, &mut work.scratch, |at, g| {
            mixed.data[at] = g * MIXED_GAIN
        });
        sum_lines(mixed, size, 1.0, means);
        for (n, line) in work.lines.iter_mut().enumerate() {
            self.lines[n].backward(&saved.means[n], &means[n], &mut work.scratch, |at, g| {
                line.data[at] = g * (LINE_GAIN / size as f32);
            });
        }
        for vector in 0..hidden.vectors() {
            // Seen from the hidden square, the window is turned half round.
            let (taps, mut sums) =
                (from_fn(|n| self.window.vector(vector)[8 - n]), [Vector::ZERO; 9]);
            let [ranks, files] = work.lines.each_ref().map(|line| line.vector(vector));
            let (values, hidden) = (saved.hidden.vector(vector), hidden.vector_mut(vector));
            each_window(mixed.vector(vector), size, &mut work.grid, |rank, file, around| {
                let (at, far) = (rank * size + file, ranks[rank] + files[file]);
                hidden[at] = through_clip(weigh(&around, &taps, far), values[at], HIDDEN_TOP);
                for (sum, g) in sums.iter_mut().zip(around) {
                    *sum = g.mul_add(values[at], *sum);
                }
            });
            let bias = means[0].vector(vector).iter().sum();
            let totals = self.window_gradient.vector_mut(vector).iter_mut();
            totals.zip(sums.into_iter().rev().chain([bias])).for_each(|(total, sum)| *total += sum);
        }
        self.expand.backward(x, hidden, &mut work.scratch, |at, g| gradient.data[at] += g);
    }
}
