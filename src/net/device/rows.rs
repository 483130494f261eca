//! What crosses to a device and back: a twentieth of the network's own input and output.

use crate::net::Query;
use crate::net::planes::{PlaneSet, policy_index, words_per_plane};

/// A row going in is bytes: the packed planes, then the low bytes of `moves` places in the policy
/// and of the ply, then their high bytes. A row coming out is floats: those places' logits, the
/// value and the moves left. A position with more moves than that takes several rows.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    /// The side of the board.
    pub size: usize,
    pub plane_bytes: usize,
    pub moves: usize,
}

impl Rows {
    pub fn new(planes: &PlaneSet, size: usize) -> Rows {
        let plane_bytes = planes.count() * words_per_plane(size) * 8;
        Rows { size, plane_bytes, moves: size * size * size / 7 }
    }

    pub fn input_bytes(&self) -> usize {
        self.plane_bytes + 2 * (self.moves + 1)
    }

    pub fn output_floats(&self) -> usize {
        self.moves + 2
    }

    fn count(&self, query: &Query) -> usize {
        query.moves.len().div_ceil(self.moves).max(1)
    }

    /// Appends a query's rows.
    pub fn pack(&self, query: &Query, out: &mut Vec<u8>) {
        for row in 0..self.count(query) {
            let start = out.len();
            out.resize(start + self.input_bytes(), 0);
            let (planes, numbers) = out[start..].split_at_mut(self.plane_bytes);
            for (bytes, word) in planes.as_chunks_mut().0.iter_mut().zip(&query.planes.words) {
                *bytes = word.to_le_bytes();
            }
            let (low, high) = numbers.split_at_mut(self.moves + 1);
            let places = low[..self.moves].iter_mut().zip(&mut high[..self.moves]);
            for ((low, high), &mv) in places.zip(&query.moves[row * self.moves..]) {
                [*low, *high] = (policy_index(mv, self.size) as u16).to_le_bytes();
            }
            [low[self.moves], high[self.moves]] = query.planes.ply.to_le_bytes();
        }
    }

    /// Takes a query's answer from the next of the rows.
    pub fn read<'a>(&self, rows: &mut impl Iterator<Item = &'a [f32]>, query: &mut Query) {
        let (count, mut rest) = (self.count(query), [f32::NAN; 2].as_slice());
        query.answer.logits.clear();
        for row in rows.take(count) {
            query.answer.logits.extend_from_slice(&row[..self.moves]);
            rest = &row[self.moves..];
        }
        query.answer.logits.truncate(query.moves.len());
        query.answer.conclude(rest[0], rest[1]);
    }
}
