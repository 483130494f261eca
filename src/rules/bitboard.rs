//! Sets of squares.
//!
//! Each type has a fixed row length, and a smaller board sits in its lower left corner. So every
//! shift is by a constant whatever the rules. Shifts and `!` may set bits outside the board:
//! intersect the result with a set that lies on it.

use std::fmt::Debug;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Not, Shl, Shr};

use super::{Direction, Square};

pub trait Bitboard:
    Copy
    + Eq
    + Debug
    + Send
    + Sync
    + 'static
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + BitAndAssign
    + BitOrAssign
    + BitXorAssign
    + Shl<usize, Output = Self>
    + Shr<usize, Output = Self>
{
    /// The length of a row, and the side of the largest board that fits.
    const STRIDE: usize;
    const EMPTY: Self;
    const FIRST_FILE: Self;

    fn bit(index: usize) -> Self;
    /// The lowest index in a set that is not empty.
    fn lowest(self) -> usize;
    fn without_lowest(self) -> Self;
    /// Bits `64 * index` and up.
    fn word(self, index: usize) -> u64;

    #[inline(always)]
    fn of(square: Square) -> Self {
        Self::bit(square.index(Self::STRIDE))
    }

    fn from_squares(squares: impl IntoIterator<Item = Square>) -> Self {
        squares.into_iter().fold(Self::EMPTY, |set, square| set | Self::of(square))
    }

    #[inline(always)]
    fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    #[inline(always)]
    fn meets(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    #[inline(always)]
    fn has_several(self) -> bool {
        !self.without_lowest().is_empty()
    }

    /// The lowest square alone; empty for an empty set.
    #[inline(always)]
    fn first(self) -> Self {
        self ^ self.without_lowest()
    }

    #[inline(always)]
    fn squares(mut self) -> impl Iterator<Item = Square> {
        std::iter::from_fn(move || {
            let index = (!self.is_empty()).then(|| self.lowest())?;
            self = self.without_lowest();
            Some(Square::new(index % Self::STRIDE, index / Self::STRIDE))
        })
    }

    /// Every square moved one step.
    #[inline(always)]
    fn step(self, direction: Direction) -> Self {
        shift(self, direction, 1) & enterable::<Self>(direction)
    }

    /// The orthogonal neighbours of every square.
    #[inline(always)]
    fn beside(self) -> Self {
        use Direction::{East, North, South, West};
        self.step(South) | self.step(North) | self.step(West) | self.step(East)
    }

    /// The orthogonal neighbours of one square.
    #[inline(always)]
    fn beside_square(square: Square) -> Self {
        Self::of(square).beside()
    }

    /// All eight neighbours of one square.
    #[inline(always)]
    fn around(self) -> Self {
        let sides = self.step(Direction::West) | self.step(Direction::East);
        sides | (sides | self).step(Direction::South) | (sides | self).step(Direction::North)
    }

    /// The `open` squares that these pieces can slide over in one direction (a Kogge-Stone fill).
    #[inline(always)]
    fn slide(self, direction: Direction, open: Self) -> Self {
        let mut open = open & enterable::<Self>(direction);
        let mut reached = shift(self, direction, 1) & open;
        let mut span = 1;
        while span < Self::STRIDE - 1 {
            reached |= open & shift(reached, direction, span);
            open &= shift(open, direction, span);
            span *= 2;
        }
        reached
    }

    /// [`Bitboard::slide`] in all four directions.
    #[inline]
    fn slides(self, open: Self) -> Self {
        self.slide(Direction::South, open)
            | self.slide(Direction::North, open)
            | self.slide(Direction::West, open)
            | self.slide(Direction::East, open)
    }

    /// Whether one of these squares, which must be `open`, is in `edges` or can slide east to them.
    fn sees_east_edge(self, open: Self, edges: Self) -> bool;

    /// These squares and all that is connected to them through `open` ones.
    #[inline]
    fn flood(mut self, open: Self) -> Self {
        loop {
            let grown = self | self.beside() & open;
            if grown == self {
                return self;
            }
            self = grown;
        }
    }

    /// Whether [`Bitboard::flood`] would meet `target`. Stops as soon as it does.
    #[inline]
    fn floods_to(mut self, open: Self, target: Self) -> bool {
        while !self.meets(target) {
            let grown = self | self.beside() & open;
            if grown == self {
                return false;
            }
            self = grown;
        }
        true
    }
}

/// Moves every square `steps` along, letting it wrap from one row to the next.
#[inline(always)]
fn shift<B: Bitboard>(set: B, direction: Direction, steps: usize) -> B {
    match direction {
        Direction::South => set >> (steps * B::STRIDE),
        Direction::North => set << (steps * B::STRIDE),
        Direction::West => set >> steps,
        Direction::East => set << steps,
    }
}

/// The squares that a step can end on without having wrapped.
#[inline(always)]
fn enterable<B: Bitboard>(direction: Direction) -> B {
    match direction {
        Direction::South | Direction::North => !B::EMPTY,
        Direction::West => !(B::FIRST_FILE << (B::STRIDE - 1)),
        Direction::East => !B::FIRST_FILE,
    }
}

/// Boards up to 11x11.
pub type Narrow = u128;

/// Each square and its neighbours. A load is quicker than 128-bit shifts.
static NARROW_SQUARES: [(Narrow, Narrow); 128] = {
    let (mut table, mut index) = ([(0, 0); 128], 0);
    while index < 128 {
        let (bit, first) = (1u128 << index, Narrow::FIRST_FILE);
        table[index] = (bit, bit << 11 | bit >> 11 | bit << 1 & !first | (bit & !first) >> 1);
        index += 1;
    }
    table
};

impl Bitboard for Narrow {
    const STRIDE: usize = 11;
    const EMPTY: Self = 0;
    const FIRST_FILE: Self = ((1 << 121) - 1) / ((1 << 11) - 1);

    #[inline(always)]
    fn bit(index: usize) -> Self {
        NARROW_SQUARES[index % 128].0
    }

    #[inline(always)]
    fn beside_square(square: Square) -> Self {
        NARROW_SQUARES[square.index(Self::STRIDE) % 128].1
    }

    #[inline(always)]
    fn lowest(self) -> usize {
        self.trailing_zeros() as usize
    }

    #[inline(always)]
    fn without_lowest(self) -> Self {
        self & self.wrapping_sub(1)
    }

    #[inline(always)]
    fn word(self, index: usize) -> u64 {
        self.checked_shr(64 * index as u32).unwrap_or(0) as u64
    }

    /// An addition's carry does the sliding. It wraps to the next row only after passing an edge.
    #[inline(always)]
    fn sees_east_edge(self, open: Self, edges: Self) -> bool {
        (self | open & !open.wrapping_add(self)).meets(edges)
    }
}

const WORDS: usize = 6;

/// Boards up to 19x19.
#[derive(Clone, Copy, Debug, Eq)]
pub struct Wide([u64; WORDS]);

/// The derived comparison calls `memcmp`, which took a third of a search's time.
impl PartialEq for Wide {
    #[inline(always)]
    fn eq(&self, other: &Wide) -> bool {
        (*self ^ *other).0.iter().fold(0, |any, word| any | word) == 0
    }
}

/// Writing one word of a set and then reading it whole stalls the processor; a load does not.
static WIDE_SQUARES: [Wide; 64 * WORDS] = {
    let (mut table, mut index) = ([Wide::EMPTY; 64 * WORDS], 0);
    while index < 64 * WORDS {
        table[index].0[index / 64] = 1 << (index % 64);
        index += 1;
    }
    table
};

impl Bitboard for Wide {
    const STRIDE: usize = 19;
    const EMPTY: Self = Wide([0; WORDS]);
    const FIRST_FILE: Self = {
        let (mut words, mut index) = ([0; WORDS], 0);
        while index < Self::STRIDE * Self::STRIDE {
            words[index / 64] |= 1 << (index % 64);
            index += Self::STRIDE;
        }
        Wide(words)
    };

    #[inline(always)]
    fn bit(index: usize) -> Self {
        WIDE_SQUARES[index]
    }

    #[inline(always)]
    fn lowest(self) -> usize {
        let word = self.0.iter().position(|&word| word != 0).unwrap_or(0);
        64 * word + self.0[word].trailing_zeros() as usize
    }

    #[inline(always)]
    fn without_lowest(self) -> Self {
        let mut borrow = true;
        Wide(std::array::from_fn(|i| {
            let less;
            (less, borrow) = self.0[i].overflowing_sub(borrow.into());
            self.0[i] & less
        }))
    }

    #[inline(always)]
    fn squares(self) -> impl Iterator<Item = Square> {
        let (mut place, mut word) = (0, self.0[0]);
        std::iter::from_fn(move || {
            while word == 0 {
                place += 1;
                word = *self.0.get(place)?;
            }
            let index = 64 * place + word.trailing_zeros() as usize;
            word &= word - 1;
            Some(Square::new(index % Self::STRIDE, index / Self::STRIDE))
        })
    }

    /// As for [`Narrow`].
    #[inline(always)]
    fn sees_east_edge(self, open: Self, edges: Self) -> bool {
        let (mut sum, mut carry) = (open, false);
        for (word, added) in sum.0.iter_mut().zip(self.0) {
            (*word, carry) = word.carrying_add(added, carry);
        }
        (self | open & !sum).meets(edges)
    }

    #[inline(always)]
    fn word(self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }
}

macro_rules! wordwise {
    ($($op:ident $method:ident $assign:ident $assign_method:ident),*) => {$(
        impl $op for Wide {
            type Output = Wide;

            #[inline(always)]
            fn $method(self, other: Wide) -> Wide {
                Wide(std::array::from_fn(|i| self.0[i].$method(other.0[i])))
            }
        }

        impl $assign for Wide {
            #[inline(always)]
            fn $assign_method(&mut self, other: Wide) {
                *self = self.$method(other);
            }
        }
    )*};
}

wordwise!(
    BitAnd bitand BitAndAssign bitand_assign,
    BitOr bitor BitOrAssign bitor_assign,
    BitXor bitxor BitXorAssign bitxor_assign
);

impl Not for Wide {
    type Output = Wide;

    #[inline(always)]
    fn not(self) -> Wide {
        Wide(self.0.map(|word| !word))
    }
}

impl Wide {
    /// The 64 bits that start `offset` bits into word `index`. Words outside the set are zero.
    #[inline(always)]
    fn window(self, index: usize, offset: usize) -> u64 {
        let pair =
            u128::from(self.word(index.wrapping_add(1))) << 64 | u128::from(self.word(index));
        (pair >> offset) as u64
    }
}

impl Shl<usize> for Wide {
    type Output = Wide;

    #[inline(always)]
    fn shl(self, by: usize) -> Wide {
        Wide(std::array::from_fn(|i| self.window(i.wrapping_sub(by / 64 + 1), 64 - by % 64)))
    }
}

impl Shr<usize> for Wide {
    type Output = Wide;

    #[inline(always)]
    fn shr(self, by: usize) -> Wide {
        Wide(std::array::from_fn(|i| self.window(i + by / 64, by % 64)))
    }
}
