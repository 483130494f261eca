//! Questions that take many searches to answer.

pub mod fairness;
pub mod review;
