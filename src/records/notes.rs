//! What is said about a move, and how an `.otg` comment holds it.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

/// From the best move to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Brilliant,
    Good,
    Interesting,
    Inaccuracy,
    Mistake,
    Blunder,
}

const SIGNS: [(Mark, &str); 6] = [
    (Mark::Brilliant, "!!"),
    (Mark::Good, "!"),
    (Mark::Interesting, "!?"),
    (Mark::Inaccuracy, "?!"),
    (Mark::Mistake, "?"),
    (Mark::Blunder, "??"),
];

impl Mark {
    pub fn sign(self) -> &'static str {
        SIGNS[self as usize].1
    }

    pub(super) fn from_sign(sign: &str) -> Option<Mark> {
        SIGNS.iter().find(|entry| entry.1 == sign).map(|entry| entry.0)
    }
}

/// A review's opinion of a move, in whole percent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    /// The attackers', after the move.
    pub chances: u8,
    pub slip: Option<Slip>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slip {
    pub mark: Mark,
    pub lost: u8,
    /// The best move, and what is expected to follow it.
    pub better: String,
}

impl Display for Judgement {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Attackers {}%", self.chances)?;
        match &self.slip {
            Some(Slip { mark, lost, better }) => {
                write!(f, ". {mark:?}, which lost {lost}%. Better was {better}")
            }
            None => Ok(()),
        }
    }
}

impl Judgement {
    /// `None` unless the line is just as `Display` writes it.
    fn parse(line: &str) -> Option<Judgement> {
        let (chances, rest) = line.strip_prefix("Attackers ")?.split_once('%')?;
        let slip = || {
            let (name, rest) = rest.strip_prefix(". ")?.split_once(", which lost ")?;
            let (lost, better) = rest.split_once("%. Better was ")?;
            let mark =
                SIGNS.iter().map(|entry| entry.0).find(|mark| format!("{mark:?}") == name)?;
            Some(Slip { mark, lost: lost.parse().ok()?, better: better.into() })
        };
        let judgement = Judgement { chances: chances.parse().ok()?, slip: slip() };
        (judgement.to_string() == line).then_some(judgement)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    pub comment: String,
    /// A person's. A review has its own.
    pub mark: Option<Mark>,
    pub review: Option<Judgement>,
}

impl Notes {
    pub fn is_empty(&self) -> bool {
        *self == Notes::default()
    }

    /// Takes in a comment, which may end with a mark and a review as `Display` writes them.
    pub(super) fn add(&mut self, text: &str) {
        let mut text = text.trim();
        let (before, last) = text.rsplit_once('\n').unwrap_or(("", text));
        if self.review.is_none()
            && let Some(review) = Judgement::parse(last)
        {
            (self.review, text) = (Some(review), before.trim_end());
        }
        if self.mark.is_none()
            && let Some((before, sign)) = text.strip_suffix(')').and_then(|it| it.rsplit_once('('))
            && let Some(mark) = Mark::from_sign(sign)
        {
            (self.mark, text) = (Some(mark), before.trim_end());
        }
        if !self.comment.is_empty() && !text.is_empty() {
            self.comment.push('\n');
        }
        self.comment += text;
    }
}

/// OpenTafl refuses a mark on the move itself, and looks for a clock at the start of a comment.
impl Display for Notes {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mark = self.mark.map_or_default(|mark| format!(" ({})", mark.sign()));
        let review = self.review.as_ref().map_or_default(|review| format!("\n{review}"));
        f.write_str(format!("{}{mark}{review}", self.comment).trim())
    }
}

/// What would end a tag or a comment early, and the character reference that stands for it.
const ESCAPES: [(&str, &str); 4] =
    [("&#", "&#38;#"), ("[", "&#91;"), ("]", "&#93;"), ("|", "&#124;")];

pub(super) fn escape(text: &str) -> String {
    ESCAPES.iter().fold(text.into(), |text: String, (plain, code)| text.replace(plain, code))
}

pub(super) fn unescape(text: &str) -> String {
    ESCAPES.iter().rfold(text.into(), |text: String, (plain, code)| text.replace(code, plain))
}
