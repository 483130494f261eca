//! The networks inside the binary, and which of them suits a rule set.

use super::{Model, Precision};
use crate::rules::{FAMILY, Rules};

/// One network, in its three exports.
#[derive(Debug)]
pub struct Embedded {
    name: &'static str,
    /// The rule set in its metadata.
    rules: &'static str,
    float32: &'static [u8],
    float16: &'static [u8],
    int8: &'static [u8],
}

macro_rules! embedded {
    ($name:literal, $rules:expr) => {
        Embedded {
            name: $name,
            rules: $rules,
            float32: include_bytes!(concat!("../../models/", $name, ".onnx")),
            float16: include_bytes!(concat!("../../models/", $name, ".fp16.onnx")),
            int8: include_bytes!(concat!("../../models/", $name, ".int8.onnx")),
        }
    };
}

static ALL: [Embedded; 3] = [
    embedded!("hnefi", "copenhagen11x11"),
    embedded!("ashton", "ashton"),
    embedded!("family", FAMILY),
];
/// The family network has played on no smaller board.
const SMALLEST_OF_FAMILY: usize = 7;

impl PartialEq for Embedded {
    fn eq(&self, other: &Embedded) -> bool {
        self.name == other.name
    }
}

impl Embedded {
    pub fn copenhagen() -> &'static Embedded {
        &ALL[0]
    }

    /// The network trained for these rules. Failing that, the Copenhagen one serves wherever the
    /// board, the corners and the king are the same, and the family's elsewhere.
    pub fn suiting(rules: &Rules) -> Option<&'static Embedded> {
        let trained_for = |name: &str| ALL.iter().find(|network| network.rules == name);
        let (copenhagen, king) =
            (Rules::copenhagen(), |it: &Rules| (it.king_capture, it.king_arms));
        let is_like = rules.resembles(&copenhagen) && king(rules) == king(&copenhagen);
        trained_for(&rules.name)
            .or_else(|| is_like.then(Embedded::copenhagen))
            .or_else(|| trained_for(FAMILY).filter(|_| rules.size() >= SMALLEST_OF_FAMILY))
    }

    pub fn model(&self, precision: Precision) -> Model {
        let (ending, bytes) = match precision {
            Precision::Float32 => ("onnx", self.float32),
            Precision::Float16 => ("fp16.onnx", self.float16),
            Precision::Int8 => ("int8.onnx", self.int8),
        };
        let model = Model::parse(format!("{}.{ending}", self.name), bytes.into());
        model.expect("an embedded network meets the contract")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notation::opentafl::write_position;
    use crate::notation::parse_rules;

    #[test]
    fn each_file_says_that_it_is_for_the_rules_that_it_is_listed_under() {
        for network in &ALL {
            for precision in [Precision::Float32, Precision::Float16, Precision::Int8] {
                let model = network.model(precision);
                assert_eq!(model.rules.as_deref(), Some(network.rules));
                assert_eq!(model.precision, precision);
            }
        }
    }

    #[test]
    fn the_copenhagen_network_serves_just_the_sets_with_its_board_corners_and_king() {
        let is_served = |rules: &Rules| Embedded::suiting(rules) == Some(Embedded::copenhagen());
        let served: Vec<String> = Rules::presets().filter(is_served).map(|r| r.name).collect();
        let others = ["hnefataflorg-copenhagen11", "opentafl-copenhagen", "opentafl-fetlar"];
        assert_eq!(
            (served[0].as_str(), &served[1..]),
            ("copenhagen11x11", &others.map(String::from)[..])
        );
        let start = write_position(&Rules::copenhagen().start);
        let with = |knob| is_served(&parse_rules(&format!("{knob} start:{start}")).unwrap());
        assert_eq!(["atkf:n", "ks:w", "ka:n"].map(with), [true, false, false]);
    }
}
