//! Rule sets as data.

use anyhow::{Result, bail};
use serde::Serialize;

use super::{Piece, Setup, Side, Square};

/// Where the king must get to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Escape {
    /// A corner. Corners are then closed to other pieces, and hostile.
    Corner,
    Edge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum KingCapture {
    /// On four sides, of which the throne may be one; never on an edge.
    Strong,
    /// Strong on or beside the throne, and between two attackers elsewhere.
    Mixed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rules {
    pub name: String,
    /// The first position, which also gives the size of the board and who begins.
    pub start: Setup,
    pub escape: Escape,
    pub king_capture: KingCapture,
    pub shieldwalls: bool,
    pub forts: bool,
    pub encirclement: bool,
}

/// A rule set's friendly name, and its constructor.
type Preset = (&'static str, fn() -> Rules);

const PRESETS: [Preset; 3] = [
    ("copenhagen", Rules::copenhagen),
    ("historical", Rules::historical),
    ("tablut", Rules::tablut),
];

impl Rules {
    pub fn copenhagen() -> Rules {
        let half = ["...aaaaa...", ".....a.....", "", "a....d....a", "a...ddd...a", "aa.ddkdd.aa"];
        Rules {
            name: "copenhagen11x11".into(),
            start: mirrored(&half, Side::Attackers),
            escape: Escape::Corner,
            king_capture: KingCapture::Strong,
            shieldwalls: true,
            forts: true,
            encirclement: true,
        }
    }

    fn historical() -> Rules {
        let half = ["....aaa", "....aaa", ".....d", ".....d", "aa...d...aa", "aadddkdddaa"];
        let start = mirrored(&half, Side::Defenders);
        Rules { name: "historical11x11".into(), start, ..Rules::tablut() }
    }

    fn tablut() -> Rules {
        let half = ["...aaa...", "....a....", "....d....", "a...d...a", "aaddkddaa"];
        Rules {
            name: "tablut9x9".into(),
            start: mirrored(&half, Side::Attackers),
            escape: Escape::Edge,
            king_capture: KingCapture::Mixed,
            shieldwalls: false,
            forts: false,
            encirclement: true,
        }
    }

    /// Every built-in rule set, the default first.
    pub fn presets() -> impl Iterator<Item = Rules> {
        PRESETS.iter().map(|(_, rules)| rules())
    }

    /// The built-in rule set with this full or friendly name, in either case.
    pub fn named(name: &str) -> Result<Rules> {
        let wanted = name.to_ascii_lowercase();
        for ((friendly, _), rules) in PRESETS.iter().zip(Rules::presets()) {
            if wanted == *friendly || wanted == rules.name {
                return Ok(rules);
            }
        }
        let names: Vec<String> = Rules::presets().map(|rules| rules.name).collect();
        bail!("unknown rules '{name}'; known are {}", names.join(", "))
    }

    pub fn size(&self) -> usize {
        self.start.size()
    }

    pub fn throne(&self) -> Square {
        Square::new(self.size() / 2, self.size() / 2)
    }

    /// The corners of the board, whether or not they are special.
    pub fn corners(&self) -> [Square; 4] {
        let far = self.size() - 1;
        [(0, 0), (far, 0), (0, far), (far, far)].map(|(file, rank)| Square::new(file, rank))
    }

    /// The squares where only the king may stop, and which are hostile while empty.
    pub fn restricted(&self) -> Vec<Square> {
        let corners = self.corners().into_iter().filter(|_| self.escape == Escape::Corner);
        corners.chain([self.throne()]).collect()
    }
}

/// A layout from its ranks up to the middle one; the rest is their reflection.
fn mirrored(half: &[&str], turn: Side) -> Setup {
    let size = 2 * half.len() - 1;
    let mut setup = Setup::empty(size, turn);
    for (rank, row) in half.iter().enumerate() {
        for (file, letter) in row.chars().enumerate() {
            setup.set(Square::new(file, rank), Piece::from_letter(letter));
            setup.set(Square::new(file, size - 1 - rank), Piece::from_letter(letter));
        }
    }
    setup
}
